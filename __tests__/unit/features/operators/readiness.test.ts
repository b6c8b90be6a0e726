import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { observeOperator } from '../../../../src/features/operators/observe.ts'
import { dependenciesOf } from '../../../../src/features/operators/olm/dependencies.ts'
import { KINDS } from '../../../../src/kube/kinds.ts'
import { POD_GRACE_MS } from '../../../../src/kube/pods.ts'
import { OLM_GRACE_MS } from '../../../../src/features/operators/olm/observation.ts'
import { assessOperator } from '../../../../src/features/operators/olm/readiness.ts'
import { UNPACK_REF } from '../../../../src/features/operators/olm/unpacking.ts'
import { alarm, catalog, csv, deployment, group, installed, MARKETPLACE, object } from './sample-objects.ts'
import { offer, readerOf, subscription, waitingPod, withProperties } from './sample-objects.ts'

// What the recorded traces do not show.

const toy = (status, spec = {}) => subscription('ns/toy', spec, status)
const supply = [catalog(), offer('toy'), group('ns/og', ['ns'])]
const base = [...supply, deployment('ns/toy')]
const planned = { currentCSV: 'toy.v1.0.0', installPlanRef: { name: 'install-1' } }
const plan = (status, names = ['toy.v1.0.0']) =>
  object(KINDS.installPlan, 'ns/install-1', { spec: { clusterServiceVersionNames: names }, status })
const limitedTo = (value) => ({
  annotations: { 'olm.properties': JSON.stringify([{ type: 'olm.maxOpenShiftVersion', value }]) },
})

async function assess(objects, policy = {}) {
  const reader = readerOf(objects)
  const observation = await observeOperator(reader, { ...KINDS.subscription, namespace: 'ns', name: 'toy' })
  const defaults = { ours: [observation.subscription], ignored: [], isWithin: () => false }
  return { ...assessOperator(observation, { ...defaults, ...policy }), observation, reads: reader.reads }
}

const judged = (state, code, cause = '') => ({ state, problem: { code, cause: expect.stringContaining(cause) } })

describe('a running operator', () => {
  const running = [toy(installed('toy.v1.0.0')), csv('ns/toy.v1.0.0')]

  test('costs four reads and gets no remedy', async () => {
    const reads = ['Subscription', 'ClusterServiceVersion', 'PackageManifest', 'Deployment']
    expect(await assess([...base, ...running])).toMatchObject({
      verdict: { state: 'ready' },
      remedy: undefined,
      warnings: [],
      notices: [],
      reads,
    })
  })

  test('is ready, with a warning and no nudge, while its catalog is down', async () => {
    const complaint = alarm('ResolutionFailed', `error using catalogsource ${MARKETPLACE}/toy-catalog: refused`)
    const objects = [
      toy({ ...installed('toy.v1.0.0'), ...complaint }),
      running[1],
      catalog(undefined, 'CONNECTING'),
      deployment('ns/toy'),
    ]
    expect(await assess(objects)).toMatchObject({
      verdict: { state: 'ready' },
      remedy: undefined,
      warnings: [expect.stringMatching(/may get no upgrades.*toy-catalog: it does not serve/)],
    })
  })

  test.each(['InstallPlanFailed', 'BundleUnpackFailed'])('is ready, with a warning, after %s', async (type) => {
    const objects = [...base, toy({ ...installed('toy.v1.0.0'), ...alarm(type, 'no luck') }), running[1]]
    const warnings = [expect.stringContaining('failed: no luck')]
    expect(await assess(objects)).toMatchObject({ verdict: { state: 'ready' }, warnings })
  })

  test('is not ready once its CSV is being deleted', async () => {
    const dying = csv('ns/toy.v1.0.0')
    dying.metadata.deletionTimestamp = '2026-01-01T00:00:00Z'
    expect((await assess([...base, running[0], dying])).verdict.state).toBe('waiting')
  })
})

