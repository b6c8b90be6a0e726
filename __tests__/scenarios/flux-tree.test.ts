import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { TAKES_KUSTOMIZE } from '../e2e/baseline.ts'
import { matching } from '../e2e/baseline.ts'
import { conditionOf } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'
import { after, blamed, core, layer, note, ROOT, source, useFluxCluster, workload } from './flux-cluster.ts'

const SHORT = { timeout: timeoutOf(20) }
const VERIFY = { mode: 'verify' }

const stateOf = ({ result }, name) => result.tree.find(({ object }) => object.endsWith(`/${name}`))?.state
const readyOf = (cluster, id) => conditionOf(cluster.peek('Kustomization', id), 'Ready')

describe('the layers under a Flux root', () => {
  const { cluster, run, commitTree, expectSynced } = useFluxCluster({ kustomization: TAKES_KUSTOMIZE })
  const textOf = (name) => cluster.peek('ConfigMap', `default/${name}`)?.data.text
  const mirror = () =>
    source('GitRepository', 'default/mirror', { url: cluster.git.own.url, ref: { name: 'refs/heads/main' } })
  const onMirror = { sourceRef: { kind: 'GitRepository', name: 'mirror' } }

  /** The root brings infra, configs and apps, each after the one before. apps brings shop, on a source of its own. */
  function commitLayers(text, { shop = {}, infra = {}, held = {} } = {}) {
    const layers = {
      infra: [note('infra', text)],
      configs: [note('configs', text)],
      apps: [mirror(), layer('default/shop', { ...onMirror, ...shop })],
      shop: [note('shop', text)],
    }
    const roots = [layer('infra', infra), layer('configs', after('infra')), layer('apps', after('configs'))]
    return commitTree(roots, { ...layers, ...held })
  }

  test('are all at the commit when the run ends, at any depth and through a second source', async () => {
    for (const text of ['first', 'second']) {
      const done = await expectSynced(commitLayers(text))
      expect(['infra', 'configs', 'shop'].map(textOf)).toEqual([text, text, text])
      expect(done.warnings).toEqual([])
      expect(done.result.tree).toContainEqual({
        object: 'Kustomization default/shop',
        parent: 'Kustomization flux-system/apps',
        state: 'ready',
        sync: 'Synced',
        revision: cluster.git.own.head(),
      })
    }
  })

  test('cost a later run no write, and one list for each kind', async () => {
    for (const mode of ['apply', 'plan', 'verify']) {
      const again = await run({ mode })
      expect(again).toSucceed()
      expect(again.writes).toEqual([])
      expect(again.outputs.changed).toBe('false')
      expect(matching(again.requests, /\/(infra|configs|apps|shop|mirror)\b/)).toEqual([])
    }
  })

  test('a broken leaf alone is named, with its path, in every mode', async () => {
    commitLayers('third', { shop: { path: 'nowhere' } })
    const failed = await run()
    expect(blamed(failed)).toEqual(['SYNC_PATH_INVALID Kustomization default/shop'])
    expect(failed.errors.join()).toMatch(/reached by cluster-config > apps > shop.*Set its spec\.path/s)
    expect(failed.outputs['health-status']).toBe('Degraded')
    const { objects } = JSON.parse(readFileSync(failed.outputs['diagnostics-path'], 'utf8'))
    expect(JSON.stringify(objects.find(({ object }) => object === 'Kustomization default/shop'))).toContain(
      'path not found',
    )

    const verified = await run(VERIFY)
    expect(blamed(verified)).toEqual(blamed(failed))
    expect(verified.log).not.toMatch(/Waiting for Kustomization.*path is not in/)
    expect((await run({ mode: 'plan' })).warnings.join()).toMatch(/default\/shop.*path is not in/)
  })

  test('ignore-health makes that leaf a warning, and the run writes nothing', async () => {
    commitLayers('ignored', { shop: { path: 'nowhere' } })
    await run()
    const done = await expectSynced(cluster.git.own.head(), { ...SHORT, 'ignore-health': 'sh*' })
    expect(done.warnings).toEqual([expect.stringMatching(/default\/shop is not ready.*path is not in/)])
    expect(done.writes).toEqual([])
    expect(stateOf(done, 'shop')).toBe('ignored')
  })

  test("those that depend on a broken layer are no further failures, and its Secret's value stays hidden", async () => {
    await expectSynced(commitLayers('mended'))
    cluster.secrets.push('73914628')
    commitLayers('fourth', { held: { infra: [core('Secret', 'default/database', { stringData: { pin: 73914628 } })] } })
    const failed = await run()
    expect(blamed(failed)).toEqual(['SYNC_FAILED Kustomization flux-system/infra'])
    expect(failed.errors.join()).toContain('.stringData.pin: expected string')

    const ignored = await expectSynced(cluster.git.own.head(), { ...SHORT, 'ignore-health': 'infra' })
    expect(ignored.notices.join()).toMatch(
      /(configs.*apps|apps.*configs).*not brought up to date while .*infra is broken and ignored/,
    )
  })

  test('a layer that is suspended a commit behind is a notice, and so are those that depend on it', async () => {
    await expectSynced(commitLayers('before'))
    await cluster.patch('Kustomization', 'flux-system/infra', { spec: { suspend: true } })
    const done = await expectSynced(commitLayers('sixth'), SHORT)
    await cluster.patch('Kustomization', 'flux-system/infra', { spec: { suspend: null } })
    expect(done.notices.join()).toContain('Kustomization flux-system/infra: it is suspended')
    expect(done.notices.join()).toMatch(/configs.*not brought up to date while .*infra is suspended/)
  })

  test('a second source that is suspended is a notice, and its layer is judged by what it holds', async () => {
    await expectSynced(commitLayers('held'))
    await cluster.patch('GitRepository', 'default/mirror', { spec: { suspend: true } })
    const done = await expectSynced(commitLayers('not fetched'))
    expect(textOf('shop')).toBe('held')
    await cluster.patch('GitRepository', 'default/mirror', { spec: { suspend: null } })
    expect(done.notices.join()).toContain('GitRepository default/mirror: it is suspended')
  })

  test('a deleted child is put back', async () => {
    await expectSynced(commitLayers('seventh'))
    await cluster.remove('Kustomization', 'default/shop')
    await cluster.until(() => !cluster.peek('Kustomization', 'default/shop'))
    expect(blamed(await run({ ...VERIFY, timeout: timeoutOf(8) }))).toEqual([
      'SYNC_UNHEALTHY Kustomization default/shop',
    ])
    expect(stateOf(await expectSynced(cluster.git.own.head()), 'shop')).toBe('ready')
  })

  test.each([
    ['a dependency that does not exist', after('typo'), /flux-system\/typo.*does not exist/s],
    [
      'a source that does not exist',
      { sourceRef: { kind: 'GitRepository', name: 'typo' } },
      /GitRepository flux-system\/typo/,
    ],
    ['a cycle of dependencies', after('apps'), /wait for each other: .*apps.*configs.*infra/],
  ])('%s is one failure', async (text, infra, pattern) => {
    commitLayers(text, { infra })
    const failed = await run({ timeout: timeoutOf(16) })
    expect(failed.result.problems.map(({ code }) => code)).toEqual(['SYNC_FAILED'])
    expect(failed.errors.join()).toMatch(pattern)
  })
})

