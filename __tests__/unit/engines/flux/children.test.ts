import { describe, expect, test } from '@jest/globals'
import { leaderVerdict } from '../../../../src/engines/flux/controllers.ts'
import { releaseVerdict } from '../../../../src/engines/flux/helm-release.ts'
import { healthOf } from '../../../../src/engines/flux/object-health.ts'
import { ReadinessMemory } from '../../../../src/engines/flux/readiness-memory.ts'
import { resourceSetVerdict } from '../../../../src/engines/flux/resource-set.ts'
import { follows } from '../../../../src/engines/flux/source.ts'
import { KINDS } from '../../../../src/kube/kinds.ts'
import { safeHelmMessage } from '../../../../src/manifests/helm-message.ts'

const METADATA = { name: 'app', namespace: 'team', generation: 2 }
const is = (type, status, reason = '', message = '') => ({ type, status, reason, message, observedGeneration: 2 })

describe('a HelmRelease', () => {
  const release = (conditions, status = {}) => ({
    ...KINDS.helmRelease,
    metadata: METADATA,
    status: { observedGeneration: 2, lastAttemptedRevision: '1.0.0', conditions, ...status },
  })
  const holding = (kind, revision) => ({ ...kind, status: { artifact: { revision } } })
  const [CHART, NEXT] = ['1.0.0', '1.1.0'].map((version) => holding(KINDS.helmChart, version))
  const READY = [is('Ready', 'True')]
  const FAILED = [is('Ready', 'False', 'UpgradeFailed')]
  const STALLED = [...FAILED, is('Stalled', 'True')]
  const digest = { lastAttemptedRevisionDigest: 'sha256:aa' }

  test.each([
    ['Ready with its chart', 'ready', release(READY), CHART],
    ['Ready in a routine', 'ready', release([...READY, is('Reconciling', 'True')]), CHART],
    ['Ready with an earlier chart', 'waiting', release(READY), NEXT],
    ['Ready for an earlier spec', 'waiting', release(READY, { observedGeneration: 1 }), CHART],
    ['Ready with its digest', 'ready', release(READY, digest), holding(KINDS.ociRepository, '1.0.0@sha256:aa')],
    ['Ready with another digest', 'waiting', release(READY, digest), holding(KINDS.ociRepository, '1.0.0@sha256:bb')],
    ['failed with retries left', 'suspect', release(FAILED), CHART],
    ['failed for good', 'failed', release(STALLED), CHART],
    ['failed for good with an earlier chart', 'waiting', release(STALLED), NEXT],
    ['without its values, whatever the chart', 'suspect', release([is('Ready', 'False', 'ValuesError')]), NEXT],
  ])('that is %s is %s', (_, state, live, chart) => {
    expect(releaseVerdict(live, chart, false).state).toBe(state)
  })

  test('that was rolled back is named with the failure of its upgrade', () => {
    const rolledBack = release([
      is('Ready', 'False', 'RollbackSucceeded', 'Helm rollback to previous release team/app.v1 succeeded'),
      is(
        'Released',
        'False',
        'UpgradeFailed',
        'Helm upgrade failed for release team/app with chart app@1.0.0: context deadline exceeded',
      ),
    ])
    expect(releaseVerdict(rolledBack, CHART, false).problem.cause).toMatch(/^Helm upgrade failed.*deadline exceeded/)
  })

  const INSTALL = 'Helm install failed for release team/app with chart app@1.0.0'
  test.each([
    [
      INSTALL,
      'template: app/templates/a.yaml:3:9: executing "a" at <atoi>: parsing "hunter2"',
      'app/templates/a.yaml:3:9',
    ],
    [INSTALL, 'Secret "db" is invalid: data[x]: Invalid value: "hunter2"', 'Secret "db" is invalid'],
    [INSTALL, "timeout waiting for: [Deployment/team/app status: 'InProgress': hunter2]", 'Deployment/team/app'],
    ['Helm test failed for release team/app.v1 with chart app@1.0.0', 'hunter2', 'left out'],
    ['Helm rollback to previous release team/app.v1 with chart app@1.0.0 failed', 'hunter2', 'left out'],
    ['Helm uninstall remediation for release team/app.v1 with chart app@1.0.0 failed', 'hunter2', 'left out'],
    [
      "could not resolve Secret chart values reference 'team/db' with key 'pin'",
      'key "hunter2" has no value',
      'left out',
    ],
  ])('does not quote its values: %s: %s', (lead, rest, kept) => {
    const shown = safeHelmMessage(`${lead}: ${rest}`)
    expect(shown).toContain(lead)
    expect(shown).toContain(kept)
    expect(shown).not.toContain('hunter2')
  })
})

