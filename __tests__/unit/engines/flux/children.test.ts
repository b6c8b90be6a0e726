import { describe, expect, test } from '@jest/globals'
import { leaderVerdict } from '../../../../src/engines/flux/controllers.ts'
import { releaseVerdict } from '../../../../src/engines/flux/helm-release.ts'
import { healthOf } from '../../../../src/engines/flux/object-health.ts'
import { follows } from '../../../../src/engines/flux/source.ts'
import { KINDS } from '../../../../src/kube/kinds.ts'
import { safeHelmMessage } from '../../../../src/manifests/flux-message.ts'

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

  test('that was left behind by sharding, or by switching elections off, says nothing', () => {
    expect(leaderVerdict(controller('900'), [lease('300'), lease('2', '-1a2b3c4d')], clock).state).toBe('ready')
    expect(leaderVerdict(controller('900', []), [lease('300')], clock).state).toBe('ready')
  })
})