describe("the objects that Flux's layers apply", () => {
  const { cluster, run, start, commitTree, expectSynced } = useFluxCluster({ kustomization: TAKES_KUSTOMIZE })
  const faults = new Map([['example.com/slow', 'slow']])
  cluster.kubelet.rules.push(
    ({ spec }) => faults.has(spec.containers[0].image) && { fault: faults.get(spec.containers[0].image) },
  )

  const template = podTemplate('report', 'example.com/report', { restartPolicy: 'Never' })
  const batch = (kind, spec) => ({
    ...core(kind, 'default/report', { spec: { suspend: true, ...spec } }),
    apiVersion: 'batch/v1',
  })
  const stopped = [
    layer('parked', { suspend: true }),
    workload('canary', 'example.com/slow', { paused: true }),
    batch('Job', { template }),
    batch('CronJob', { schedule: '@daily', jobTemplate: { spec: { template } } }),
  ]

  test("what the user has stopped is a notice, though it holds up the root's health check", async () => {
    const done = await expectSynced(commitTree(stopped), SHORT)
    expect(done.outputs).toMatchObject({ 'sync-status': 'Synced', 'health-status': 'Healthy' })
    expect(readyOf(cluster, ROOT).status).toBe('Unknown')
    for (const object of ['Kustomization flux-system/parked', 'Job default/report', 'CronJob default/report']) {
      expect(done.notices.join('\n')).toMatch(new RegExp(`\\b${object}.*it is suspended`))
    }
    expect(done.notices.join()).toContain('Deployment default/canary: its rollout is paused')
    for (const mode of ['apply', 'verify']) {
      const again = await run({ ...SHORT, mode })
      expect(again).toSucceed()
      expect(again.writes).toEqual([])
    }
  })

  test("the root's other objects are still proved, of whatever kind", async () => {
    await cluster.installCrds({ name: 'databases.example.com', kind: 'Database', version: 'v1' })
    const database = { ...core('Database', 'default/orders', { spec: {} }), apiVersion: 'example.com/v1' }
    const report = (status) =>
      cluster.patchStatus('Database', 'default/orders', {
        conditions: [{ type: 'Ready', status, message: 'restoring a backup' }],
      })
    await cluster.apply(database)
    await report('False')
    commitTree([...stopped, database])
    const running = start(SHORT)
    await running.waitForLog('Database default/orders: restoring a backup')
    await report('True')
    expect(await running.done).toSucceed()
  })

  test('a slow chain outlasts the health checks of its parents and their grace period', async () => {
    faults.set('example.com/late', 'slow')
    const head = commitTree([layer('outer', { timeout: '1s' })], {
      outer: [layer('first'), layer('second', after('first'))],
      first: [workload('late', 'example.com/late')],
      second: [note('second', 'applied')],
    })
    const running = start()
    await running.waitForLog(/Waiting for Kustomization/)
    await cluster.until(() => readyOf(cluster, 'flux-system/outer')?.reason === 'HealthCheckFailed')
    await cluster.until(() => cluster.peek('Deployment', 'default/late'))
    const pending = await run({ ...VERIFY, timeout: timeoutOf(4) })
    faults.delete('example.com/late')
    expect(blamed(pending)).toEqual([`TIMEOUT Kustomization ${ROOT}`])

    const done = await running.done
    expect(done).toSucceed()
    expect(done.outputs['synced-revision']).toBe(head)
    expect(cluster.peek('ConfigMap', 'default/second')).toBeDefined()
  })

  test('a workload in a crash loop fails the run, though its layer is Ready', async () => {
    faults.set('example.com/crashing', 'crash-loop')
    commitTree([layer('team', { wait: false })], { team: [workload('api', 'example.com/crashing')] })
    const failed = await run({ timeout: timeoutOf(16) })
    expect(readyOf(cluster, 'flux-system/team').status).toBe('True')
    expect(blamed(failed)).toEqual([expect.stringMatching(/^POD_CRASH_LOOP Pod default\/api-/)])
    expect(failed.errors.join()).toContain('cluster-config > team > api')

    await cluster.patch('Deployment', 'default/api', {
      metadata: { annotations: { 'aro-gitops-bootstrap/ignore-health': 'true' } },
    })
    expect((await expectSynced(cluster.git.own.head())).warnings.join()).toContain(
      'Deployment default/api is not ready',
    )
  })

  test("a layer's operator is checked and reported like our own", async () => {
    const catalog = 'redhat-operators'
    await cluster.olm.addPackage({
      name: 'logging',
      catalog,
      channels: { stable: ['6.0.0'] },
      installModes: ['AllNamespaces'],
    })
    const spec = { name: 'logging', channel: 'stable', source: catalog, sourceNamespace: 'openshift-marketplace' }
    const subscription = {
      ...core('Subscription', 'openshift-operators/logging', { spec }),
      apiVersion: 'operators.coreos.com/v1alpha1',
    }
    cluster.olm.fail('logging', 'image-pull')
    const head = commitTree([layer('operators')], { operators: [subscription] })
    expect(await run({ timeout: timeoutOf(12) })).toFailWith('IMAGE_PULL_FAILED')
    const ignored = await expectSynced(head, { ...SHORT, 'ignore-health': 'logging' })
    expect(ignored.warnings.join()).toMatch(/logging.*cannot be pulled/)

    cluster.olm.heal('logging')
    const done = await expectSynced(head)
    expect(done.result.operators).toContainEqual(expect.objectContaining({ package: 'logging', phase: 'Succeeded' }))
  })

  test('a layer for another cluster is judged by its status alone', async () => {
    // The other cluster is this one, so that the real controller has one to reach.
    const kubeconfig = core('Secret', 'flux-system/spoke', {
      stringData: { value: cluster.kubeconfig({ token: cluster.server.tokens.sandbox }) },
    })
    await cluster.apply(kubeconfig)
    const spoke = layer('spoke', { wait: false, kubeConfig: { secretRef: { name: 'spoke' } } })
    const done = await expectSynced(commitTree([spoke], { spoke: [workload('remote', 'example.com/slow')] }), SHORT)
    expect(done.result.tree.map(({ object }) => object)).toEqual([
      `Kustomization ${ROOT}`,
      'Kustomization flux-system/spoke',
    ])
  })
})
