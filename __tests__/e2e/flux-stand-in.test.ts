// What Flux's scenarios rely on when a commit arrives while the stand-ins are still at work on the one before.
import { beforeEach, describe, expect, test } from '@jest/globals'
import { conditionOf } from '../sandbox/api/objects.ts'
import { note, ROOT, useFluxCluster } from '../scenarios/flux-cluster.ts'

describe("Flux's stand-ins, between fetching a commit and publishing its artifact", () => {
  const { cluster, flux, commit } = useFluxCluster()
  const repository = () => cluster.peek('GitRepository', ROOT)
  const untilFetched = (head) => cluster.until(() => conditionOf(repository(), 'Ready').message.includes(head))

  beforeEach(async () => {
    await cluster.settle()
    cluster.delays.statusGap = 1000
  })

  test('a Kustomization applies only the revision that it names', async () => {
    const head = commit([note('first', 'new')])
    const fetching = flux.source.passInterval()
    await untilFetched(head)
    const reconciling = flux.kustomize.passInterval()

    await cluster.until(() => cluster.peek('ConfigMap', 'default/first'))
    expect(cluster.peek('Kustomization', ROOT).status.lastAttemptedRevision).toContain(head)
    await Promise.all([fetching, reconciling])
  })

  test('an interval that ends meanwhile fetches the next commit', async () => {
    const earlier = commit([note('second', 'old')])
    const fetching = flux.source.passInterval()
    await untilFetched(earlier)

    const head = commit([note('second', 'new')])
    await Promise.all([fetching, flux.source.passInterval()])
    expect(repository().status.artifact.revision).toContain(head)
  })
})
