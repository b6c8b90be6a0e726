import { expect, test } from '@jest/globals'
import { resourceDrift } from '../../../src/engines/argocd/sign-in/drift.ts'
import { withAdmins, DEFAULT_CLAIMS } from '../../../src/engines/argocd/sign-in/admins.ts'
import { secretDrift } from '../../../src/engines/flux/secrets.ts'
import { sourceDrift } from '../../../src/features/source/drift.ts'
import { fieldDrift } from '../../../src/run/drift.ts'

const object = (kind, rest, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'a', ...metadata },
  ...rest,
})
const configMap = (data, metadata = {}) => object('ConfigMap', { data }, metadata)

test.each([
  ['it is missing', undefined, configMap({})],
  ['data.a is "old" instead of "new"', configMap({ a: 'old', b: 'same' }), configMap({ a: 'new', b: 'same' })],
  ['data.a should not be set, data.b is missing', configMap({ a: '1' }), configMap({ b: '1' })],
  ['data[ca.crt] differs', configMap({ 'ca.crt': 'x'.repeat(200) }), configMap({ 'ca.crt': 'y' })],
  ['metadata.labels[a/b] is missing', configMap({}), configMap({}, { labels: { 'a/b': 'c' } })],
  ['spec.automated is missing', object('App', { spec: {} }), object('App', { spec: { automated: {} } })],
  [
    'spec.list is [1] instead of [1,2]',
    object('App', { spec: { list: [1] } }),
    object('App', { spec: { list: [1, 2] } }),
  ],
  [
    'data.a is missing, data.b is missing, data.c is missing, data.d is missing, data.e is missing and 2 more',
    configMap({}),
    configMap(Object.fromEntries([...'abcdefg'].map((key) => [key, '1']))),
  ],
  [
    'data.a is "1" instead of "2"',
    { ...configMap({ a: '1' }, { generation: 1, managedFields: [] }), status: { ready: true } },
    configMap({ a: '2' }, { generation: 2 }),
  ],
  [
    'spec.list[0].key is "a" instead of "b"',
    object(
      'App',
      { spec: { list: [{ key: 'a', strategy: 'Default' }] } },
      { annotations: { 'aro-gitops-bootstrap/hash': '1' } },
    ),
    object('App', { spec: { list: [{ key: 'b' }] } }, { annotations: { 'aro-gitops-bootstrap/hash': '2' } }),
  ],
  [
    'spec.list[0].more should not be set',
    object('App', { spec: { list: [{ key: 'a', more: 1 }] } }),
    object('App', { spec: { list: [{ key: 'a' }] } }),
  ],
])('%s', (text, live, wanted) => {
  expect(fieldDrift(live, wanted)).toBe(text)
})

test("a Secret's values are never quoted, nor the annotation that copies them", () => {
  const secret = (value) =>
    object(
      'Secret',
      { data: { key: value } },
      { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': value } },
    )
  expect(fieldDrift(secret('b2xk'), secret('bmV3'))).toBe('data.key differs')
})

test('another source is told by the parts that differ, without a credential', () => {
  const wanted = { repo: 'https://git.test/org/new.git', revision: 'main', path: 'overlays/public' }
  expect(
    sourceDrift({ ...wanted, repo: 'https://git.test/org/new', path: './overlays/public' }, wanted),
  ).toBeUndefined()
  expect(sourceDrift({ ...wanted, repo: 'https://me:token@git.test/org/old.git', path: 'hub' }, wanted)).toBe(
    'the cluster syncs another source: the repository https://git.test/org/old.git instead of https://git.test/org/new.git, ' +
      'the path hub instead of overlays/public',
  )
})

const admins = (...adminGroups) => withAdmins({ scopes: '[groups]' }, { adminGroups }, DEFAULT_CLAIMS)

test.each([
  ['the admins lack b', admins('a')],
  ['spec.rbac.scopes lacks a claim that names the admins', { ...admins('a', 'b'), scopes: '[email]' }],
  ["the admins' block of spec.rbac.policy was edited or reordered", admins('b', 'a')],
])('%s', (text, rbac) => {
  expect(resourceDrift({ metadata: {}, spec: { rbac } }, undefined, admins('a', 'b'))).toBe(text)
})

test("Flux's trust is told apart from its credential", () => {
  const secret = (ca) => object('Secret', { data: { password: 'same', 'ca.crt': ca } })
  expect(secretDrift(secret('old'), secret('new'))).toBe(
    'Flux trusts another CA or other host keys than the inputs list',
  )
})
