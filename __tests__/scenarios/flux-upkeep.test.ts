// States that a cluster in daily use gets into.
import { describe, expect, test } from '@jest/globals'
import { manifest } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { mark } from '../sandbox/controllers/flux/reconciler.ts'
import { after, blamed, core, layer, note, useFluxCluster, workload } from './flux-cluster.ts'

const VERIFY = { mode: 'verify', timeout: timeoutOf(8) }

describe('a Flux cluster in daily use', () => {
  const { cluster, flux, run, start, commitTree, expectSynced } = useFluxCluster()

  test('layers that are never idle at the same time pass', async () => {
    const layers = { early: [note('early', 'a')], late: [note('late', 'b')] }
    await expectSynced(
      commitTree([layer('early', { wait: false }), layer('late', { wait: false, ...after('early') })], layers),
    )
    await cluster.until(() =>
      cluster
        .peek('Kustomization', 'flux-system/cluster-config')
        .status.conditions.every(({ status }) => status === 'True'),
    )
    // A real routine passes too fast to be held, so the test writes its status.
    const report = (name, ...state) => {
      const id = `flux-system/${name}`
      return cluster.patchStatus('Kustomization', id, {
        conditions: [mark(cluster.peek('Kustomization', id), 'Ready', ...state)],
      })
    }
    const [busy, done] = [
      ['Unknown', 'Progressing', 'Reconciliation in progress'],
      ['True', 'ReconciliationSucceeded', 'Applied revision'],
    ]
    await report('early', ...busy)
    const running = start({ mode: 'verify', timeout: timeoutOf(20) })
    await running.waitForLog('flux-system/early: Flux is applying')
    await report('late', ...busy)
    await report('early', ...done)
    const verified = await running.done
    await report('late', ...done)
    expect(verified).toSucceed()
  })

  test('a namespace that is being deleted is named at once, in apply and in verify', async () => {
    await cluster.create(core('Namespace', 'leaving', { metadata: { finalizers: ['example.com/hold'] } }))
    await cluster.remove('Namespace', 'leaving')
    commitTree([core('ConfigMap', 'leaving/settings')])
    for (const mode of ['apply', 'verify']) {
      const failed = await run({ mode })
      expect(blamed(failed)).toEqual(['NAMESPACE_TERMINATING Namespace leaving'])
      expect(failed.log).not.toMatch(/Waiting for .*being deleted/)
    }
  })

  test('an object that git tells Flux to skip is a notice to apply, and needs ignore-health in verify', async () => {
    const skipped = (name, annotation, value) => {
      const object = workload(name, 'example.com/app')
      object.metadata.annotations = { [`kustomize.toolkit.fluxcd.io/${annotation}`]: value }
      return object
    }
    const head = commitTree([skipped('spare-a', 'ssa', 'Ignore'), skipped('spare-b', 'reconcile', 'disabled')])
    const done = await expectSynced(head, { timeout: timeoutOf(30) })
    expect(cluster.peek('Deployment', 'default/spare-a')).toBeUndefined()
    expect(done.notices.join()).toMatch(/spare-a.*spare-b.*Flux does not apply it/)
    expect((await expectSynced(head, { ...VERIFY, 'ignore-health': 'spare-*' })).warnings).toHaveLength(2)
  })

  test("a frozen controller does not hide behind its shard's Lease, and a shard is judged too", async () => {
    await expectSynced(commitTree([]))
    const [own, shards] = ['', '-1a2b3c4d'].map((hash) => `flux-system/kustomize-controller-leader-election${hash}`)
    const renewTime = new Date().toISOString().replace('Z', '000Z')
    await cluster.create(
      manifest('Lease', shards, { spec: { holderIdentity: 'kustomize-controller-east-7c9d-x2k4p_1', renewTime } }),
    )
    expect(await run({ mode: 'verify' })).toSucceed()
    await flux.kustomize.freeze()
    await cluster.patch('Lease', own, { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } })
    const frozen = await run(VERIFY)
    await flux.kustomize.thaw()
    await cluster.remove('Lease', shards)
    expect(blamed(frozen)).toEqual(['CONTROLLER_DOWN Deployment flux-system/kustomize-controller'])

    const shard = workload('kustomize-controller-east', 'example.com/shard', { replicas: 0 })
    await cluster.create({ ...shard, metadata: { ...shard.metadata, namespace: 'flux-system' } })
    await cluster.patch('FluxInstance', 'flux-system/flux', { spec: { sharding: { shards: ['east'] } } })
    expect(blamed(await run(VERIFY))).toEqual(['CONTROLLER_DOWN Deployment flux-system/kustomize-controller-east'])
  })
})
