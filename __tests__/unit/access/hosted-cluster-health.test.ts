import { expect, test } from '@jest/globals'
import { hostedClusterWarnings, hostedClusterVerdict } from '../../../src/access/hosted-cluster-health.ts'

const NOW = Date.parse('2030-01-01T00:00:00Z')
const clock = { ageOf: (time) => (time ? NOW - Date.parse(time) : Infinity) }
const ref = {
  apiVersion: 'hypershift.openshift.io/v1beta1',
  kind: 'HostedCluster',
  namespace: 'clusters',
  name: 'guest',
}
const AVAILABLE = { type: 'Available', status: 'True' }
const STARTING = { type: 'Available', status: 'False', message: 'Waiting for etcd' }
const DEGRADED = { type: 'Degraded', status: 'True', message: 'router has 1 unavailable replica' }
const invalid = (type, more = {}) => ({
  type,
  status: 'False',
  message: 'why',
  lastTransitionTime: '2029-12-31T23:59:00Z',
  ...more,
})

const cluster = (conditions, spec = {}, status = { kubeconfig: { name: 'guest-admin-kubeconfig' } }) => ({
  kind: 'HostedCluster',
  metadata: { namespace: 'clusters', name: 'guest', generation: 2 },
  spec,
  status: { conditions, ...status },
})
const pool = (spec, status = {}) => ({
  kind: 'NodePool',
  metadata: { namespace: 'clusters', name: 'workers' },
  spec: { clusterName: 'guest', replicas: 2, ...spec },
  status,
})
const READY_POOL = pool({}, { replicas: 2 })
const NO_AGENTS = { conditions: [{ type: 'AllMachinesReady', status: 'False', message: 'no suitable agents' }] }

test.each([
  ['ready', '', cluster([AVAILABLE]), [pool({}), pool({}, { replicas: 1 })]],
  ['ready', '', cluster([AVAILABLE]), [pool({ replicas: undefined, autoScaling: { max: 3 } }, { replicas: 1 })]],
  ['ready', '', cluster([AVAILABLE, DEGRADED], { pausedUntil: 'true' }), [READY_POOL]],
  ['waiting', 'not Available (Waiting for etcd)', cluster([STARTING]), [READY_POOL]],
  ['waiting', 'no kubeconfig yet', cluster([AVAILABLE], {}, {}), [READY_POOL]],
  ['waiting', 'has no ready node (no suitable agents)', cluster([AVAILABLE]), [pool({}, NO_AGENTS)]],
  ['waiting', 'has no ready node', cluster([AVAILABLE]), [pool({ pausedUntil: 'true' }), pool({})]],
  ['waiting', 'it is paused', cluster([STARTING], { pausedUntil: '2030-01-01T00:05:00Z' }), [READY_POOL]],
  ['waiting', 'not Available', cluster([STARTING], { pausedUntil: '2029-12-31T00:00:00Z' }), [READY_POOL]],
  ['waiting', 'not Available', cluster([STARTING], { pausedUntil: 'False' }), [READY_POOL]],
  ['suspect', 'Degraded (router has 1', cluster([STARTING, DEGRADED]), [READY_POOL]],
  ['suspect', 'it has no NodePool', cluster([STARTING]), []],
  ['suspect', 'it has no NodePool', cluster([AVAILABLE]), [pool({ clusterName: 'other' }, { replicas: 2 })]],
  ['suspect', 'oc scale nodepool workers -n clusters', cluster([AVAILABLE]), [pool({ replicas: 0 }, { replicas: 1 })]],
  ['failed', 'oc patch hostedcluster guest -n clusters', cluster([STARTING], { pausedUntil: 'True' }), [READY_POOL]],
  ['failed', 'it is paused', cluster([], { pausedUntil: '2030-01-02T00:00:00Z' }), [READY_POOL]],
  ['failed', 'oc patch nodepool workers', cluster([AVAILABLE]), [pool({ pausedUntil: 'true' })]],
  ['failed', 'its configuration is invalid (why)', cluster([STARTING, invalid('ValidConfiguration')]), []],
  ['failed', 'does not support it (why)', cluster([invalid('SupportedHostedCluster')]), [READY_POOL]],
  ['failed', 'release image is invalid (why)', cluster([invalid('ValidReleaseImage')]), [READY_POOL]],
  [
    'failed',
    'describe nodepool workers',
    cluster([AVAILABLE]),
    [pool({}, { conditions: [invalid('ValidPlatformImage')] })],
  ],
  [
    'waiting',
    'has no ready node',
    cluster([AVAILABLE]),
    [pool({}, { conditions: [invalid('ValidReleaseImage')] }), pool({})],
  ],
  [
    'suspect',
    'is invalid',
    cluster([invalid('ValidConfiguration', { lastTransitionTime: '2029-12-31T23:59:50Z' })]),
    [],
  ],
  ['waiting', 'not Available', cluster([invalid('ValidConfiguration', { observedGeneration: 1 })]), [READY_POOL]],
  ['waiting', 'not Available', cluster([invalid('ValidConfiguration', { status: 'Unknown' })]), [READY_POOL]],
  ['ready', '', cluster([AVAILABLE, invalid('ValidReleaseImage')]), [READY_POOL]],
  ['failed', 'being deleted', { ...cluster([AVAILABLE]), metadata: { deletionTimestamp: 'now' } }, [READY_POOL]],
])('%s: %s', (state, text, hostedCluster, pools) => {
  const verdict = hostedClusterVerdict(ref, hostedCluster, pools, clock)
  expect(verdict.state).toBe(state)
  expect(JSON.stringify(verdict)).toContain(text)
})

test('a cluster that works while paused, invalid or Degraded is worth a warning', () => {
  expect(hostedClusterWarnings(cluster([AVAILABLE, invalid('ValidReleaseImage')]), clock)).toEqual([
    expect.stringContaining('its release image is invalid (why)'),
  ])
  expect(hostedClusterWarnings(cluster([AVAILABLE]), clock)).toEqual([])
  expect(hostedClusterWarnings(cluster([AVAILABLE, DEGRADED], { pausedUntil: 'true' }), clock)).toEqual([
    expect.stringContaining('it is paused'),
    expect.stringContaining('it is Degraded (router'),
  ])
})
