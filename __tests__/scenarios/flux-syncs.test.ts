import { describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { TAKES_KUSTOMIZE } from '../e2e/baseline.ts'
import { matching } from '../e2e/baseline.ts'
import { conditionOf } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { isRolledOut } from '../sandbox/controllers/deployments.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'
import { core, ROOT, useFluxCluster } from './flux-cluster.ts'

const note = (text) => core('ConfigMap', 'default/note', { data: { text } })

function deploymentOf(image) {
  const labels = { app: 'shop' }
  const spec = { replicas: 1, selector: { matchLabels: labels }, template: podTemplate('shop', image, { labels }) }
  return { ...core('Deployment', 'default/shop', { spec }), apiVersion: 'apps/v1' }
}

describe('the commits of a cluster under Flux', () => {
  const { cluster, flux, run, start, commit, expectSynced } = useFluxCluster({ kustomization: TAKES_KUSTOMIZE })
  cluster.kubelet.rules.push((pod) => pod.spec.containers[0].image.endsWith(':slow') && { fault: 'slow' })

  /** Has Flux apply a commit whose health check then runs for its whole five minutes. */
  async function blockHealthCheck(patches = undefined) {
    const head = commit([deploymentOf('example.com/shop:slow')], patches)
    await flux.source.passInterval()
    await cluster.until(() => conditionOf(cluster.peek('Kustomization', ROOT), 'Healthy').message.includes(head))
  }

  test('a new tag is applied when the run ends, though the runner cannot read git', async () => {
    const { statusGap } = cluster.delays
    cluster.delays.statusGap = 500
    cluster.git.own.unreachableFor('runner')
    try {
      for (const tag of ['v2.0.0', 'v2.1.0']) {
        const head = commit([note(tag)])
        cluster.git.own.tag(tag)
        await expectSynced(head, { 'gitops-revision': tag })
      }
    } finally {
      cluster.git.own.unreachableFor()
      cluster.delays.statusGap = statusGap
    }
  })

  test('a git outage that ends during the run fails nothing, however far Flux has backed off', async () => {
    await expectSynced(cluster.git.own.head())
    const head = commit([note('after the outage')])
    cluster.git.own.unreachableFor('argocd')
    for (let failures = 0; failures < 10; failures++) await flux.source.passInterval()
    const running = start({ timeout: '50s' })
    await running.waitForLog('Flux cannot read the repository').finally(() => cluster.git.own.unreachableFor())
    const done = await running.done
    expect(done).toSucceed()
    expect(done.outputs['synced-revision']).toBe(head)
  })

  test('the commit that mends a bad one does not wait for its health check', async () => {
    await blockHealthCheck()
    await expectSynced(commit([deploymentOf('example.com/shop:1')]), { timeout: timeoutOf(20) })
  })

  test.each([
    ['an unknown kind', { ...core('Widget', 'default/one'), apiVersion: 'example.com/v1' }, 'KIND_UNKNOWN'],
    ['a missing namespace', core('ConfigMap', 'nowhere/one'), 'SYNC_FAILED'],
  ])('%s gets 20 s while nothing is being installed', async (_, object, code) => {
    commit([object])
    const running = start()
    await running.waitForLog(/Kustomization .*a failure if it lasts/)
    running.kill()
    expect((await running.done).log).toContain('a failure if it lasts 20 s')
    expect(await run({ mode: 'verify', timeout: timeoutOf(4) })).toFailWith(code)
  })

  test('a namespace is awaited without a limit while an operator is still starting', async () => {
    const operator = 'openshift-compliance'
    const head = commit([core('ConfigMap', 'operand/settings')])
    const isStarting = (pod) => pod.metadata.namespace === operator && { fault: 'slow' }
    cluster.kubelet.rules.push(isStarting)
    const config = { env: [{ name: 'LEVEL', value: 'debug' }] }
    await cluster.patch('Subscription', `${operator}/compliance-operator`, { spec: { config } })
    await cluster.until(() =>
      cluster.peekAll('ClusterServiceVersion', operator).some(({ status }) => status.phase !== 'Succeeded'),
    )

    const running = start()
    await running
      .waitForLog(/namespaces "operand" not found.*still being installed/)
      .then(() => cluster.create(core('Namespace', 'operand')))
      .finally(() => cluster.kubelet.rules.pop())
    const done = await running.done
    expect(done).toSucceed()
    expect(done.outputs['synced-revision']).toBe(head)
  })

  test('the commit that drops a broken operator is not judged by the inventory before it', async () => {
    const spec = {
      name: 'no-such-package',
      channel: 'stable',
      source: 'redhat-operators',
      sourceNamespace: 'openshift-marketplace',
    }
    const broken = commit([
      { ...core('Subscription', 'default/broken', { spec }), apiVersion: 'operators.coreos.com/v1alpha1' },
    ])
    await flux.source.passInterval()
    await cluster.until(() => cluster.peek('Kustomization', ROOT).status.lastAppliedRevision.endsWith(broken))
    const { statusGap } = cluster.delays
    cluster.delays.statusGap = 500
    const done = await expectSynced(commit(), { timeout: timeoutOf(20) }).finally(
      () => (cluster.delays.statusGap = statusGap),
    )
    expect(done.outputs.operators).not.toContain('no-such-package')
  })

  test('a timeout behind the commit is blamed on the sync alone', async () => {
    const withoutGate = { ...core('FluxInstance', 'flux-system/flux'), spec: { kustomize: { patches: [] } } }
    const patches = [{ patch: stringify({ ...withoutGate, apiVersion: 'fluxcd.controlplane.io/v1' }) }]
    await expectSynced(commit([], patches))
    await cluster.until(() => {
      const live = cluster.peek('Deployment', 'flux-system/kustomize-controller')
      return !live.spec.template.spec.containers[0].args.join().includes('CancelHealthCheck') && isRolledOut(live)
    })
    await blockHealthCheck(patches)
    commit([deploymentOf('example.com/shop:1')], patches)

    const failed = await run({ timeout: timeoutOf(5) })
    expect(failed).toFailWith('TIMEOUT')
    expect(failed.result.problems.map(({ object }) => object)).toEqual([`Kustomization ${ROOT}`])
    expect(matching(failed.errors, /still checking the health of commit.*CancelHealthCheckOnNewRevision/)).toHaveLength(
      1,
    )
  })
})