describe('a CSV that says Succeeded', () => {
  const succeeded = [...supply, toy(installed('toy.v1.0.0')), csv('ns/toy.v1.0.0')]
  const available = [{ type: 'Available', status: 'True' }]

  test.each([
    [
      'lacks one of two replicas',
      { status: { replicas: 2, updatedReplicas: 2, availableReplicas: 1, conditions: available } },
      'ready',
    ],
    ['still has an old pod', { status: { replicas: 2, updatedReplicas: 1, conditions: available } }, 'suspect'],
    ['has no available pod', { status: { conditions: [] } }, 'suspect'],
    ['is scaled to zero', { spec: { replicas: 0 } }, 'failed'],
  ])('with a Deployment that %s', async (_, fields, state) => {
    expect((await assess([...succeeded, deployment('ns/toy', fields)])).verdict.state).toBe(state)
  })

  test('may ask for no replica itself', async () => {
    const idle = csv('ns/toy.v1.0.0')
    idle.spec.install.spec.deployments[0].spec.replicas = 0
    const objects = [...succeeded.slice(0, -1), idle, deployment('ns/toy', { spec: { replicas: 0 } })]
    expect((await assess(objects)).verdict.state).toBe('ready')
  })

  test.each([
    { nodeSelector: { role: 'infra' } },
    { tolerations: [{ key: 'infra' }] },
    { env: [{ name: 'A', value: 'b' }] },
  ])('is waited for without the config %j, and then gets a warning', async (config) => {
    const objects = [...base, toy(installed('toy.v1.0.0'), { config }), csv('ns/toy.v1.0.0')]
    expect((await assess(objects, { isWithin: () => true })).verdict.state).toBe('waiting')
    expect((await assess(objects)).warnings).toEqual([expect.stringContaining('without the spec.config')])
  })
})

describe('an operator behind the head of its channel', () => {
  const cluster = [catalog(), offer('toy', { stable: ['1.0.0', '1.1.0'] }), group('ns/og'), deployment('ns/toy')]
  const upgrading = toy({ ...planned, installedCSV: 'toy.v1.0.0', currentCSV: 'toy.v1.1.0' })
  const held = [upgrading, plan({ phase: 'RequiresApproval' }, ['toy.v1.1.0'])]

  test('is waited for only while OLM may still move it', async () => {
    const objects = [...cluster, toy(installed('toy.v1.0.0')), csv('ns/toy.v1.0.0')]
    expect((await assess(objects, { isWithin: () => true })).verdict.state).toBe('waiting')
    const warnings = [expect.stringContaining('has not moved it on to toy.v1.1.0')]
    expect(await assess(objects)).toMatchObject({ verdict: { state: 'ready' }, warnings })
  })

  test('is ready if the plan waits for approval, before the Subscription says so, and is not approved', async () => {
    const policy = { approveInstallPlans: true, isWithin: () => true }
    expect(await assess([...cluster, ...held, csv('ns/toy.v1.0.0')], policy)).toMatchObject({
      verdict: { state: 'ready' },
      remedy: undefined,
      warnings: [],
      notices: [expect.stringContaining('upgrade to toy.v1.1.0 waits for approval')],
    })
  })

  test('is judged by its installed version while it is held', async () => {
    const pod = waitingPod('ns/toy-1', { app: 'toy' }, 'CrashLoopBackOff')
    const { verdict } = await assess([...cluster, ...held, csv('ns/toy.v1.0.0', { phase: 'Installing' }), pod])
    expect(verdict).toMatchObject(judged('suspect', 'POD_CRASH_LOOP'))
  })

  test('needs the approval if no version is left to run', async () => {
    expect((await assess([...cluster, ...held])).verdict).toMatchObject(judged('failed', 'INSTALL_PLAN_NEEDS_APPROVAL'))
  })
})

describe('dependencies', () => {
  const widget = { group: 'example.com', kind: 'Widget', version: 'v1' }
  const lib = subscription('ns/lib', {}, installed('lib.v1.0.0'))
  lib.metadata.annotations = { 'olm.generated-by': 'install-1' }
  const libCsv = csv('ns/lib.v1.0.0', undefined, withProperties(['olm.gvk', widget]))
  const bystander = [subscription('ns/other', {}, installed('other.v1.0.0')), csv('ns/other.v1.0.0')]
  const requiring = (property) => [
    ...base,
    ...bystander,
    toy(installed('toy.v1.0.0')),
    csv('ns/toy.v1.0.0', undefined, withProperties(property)),
  ]
  const either = { any: { constraints: [{ package: { packageName: 'absent' } }, { gvk: widget }] } }

  test.each([
    ['a package', ['olm.package.required', { packageName: 'lib' }], [libCsv], ['lib']],
    ['an API', ['olm.gvk.required', widget], [libCsv], ['lib']],
    ['an API whose CSV is deleted', ['olm.gvk.required', widget], [], ['lib']],
    ['one of two', ['olm.constraint', { all: { constraints: [either] } }], [libCsv], ['lib']],
    ['an absence', ['olm.constraint', { not: { constraints: [{ gvk: widget }] } }], [libCsv], []],
  ])('are found where %s is required', async (_, property, csvs, names) => {
    const { observation, verdict } = await assess([...requiring(property), lib, ...csvs])
    expect([verdict.state, dependenciesOf(observation).map(({ spec }) => spec.name)]).toEqual(['ready', names])
  })

  test('may run without a Subscription, but not be gone', async () => {
    const objects = requiring(['olm.package.required', { packageName: 'lib' }])
    expect((await assess([...objects, libCsv])).verdict.state).toBe('ready')
    const verdict = judged('suspect', 'REQUIREMENTS_NOT_MET', 'requires the operator lib')
    expect(await assess(objects)).toMatchObject({ verdict, remedy: { action: 'nudge' } })
  })
})

