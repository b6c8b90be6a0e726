import { globSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { KINDS } from '../../src/kube/kinds.ts'
import { groupOf } from '../../src/kube/objects.ts'
import { readPlainTree } from '../../src/manifests/plain-tree.ts'

const [{ rules }] = readPlainTree('gitops/verify')
const covers = (kind, plural) =>
  rules.some(
    ({ apiGroups, resources }) =>
      apiGroups.includes(groupOf(kind)) && (resources.includes(plural) || resources.includes('*')),
  )

test('the role only reads, and has no rule that could cover Secrets', () => {
  expect(new Set(rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(['get', 'list', 'watch']))
  expect(rules.flatMap(({ apiGroups }) => apiGroups)).not.toContain('*')
  expect(covers(KINDS.secret, 'secrets')).toBe(false)
})

test('it covers every kind that the action knows, but Secrets, reviews and those of a management cluster', () => {
  const others = Object.values(KINDS).filter((kind) => !covers(kind, kind.plural))
  expect(others.map(({ kind }) => kind).sort()).toEqual([
    'HostedCluster',
    'NodePool',
    'Secret',
    'SelfSubjectAccessReview',
    'SelfSubjectRulesReview',
  ])
})

test('it covers every object of the bundled overlays and components', () => {
  const objects = globSync('gitops/{overlays,operators,flux/overlays}/*').flatMap((folder) => readPlainTree(folder))
  expect(objects.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['AgentServiceConfig', 'FluxInstance']))
  expect(objects.filter((object) => !covers(object, `${object.kind.toLowerCase()}s`))).toEqual([])
})
