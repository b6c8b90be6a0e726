import { describe, expect, test } from '@jest/globals'
import { refuseCreation } from '../sandbox/admission.ts'
import { useCluster } from '../sandbox/jest.ts'
import { GITOPS } from './baseline.ts'

describe('a cluster with an admission policy', () => {
  const cluster = useCluster()

  test('a refused GitOps Subscription is reported once, and the other operators are still installed', async () => {
    const others = "object.spec.name != 'openshift-gitops-operator'"
    const lift = await refuseCreation(cluster, 'operators.coreos.com', 'subscriptions', others)
    const run = await cluster.run().finally(lift)
    expect(run.result.problems).toEqual([
      expect.objectContaining({
        code: 'API_REJECTED',
        object: `Subscription ${GITOPS}`,
        cause: expect.stringContaining('not in this cluster'),
      }),
    ])
    expect(run.result.operators.map(({ phase }) => phase)).toEqual(Array(4).fill('Succeeded'))
    expect(run.result.phases.at(-1)).toMatchObject({ name: 'Operators', status: 'failed' })
  })
})