describe('a ResourceSet', () => {
  const set = (...conditions) => ({ ...KINDS.resourceSet, metadata: METADATA, status: { conditions } })
  const failure = (reason, message) => is('Ready', 'False', reason, message)

  test.each([
    ['Ready', 'ready', set(is('Ready', 'True'))],
    ['Ready for an earlier spec', 'waiting', set({ ...is('Ready', 'True'), observedGeneration: 1 })],
    ['behind a dependency', 'waiting', set(failure('DependencyNotReady', 'Retrying dependency check'))],
    ['not built', 'failed', set(failure('BuildFailed', 'build failed: hunter2'), is('Stalled', 'True'))],
    [
      'refused',
      'suspect',
      set(failure('ReconciliationFailed', 'reconciliation failed: Secret/a/b dry-run failed: hunter2')),
    ],
  ])('that is %s is %s, and quotes no value', (_, state, live) => {
    expect(resourceSetVerdict(live, false).state).toBe(state)
    expect(JSON.stringify(resourceSetVerdict(live, false))).not.toContain('hunter2')
  })
})

describe('a Kustomization that is reconciling', () => {
  const layer = (condition, status = {}, metadata = {}) => ({
    ...KINDS.kustomization,
    metadata: { ...METADATA, ...metadata },
    status: {
      observedGeneration: 2,
      lastAppliedRevision: 'a',
      lastAttemptedRevision: 'a',
      conditions: [condition],
      ...status,
    },
  })
  const BUSY = is('Ready', 'Unknown', 'Progressing')
  const [READY, FAILED] = [is('Ready', 'True'), is('Ready', 'False', 'BuildFailed')].map((one) => layer(one))
  const requested = { annotations: { 'reconcile.fluxcd.io/requestedAt': 'now' } }

  test.each([
    ['what was Ready', true, [READY, layer(BUSY)]],
    ["what was Ready, behind a dependency's routine", true, [READY, layer(is('Ready', 'False', 'DependencyNotReady'))]],
    ['what was never seen Ready', false, [layer(BUSY)]],
    ['after a failure', false, [READY, FAILED, layer(BUSY)]],
    ['on request', false, [READY, layer(BUSY, {}, requested)]],
    ['another revision', false, [READY, layer(BUSY, { lastAttemptedRevision: 'b' })]],
    ['another spec', false, [READY, layer({ ...BUSY, observedGeneration: 3 }, {}, { generation: 3 })]],
    ['as a new object of that name', false, [READY, layer(BUSY, {}, { uid: 'new' })]],
  ])('%s counts as ready: %s', (_, expected, looks) => {
    const readiness = new ReadinessMemory()
    expect(looks.map((live) => readiness.countsAsReady(live)).at(-1)).toBe(expected)
  })
})

