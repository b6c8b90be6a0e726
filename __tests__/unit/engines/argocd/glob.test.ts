import { expect, test } from '@jest/globals'
import { matchesGlob } from '../../../../src/engines/argocd/glob.ts'

test.each([
  ['*', '', true],
  ['', '', true],
  ['', 'apps', false],
  ['{,apps}', '', true],
  ['*.k8s.io', 'rbac.authorization.k8s.io', true],
  ['https://*', 'https://api.example.com/k8s', true],
  ['*.yaml', '.hidden/app.yaml', true],
  ['team?app.yaml', 'team/app.yaml', true],
  ['{dev,prod}/*', 'prod/a/b.yaml', true],
  ['team_a', 'team/a', false],
  ['prod-*', 'dev-1', false],
])('the glob "%s" on "%s" gives %s, as in Argo CD', (pattern, value, expected) => {
  expect(matchesGlob(value, pattern)).toBe(expected)
})
