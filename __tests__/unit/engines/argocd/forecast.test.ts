import { describe, expect, test } from '@jest/globals'
import { ignoredFieldsOf, withoutField } from '../../../../src/engines/argocd/forecast/ignored-fields.ts'
import { syncSettingsOf } from '../../../../src/engines/argocd/forecast/settings.ts'
import { mergePatchBetween, threeWayMerge } from '../../../../src/engines/argocd/forecast/three-way.ts'
import { merged } from '../../../../src/kube/comparison.ts'

const [web, proxy] = [
  { name: 'web', image: 'web:1' },
  { name: 'proxy', image: 'proxy:1' },
]

describe('a three-way merge', () => {
  test.each([
    [
      "drops what has left git, and keeps others' fields",
      { a: 1, b: 2 },
      { a: 3 },
      { a: 1, b: 2, c: 4 },
      { a: 3, c: 4 },
    ],
    [
      'keeps an injected container in its place',
      { containers: [web] },
      { containers: [{ ...web, image: 'web:2' }] },
      { containers: [proxy, { ...web, tty: false }] },
      { containers: [proxy, { ...web, image: 'web:2', tty: false }] },
    ],
    [
      'drops an item that has left git',
      { env: [web, proxy] },
      { env: [proxy] },
      { env: [web, proxy] },
      { env: [proxy] },
    ],
    [
      'tells ports apart by their protocol',
      {},
      { ports: [{ port: 53 }] },
      { ports: [{ port: 53, protocol: 'UDP' }] },
      { ports: [{ port: 53, protocol: 'UDP' }, { port: 53 }] },
    ],
    [
      'drops the defaults of an old strategy',
      {},
      { strategy: { type: 'Recreate' } },
      { strategy: { type: 'RollingUpdate', rollingUpdate: {} } },
      { strategy: { type: 'Recreate' } },
    ],
  ])('%s', (_, lastApplied, wanted, live, after) => {
    expect(threeWayMerge({ lastApplied, wanted, live }, true)).toEqual(after)
    expect(merged(live, mergePatchBetween(live, after))).toEqual(after)
  })

  test("replaces a custom resource's list", () => {
    const forms = { lastApplied: { env: [web] }, wanted: { env: [web] }, live: { env: [web, proxy] } }
    expect(threeWayMerge(forms, false)).toEqual({ env: [web] })
  })
})

describe('ignoreDifferences', () => {
  const fieldsV1 = { 'f:spec': { 'f:containers': { 'k:{"name":"proxy"}': { 'f:image': {} } } } }
  const live = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'shop', managedFields: [{ manager: 'injector', fieldsV1 }] },
    spec: { 'a/b': 1, containers: [web, proxy] },
  }
  const fieldsOf = (rule) => ignoredFieldsOf([{ group: 'apps', kind: 'Deployment', ...rule }], live)
  const withoutProxyImage = { 'a/b': 1, containers: [web, { name: 'proxy' }] }

  test.each([
    [{ jsonPointers: ['/spec/a~1b', '/spec/containers/0'] }, { containers: [proxy] }],
    [
      { jqPathExpressions: ['.spec["a/b"]', '.spec.containers[]?.image'] },
      { containers: [{ name: 'web' }, { name: 'proxy' }] },
    ],
    [{ jqPathExpressions: ['.spec.containers[] | select(.name == "proxy") | .image'] }, withoutProxyImage],
    [{ group: '*', kind: '*', managedFieldsManagers: ['injector'] }, withoutProxyImage],
    [{ name: 'other', jsonPointers: ['/spec'] }, live.spec],
    [{ group: undefined, jsonPointers: ['/spec'] }, live.spec],
  ])('%j', (rule, spec) => {
    expect(fieldsOf(rule).paths.reduce(withoutField, live)).toEqual({ ...live, spec })
  })

  test('names a jq expression that is more than a path', () => {
    const jqPathExpressions = ['.spec.containers[] | select(.name | startswith("p"))']
    expect(fieldsOf({ jqPathExpressions })).toEqual({ paths: [], unread: jqPathExpressions })
  })
})

test("argocd-cm's exclusions and ignored fields are read, and a broken entry is passed over", () => {
  const settings = syncSettingsOf({
    'resource.exclusions': '- apiGroups: ["", "*.k8s.io"]\n  kinds: [Endpoints, EndpointSlice]',
    'resource.inclusions': '{ not yaml',
    'resource.customizations.ignoreDifferences.apps_Deployment': 'jsonPointers: [/spec/replicas]',
  })
  expect(settings.excludes({ apiVersion: 'v1', kind: 'Endpoints' })).toBe(true)
  expect(settings.excludes({ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' })).toBe(true)
  expect(settings.excludes({ apiVersion: 'v1', kind: 'Service' })).toBe(false)
  expect(settings.ignoreRules).toMatchObject([{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }])
})