const rolledOut = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 }
const scheduled = { observedGeneration: 2, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 }
const CUSTOM = { apiVersion: 'example.com/v1', kind: 'Database' }
test.each([
  ['deployment', 'current', { replicas: 2 }, rolledOut],
  ['deployment', 'current', { replicas: 0 }, { observedGeneration: 2 }],
  ['deployment', 'progressing', { replicas: 2 }, { ...rolledOut, observedGeneration: 1 }],
  ['deployment', 'progressing', { replicas: 2, paused: true }, rolledOut],
  ['deployment', 'failed', {}, { conditions: [is('Progressing', 'False', 'ProgressDeadlineExceeded')] }],
  ['statefulSet', 'current', { replicas: 2 }, rolledOut],
  ['statefulSet', 'progressing', { replicas: 2 }, { ...rolledOut, updatedReplicas: 1 }],
  [
    'statefulSet',
    'current',
    { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } },
    { ...rolledOut, updatedReplicas: 1 },
  ],
  ['daemonSet', 'current', {}, scheduled],
  ['daemonSet', 'progressing', {}, { ...scheduled, numberAvailable: 2 }],
  ['daemonSet', 'progressing', {}, { desiredNumberScheduled: 0 }],
  ['job', 'progressing', {}, { active: 1 }],
  ['job', 'current', { suspend: true }, {}],
  ['job', 'current', {}, { conditions: [is('Complete', 'True')] }],
  ['job', 'failed', {}, { conditions: [is('Failed', 'True')] }],
  ['custom', 'current', {}, undefined],
  ['custom', 'progressing', {}, { conditions: [is('Ready', 'True'), is('Reconciling', 'True')] }],
  ['custom', 'failed', {}, { conditions: [is('Stalled', 'True')] }],
])('a %s is %s, case %#', (kind, state, spec, status) => {
  expect(healthOf({ ...(KINDS[kind] ?? CUSTOM), metadata: METADATA, spec, status }).state).toBe(state)
})

test.each([
  ['https://git.example.com/Org/config', { name: 'refs/heads/main' }, true],
  ['ssh://git@git.example.com/org/config.git', { branch: 'main' }, true],
  ['https://git.example.com/org/config.git', { tag: 'main' }, false],
  ['https://git.example.com/org/config.git', { branch: 'main', commit: 'abc' }, false],
  ['https://git.example.com/org/other.git', { branch: 'main' }, false],
])("%s at %j follows the root's branch: %s", (url, ref, expected) => {
  const root = { spec: { url: 'https://git.example.com/org/config.git', ref: { branch: 'main' } } }
  expect(follows({ ...KINDS.gitRepository, spec: { url, ref } }, root)).toBe(expected)
})

describe("a controller's Lease", () => {
  const clock = { ageOf: (seconds) => Number(seconds) * 1000 }
  const controller = (age, args = ['--enable-leader-election']) => ({
    ...KINDS.deployment,
    metadata: { name: 'helm-controller' },
    spec: { template: { spec: { containers: [{ args }] } } },
    status: { conditions: [{ lastUpdateTime: age }] },
  })
  const lease = (renewTime, suffix = '') => ({
    metadata: { name: `helm-controller-leader-election${suffix}` },
    spec: { holderIdentity: 'pod', renewTime },
  })

  test('that is old fails soon, unless a new pod has yet to take it over', () => {
    expect(leaderVerdict(controller('900'), [lease('300')], clock).graceMs).toBe(10_000)
    expect(leaderVerdict(controller('5'), [lease('300')], clock).graceMs).toBeGreaterThan(35_000)
  })

  test('counts only for the controller or the shard whose pod holds it', () => {
    const [main, shard] = ['helm-controller', 'helm-controller-east'].map((name) => ({
      ...controller('900'),
      metadata: { name },
      spec: { ...controller('900').spec, selector: { matchLabels: { app: name } } },
    }))
    const pods = [main, shard].map(({ metadata: { name } }) => ({
      metadata: { name: `${name}-x`, labels: { app: name } },
    }))
    const held = (index, renewTime) => ({
      ...lease(renewTime, `-${index}`),
      spec: { holderIdentity: `${pods[index].metadata.name}_1`, renewTime },
    })
    const judge = (...leases) => [main, shard].map((one) => leaderVerdict(one, leases, clock, pods).state)
    expect(judge(held(0, '300'), held(1, '2'))).toEqual(['suspect', 'ready'])
    expect(judge(held(0, '2'), held(1, '300'))).toEqual(['ready', 'suspect'])
    expect(judge(held(1, '2'))).toEqual(['suspect', 'ready'])
  })

  test('that was left behind by sharding, or by switching elections off, says nothing', () => {
    expect(leaderVerdict(controller('900'), [lease('300'), lease('2', '-1a2b3c4d')], clock).state).toBe('ready')
    expect(leaderVerdict(controller('900', []), [lease('300')], clock).state).toBe('ready')
  })
})