test('two operators of ours that wait for one plan have one problem', async () => {
  const pending = plan({ phase: 'RequiresApproval' }, ['extra.v1.0.0', 'toy.v1.0.0'])
  const extra = subscription('ns/extra', {}, { ...planned, currentCSV: 'extra.v1.0.0' })
  const { verdict } = await assess([...supply, toy(planned), extra, pending], { ours: [toy(), extra] })
  expect(verdict.problem).toMatchObject({ code: 'INSTALL_PLAN_NEEDS_APPROVAL', object: 'Subscription ns/extra' })
})

describe('maxOpenShiftVersion', () => {
  const limits = { 'toy-1.19': '4.21', 'toy-1.20': '4.22', latest: '9.9' }
  const channels = { 'toy-1.19': ['1.0.0'], 'toy-1.20': ['2.0.0'], latest: ['3.0.0'] }
  const cluster = [
    catalog(),
    deployment('ns/toy'),
    group('ns/og'),
    offer('toy', channels, { head: (name) => limitedTo(limits[name]) }),
  ]
  const onChannel = (status) => toy(status, { channel: 'toy-1.19' })

  test.each([
    ['4.20.8', []],
    ['4.21.3', [expect.stringMatching(/maxOpenShiftVersion 4.21.*holds back.* to toy-1.20\.$/)]],
    ['4.22.0-rc.1', [expect.stringContaining('no later numbered channel')]],
    [undefined, []],
  ])('warns on OpenShift %s only if it holds back the next upgrade', async (openshiftVersion, warnings) => {
    const objects = [...cluster, onChannel(installed('toy.v1.0.0')), csv('ns/toy.v1.0.0', undefined, limitedTo('4.21'))]
    expect(await assess(objects, { openshiftVersion })).toMatchObject({ verdict: { state: 'ready' }, warnings })
  })

  test('names the channel to move to when it fails the plan', async () => {
    const objects = [
      ...cluster,
      onChannel(planned),
      plan({ phase: 'Failed', message: 'olm.maxOpenShiftVersion is 4.21' }),
    ]
    const { verdict } = await assess(objects, { openshiftVersion: '4.22.1' })
    expect(verdict).toMatchObject(judged('failed', 'OPENSHIFT_TOO_NEW'))
    expect(verdict.problem.fix).toContain('to toy-1.20.')
  })

  test.each(['{', 'null', '[null]', '{"properties":3}'])(
    'is not read from the malformed properties %s',
    async (text) => {
      const broken = csv('ns/toy.v1.0.0', undefined, { annotations: { 'olm.properties': text } })
      const objects = [...base, toy(installed('toy.v1.0.0')), broken]
      expect((await assess(objects, { openshiftVersion: '4.22.1' })).warnings).toEqual([])
    },
  )
})

describe('a plan that needs approval', () => {
  const approving = { approveInstallPlans: true }
  const pending = (steps) => plan({ phase: 'RequiresApproval', plan: steps }, ['toy.v1.0.0', 'extra.v1.0.0'])
  const extra = subscription('ns/extra', { installPlanApproval: 'Manual' }, { currentCSV: 'extra.v1.0.0' })

  test('is approved with a dependency that it subscribes to', async () => {
    const steps = [{ resolving: 'extra.v1.0.0', resource: { kind: 'Subscription' } }]
    expect((await assess([...base, toy(planned), pending(steps)], approving)).remedy.action).toBe('approve')
  })

  test('is approved with another first install only if that is ours too', async () => {
    const objects = [...base, toy(planned), extra, pending()]
    expect((await assess(objects, { ...approving, ours: [toy(), extra] })).remedy.action).toBe('approve')
    const { verdict, remedy } = await assess(objects, approving)
    expect(remedy).toBeUndefined()
    expect(verdict).toMatchObject(judged('failed', 'INSTALL_PLAN_NEEDS_APPROVAL', 'Manual on Subscription ns/extra'))
  })

  test('is not approved with a CSV that nothing explains', async () => {
    const { verdict, remedy } = await assess([...base, toy(planned), pending()], approving)
    expect([verdict.state, remedy]).toEqual(['suspect', undefined])
  })
})

