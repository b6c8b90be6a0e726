import { expect, test } from '@jest/globals'
import { FACTS } from './samples.ts'
import { read, refusalsOf, settingsOf } from './step.ts'

test('admins come one per line or with commas', () => {
  const { argocd } = settingsOf({
    'argocd-admin-groups': `# platform\n- ${FACTS.tenant_id.toUpperCase()} # on call\nPlatform Team, system:masters,\nPlatform Team`,
    'argocd-admin-users': "o'neil_a.test#EXT#@b.test",
  })
  expect(argocd.adminGroups).toEqual([FACTS.tenant_id, 'Platform Team', 'system:masters'])
  expect(argocd.adminUsers).toEqual(["o'neil_a.test#EXT#@b.test"])
})

test.each([
  'CN=Argo Admins,OU=Groups,DC=example,DC=com',
  'cn=admins, cn=groups, dc=example',
  'name=admins,dc=com',
  'CN=Doe\\, Jane,O=Example',
  'CN=Team #1 @ Oslo,OU=Groups',
])('the distinguished name %s is one admin', (name) => {
  const text = `a, b\n- ${name}, # was CN=b,O=c\nteam=a,team=b`
  const { argocd } = settingsOf({ 'argocd-admin-groups': text, 'argocd-admin-users': name })
  expect(argocd).toMatchObject({ adminGroups: ['a', 'b', name, 'team=a', 'team=b'], adminUsers: [name] })
})

test.each([
  'admins, CN=a,DC=example',
  'CN=a,DC=example,CN=b,DC=example',
  'cn=a,ou=g,o=corp,cn=b,ou=g,o=corp',
  'a\np, role:readonly, *, *, *, allow',
  'g, b, role:admin',
  '"a"',
  '["a"]',
  'a@b.test c@d.test',
  'a;b',
  'a,#b',
  ',',
])('admins %j are refused', (text) =>
  expect(read({ 'argocd-admin-users': text }).problems).toMatchObject([{ object: 'input argocd-admin-users' }]),
)

test('labels and annotations of the Bridge', () => {
  const { argocd } = settingsOf({
    'gitops-bridge': 'true',
    'gitops-bridge-labels': 'enable_x = "true"\n\nexample.com/team=a\nempty=',
    'gitops-bridge-annotations': 'url=https://a.test/?b=c, d#e',
  })
  expect(argocd.bridge).toEqual({
    labels: { enable_x: 'true', 'example.com/team': 'a', empty: '' },
    annotations: { url: 'https://a.test/?b=c, d#e' },
  })
})

test.each([
  ['region: eu', 'line 1 is not key=value'],
  ['a=b\na=c', 'line 2 repeats a key'],
  ['a=b,c=d', 'not a label value'],
  [`a=${'b'.repeat(64)}`, 'not a label value'],
  ['Example.com/a=b', 'not a Kubernetes key'],
  ['=b', 'not a Kubernetes key'],
  ['argocd.argoproj.io/secret-type=repository', "Argo CD's own label"],
])('labels %j are refused', (labels, cause) => {
  expect(refusalsOf({ 'gitops-bridge': 'true', 'gitops-bridge-labels': labels })).toEqual([
    expect.stringContaining(cause),
  ])
})

test('labels without the Bridge are refused', () => {
  expect(refusalsOf({ 'gitops-bridge-labels': 'a=b' })).toEqual([
    'input gitops-bridge-labels: gitops-bridge is not true',
  ])
})
