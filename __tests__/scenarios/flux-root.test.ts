import { describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { timeoutOf } from '../sandbox/back-end.ts'
import { isRolledOut } from '../sandbox/controllers/deployments.ts'
import { blamed, core, ROOT, useFluxCluster, workload } from './flux-cluster.ts'

const BRIEF = { timeout: timeoutOf(8) }
const TERMINAL = 'openshift-operators/web-terminal'
const NOTICE = /git drops stays.*: Subscription openshift-operators\/web-terminal\. .*--override-manager/
const WITHOUT_APPROVAL = {
  target: { kind: 'Subscription', name: 'web-terminal' },
  patch: stringify([{ op: 'remove', path: '/spec/installPlanApproval' }]),
}

describe('a Flux root that cannot be believed', () => {
  const { cluster, flux, run, start, commit, expectSynced, runPrinted } = useFluxCluster()
  cluster.kubelet.rules.push((pod) => pod.spec.containers[0].image.endsWith(':slow') && { fault: 'slow' })

  test.each(['source', 'kustomize'])('a frozen %s-controller is named, though its pod is ready', async (name) => {
    await flux[name].freeze()
    const spec = { renewTime: '2020-01-01T00:00:00.000000Z' }
    await cluster.patch('Lease', `flux-system/${name}-controller-leader-election`, { spec })
    const failed = await run({ ...BRIEF, mode: name === 'source' ? 'verify' : 'apply' })
    await flux[name].thaw()
    expect(blamed(failed)).toEqual([`CONTROLLER_DOWN Deployment flux-system/${name}-controller`])
    expect(failed.errors.join()).toContain('last renewed at 2020-01-01')

    await runPrinted(failed, 'restart it')
    await expectSynced(cluster.git.own.head())
  })

  test('a controller that is scaled to zero is named, and the printed command brings it back', async () => {
    await cluster.patch('Deployment', 'flux-system/source-controller', { spec: { replicas: 0 } })
    await cluster.until(() => !cluster.peek('Deployment', 'flux-system/source-controller').status.availableReplicas)
    const failed = await run(BRIEF)
    expect(blamed(failed)).toEqual(['CONTROLLER_DOWN Deployment flux-system/source-controller'])
    await runPrinted(failed, 'may run again')
    await expectSynced(cluster.git.own.head())
  })

  test('a suspended root is named at once, also behind the commit', async () => {
    await cluster.patch('Kustomization', ROOT, { spec: { suspend: true } })
    const head = commit()
    const failed = await run({ mode: 'verify' })
    expect(blamed(failed)).toEqual([`SYNC_FAILED Kustomization ${ROOT}`])
    await runPrinted(failed, 'may run again')
    await expectSynced(head)
  })

  test('a root that is being deleted is named at once', async () => {
    await cluster.patch('Kustomization', ROOT, { metadata: { finalizers: ['example.com/hold'] } })
    await cluster.remove('Kustomization', ROOT)
    const failed = await run()
    await cluster.patch('Kustomization', ROOT, { metadata: { finalizers: null } })
    expect(blamed(failed)).toEqual([`SYNC_DISABLED Kustomization ${ROOT}`])
    expect(failed.errors.join()).toMatch(/being deleted.*example\.com\/hold/)
    await expectSynced(cluster.git.own.head())
  })

  test('a source that another run changes meanwhile is named at once, and is drift to verify', async () => {
    commit([workload('shop', 'example.com/shop:slow')])
    const running = start()
    await running.waitForLog('Deployment default/shop')
    await cluster.patch('Kustomization', ROOT, { spec: { path: 'gitops/flux/overlays/private' } })
    const failed = await running.done
    expect(blamed(failed)).toEqual([`SOURCE_CHANGED Kustomization ${ROOT}`])
    expect(failed.errors.join()).toContain('overlays/private')
    expect(blamed(await run({ mode: 'verify' }))).toEqual([`DRIFT Kustomization ${ROOT}`])
  })
})

describe('a field that the action applied first, and that git drops', () => {
  const { cluster, run, commit, expectSynced } = useFluxCluster()
  const approvalOf = () => cluster.peek('Subscription', TERMINAL).spec.installPlanApproval
  const controller = () => cluster.peek('Deployment', 'flux-system/kustomize-controller')
  const takesOver = () => controller().spec.template.spec.containers[0].args.join().includes('--override-manager')

  test('goes, and that is no drift', async () => {
    expect(approvalOf()).toBeDefined()
    const head = commit([], [WITHOUT_APPROVAL])
    expect((await expectSynced(head)).warnings).toEqual([])
    expect(approvalOf()).toBeUndefined()
    expect((await expectSynced(head, { mode: 'verify' })).warnings).toEqual([])
  })

  test('gets a notice while it stays because the FluxInstance lacks the argument, and goes once it has it', async () => {
    const instance = { ...core('FluxInstance', 'flux-system/flux'), apiVersion: 'fluxcd.controlplane.io/v1' }
    const withoutPatches = { patch: stringify({ ...instance, spec: { kustomize: { patches: [] } } }) }
    await expectSynced(commit([], [withoutPatches]))
    await cluster.until(() => !takesOver() && isRolledOut(controller()))
    expect((await run({ mode: 'verify' })).notices.join()).not.toContain('--override-manager')
    // The first release left itself as a second owner of what it had applied.
    const { apiVersion, spec } = cluster.peek('Subscription', TERMINAL)
    await cluster.apply({ ...core('Subscription', TERMINAL, { spec }), apiVersion }, 'aro-gitops-bootstrap')
    const verified = await run({ mode: 'verify' })
    expect(verified).toSucceed()
    expect(verified.notices.join()).toMatch(NOTICE)

    const kept = await expectSynced(commit([], [withoutPatches, WITHOUT_APPROVAL]))
    expect(approvalOf()).toBeDefined()
    expect(kept.notices.join()).toMatch(NOTICE)

    await expectSynced(commit([], [WITHOUT_APPROVAL]))
    await cluster.until(() => takesOver() && !approvalOf())
  })
})