describe('unpack Jobs', () => {
  const failing = [...base, toy(alarm('BundleUnpackFailed', 'DeadlineExceeded'))]
  const job = (name, bundle, end) =>
    object(KINDS.job, `${MARKETPLACE}/${name}`, {
      labels: { [UNPACK_REF]: bundle },
      spec: { template: { spec: { initContainers: [{ name: 'pull', image: `registry.example/${bundle}-bundle` }] } } },
      status: { conditions: end ? [{ type: end, status: 'True', message: 'too slow' }] : [] },
    })

  test("are told apart by their image, so that another operator's is left alone", async () => {
    const { verdict, remedy } = await assess([...failing, job('a', 'other', 'Failed'), job('b', 'toy', 'Failed')])
    expect(verdict).toMatchObject(judged('suspect', 'BUNDLE_UNPACK_FAILED', 'registry.example/toy-bundle'))
    expect(remedy.jobs.map(({ metadata }) => metadata.name)).toEqual(['b'])
  })

  test('are not blamed while OLM retries the bundle under a new name', async () => {
    const { verdict, remedy } = await assess([...failing, job('a', 'toy', 'Failed'), job('a-2', 'toy')])
    expect([verdict.state, remedy]).toEqual(['waiting', undefined])
  })
})

describe('an install that is stuck', () => {
  const installing = (status) => [...supply, toy(planned), plan({ phase: 'Complete' }), csv('ns/toy.v1.0.0', status)]

  test('on a requirement that outlasts the plan', async () => {
    const requirementStatus = [
      { kind: 'ServiceAccount', name: 'fine', status: 'Present' },
      { kind: 'CustomResourceDefinition', name: 'widgets', status: 'NotPresent', message: 'CRD is not present' },
    ]
    const { verdict } = await assess(installing({ phase: 'Pending', reason: 'RequirementsNotMet', requirementStatus }))
    expect(verdict).toMatchObject(
      judged('suspect', 'REQUIREMENTS_NOT_MET', 'requires: CustomResourceDefinition widgets'),
    )
  })

  test('on an older version that is not ready to be upgraded, which is worth waiting for', async () => {
    const status = { phase: 'Pending', reason: 'OperatorConditionNotUpgradeable', message: 'migrating' }
    expect((await assess(installing(status))).verdict).toEqual({
      state: 'waiting',
      reason: 'toy.v1.0.0 is Pending (migrating)',
    })
  })

  test('on pods that a quota refuses', async () => {
    const conditions = [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' }]
    const { verdict } = await assess([
      ...installing({ phase: 'Installing' }),
      deployment('ns/toy', { status: { conditions } }),
    ])
    expect(verdict).toMatchObject(judged('suspect', 'OPERATOR_FAILED', 'exceeded quota'))
  })

  test('on APIs that another operator owns', async () => {
    const { verdict } = await assess(installing({ phase: 'Failed', reason: 'InterOperatorGroupOwnerConflict' }))
    expect(verdict).toMatchObject(judged('suspect', 'OPERATOR_DUPLICATE'))
  })

  test('on a catalog whose pod cannot be pulled', async () => {
    const pod = waitingPod(`${MARKETPLACE}/index`, { 'olm.catalogSource': 'toy-catalog' }, 'ErrImagePull')
    const { verdict } = await assess([toy(), group('ns/og'), catalog(undefined, 'TRANSIENT_FAILURE'), pod])
    expect(verdict).toMatchObject(judged('suspect', 'CATALOG_UNAVAILABLE', 'cannot be pulled: denied'))
  })

  test('is not blamed on a package that only the package server lacks', async () => {
    expect((await assess([toy(), group('ns/og'), catalog()])).verdict.state).toBe('waiting')
  })
})

test('a Subscription is not made anew when an upgrade took its CSV', async () => {
  const successor = csv('ns/toy.v1.1.0', undefined, { spec: { replaces: 'toy.v1.0.0' } })
  const { verdict, remedy } = await assess([...base, toy(installed('toy.v1.0.0')), successor])
  expect([verdict.state, remedy]).toEqual(['suspect', undefined])
})

test('the docs list each grace period', () => {
  const page = readFileSync(new URL('../../../../docs/how-it-works.md', import.meta.url), 'utf8')
  const listed = [...page.matchAll(/\| ([\d.]+) (s|min) +\|$/gm)].map(([, n, unit]) => n * (unit === 's' ? 1e3 : 6e4))
  expect(listed).toEqual(Object.values({ ...OLM_GRACE_MS, ...POD_GRACE_MS }))
})
