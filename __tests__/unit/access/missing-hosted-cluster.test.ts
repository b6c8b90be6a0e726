import { expect, test } from '@jest/globals'
import { missingClusterVerdict } from '../../../src/access/missing-hosted-cluster.ts'

const ref = { apiVersion: 'hypershift.openshift.io/v1beta1', kind: 'HostedCluster', namespace: 'clusters', name: 'a' }
const listed = { group: 'hypershift.openshift.io', kind: 'HostedCluster', namespace: 'clusters', name: 'a' }
const refusal = { syncResult: { resources: [{ ...listed, status: 'SyncFailed', message: 'is forbidden' }] } }
const applications = (status) => [{ kind: 'Application', metadata: { namespace: 'argo', name: 'root' }, status }]

test.each([
  ['it does not exist', undefined, {}],
  ['it does not exist', undefined, { hasHyperShift: false, applications: applications({}) }],
  ['has not found it in git yet', 240, { applications: applications({ resources: [{ ...listed, name: 'b' }] }) }],
  ['has not found it in git yet', 240, { kustomizations: [{}] }],
  ['Application argo/root has yet to create it', 600, { applications: applications({ resources: [listed] }) }],
  [
    'fails to create it: is forbidden',
    60,
    { applications: applications({ resources: [listed], operationState: refusal }) },
  ],
])('"%s" is a failure after %s seconds', (cause, seconds, hub) => {
  const verdict = missingClusterVerdict(ref, { hasHyperShift: true, applications: [], kustomizations: [], ...hub })
  expect([verdict.state, verdict.graceMs]).toEqual(seconds ? ['suspect', seconds * 1000] : ['failed', undefined])
  expect(verdict.problem.cause.endsWith(cause)).toBe(true)
})
