import { beforeAll, describe, expect, test } from '@jest/globals'
import { ARGOCD, ROOT } from '../e2e/baseline.ts'
import { follow, withInputs } from '../e2e/operator-story.ts'
import { isTrue } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { releasedRightsInputs } from '../sandbox/released-rights.ts'
import { applicationSet, NAMESPACE, note, object, treeOf } from './argocd-cluster.ts'

const PROJECT = `${NAMESPACE}/default`
const WEEKS_AGO = '2026-01-01T00:00:00Z'

/** The run failed with this one problem, which is returned. */
function onlyProblem(run, code, cause) {
  expect(run.result.problems).toEqual([expect.objectContaining({ code, cause: expect.stringContaining(cause) })])
  return run.result.problems[0]
}

describe('an Argo CD of which a part does not run', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders } = treeOf(cluster)
  const verify = (timeout = '6s') => run({ mode: 'verify', timeout })
  const podsOf = (name) =>
    cluster.peekAll('Pod', NAMESPACE).filter(({ metadata }) => metadata.name.startsWith(`${NAMESPACE}-${name}`))

  beforeAll(async () => {
    commitFolders({ 'teams/blue': [note('blue')] })
    commitRoot([applicationSet('teams')])
    expect(await run()).toSucceed()
  })

  test.each([
    ['controller', { enabled: false }, 'application-controller'],
    ['repo', { replicas: 0 }, 'repo-server'],
    ['server', { replicas: 0 }, 'server'],
    ['redis', { enabled: false }, 'redis'],
    ['applicationSet', { enabled: false }, 'applicationset-controller'],
  ])('fails at once where spec.%s has %j, with a command that mends it', async (component, settings, workload) => {
    await cluster.patch('ArgoCD', ARGOCD, { spec: { [component]: settings } })
    await cluster.until(() => podsOf(workload).length === 0)
    // With this timeout, a grace period would outlast the test.
    const problem = onlyProblem(await verify('30m'), 'CONTROLLER_DOWN', `spec.${component}.${Object.keys(settings)[0]}`)

    await follow(cluster, problem)
    await cluster.until(() => podsOf(workload).length > 0)
    expect(await run()).toSucceed()
  })

  test('fails where Redis is scaled to zero, which the operator calls Running', async () => {
    await cluster.patch('Deployment', `${NAMESPACE}/${NAMESPACE}-redis`, { spec: { replicas: 0 } })
    await cluster.until(() => podsOf('redis').length === 0 && cluster.peek('ArgoCD', ARGOCD).status.redis === 'Running')
    await follow(cluster, onlyProblem(await verify(), 'CONTROLLER_DOWN', 'Redis is scaled to zero'))
    expect(await run()).toSucceed()
  })

  test('fails on a controller at zero replicas also for an identity that may not read StatefulSets', async () => {
    const inputs = await releasedRightsInputs(cluster, 'argocd')
    const scale = (replicas) =>
      cluster.patch('StatefulSet', `${NAMESPACE}/${NAMESPACE}-application-controller`, { spec: { replicas } })
    cluster.gitops.pause()
    await scale(0)
    await cluster.until(() => podsOf('application-controller').length === 0)
    const verified = await run({ ...inputs, timeout: '6s' })
    await scale(1)
    cluster.gitops.resume()
    onlyProblem(verified, 'CONTROLLER_DOWN', 'application controller has no pod')
    expect(await run()).toSucceed()
  })

  test('blames a repo server that crashes, and not the git host', async () => {
    let isCrashing = true
    cluster.kubelet.rules.push(
      ({ metadata }) => isCrashing && metadata.name.includes('repo-server') && { fault: 'crash-loop' },
    )
    await cluster.until(() => !podsOf('repo-server').some((pod) => isTrue(pod, 'Ready')))
    commitRoot([applicationSet('teams'), note('later')])
    const problem = onlyProblem(await run({ timeout: timeoutOf(8) }), 'POD_CRASH_LOOP', 'keeps exiting')
    expect(problem.object).toContain('repo-server')
    isCrashing = false
    expect(await run()).toSucceed()
  })

  test.each(['redis', 'server'])('names the pod of a %s that crashes, without sign-in', async (name) => {
    let isCrashing = true
    cluster.kubelet.rules.push(
      ({ metadata }) => isCrashing && metadata.name.startsWith(`${NAMESPACE}-${name}`) && { fault: 'crash-loop' },
    )
    cluster.loop.wake()
    await cluster.until(() => !cluster.peek('Deployment', `${NAMESPACE}/${NAMESPACE}-${name}`).status.readyReplicas)
    const verified = await run({ mode: 'verify', sso: 'off', timeout: '8s' })
    isCrashing = false
    expect(onlyProblem(verified, 'POD_CRASH_LOOP', 'keeps exiting').object).toContain(`${NAMESPACE}-${name}`)
    expect(await run()).toSucceed()
  })

  test('fails where the ArgoCD resource is gone', async () => {
    cluster.gitops.pause()
    await cluster.remove('ArgoCD', ARGOCD)
    expect((await verify()).result.problems).toContainEqual(
      expect.objectContaining({ code: 'CONTROLLER_DOWN', object: `ArgoCD ${ARGOCD}` }),
    )
  })
})

describe('a root whose status looks healthy', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { start, run, commitRoot, textOf } = treeOf(cluster)
  const isRefreshing = () => cluster.peek('Application', ROOT).metadata.annotations['argocd.argoproj.io/refresh']

  beforeAll(async () => expect(await run()).toSucceed())

  test('is not believed when it is weeks old, until Argo CD answers a refresh', async () => {
    cluster.argo.pause()
    await cluster.patchStatus('Application', ROOT, { reconciledAt: WEEKS_AGO })
    const verified = await run({ mode: 'verify', timeout: '6s' })
    onlyProblem(verified, 'CONTROLLER_DOWN', `last compared it with git at ${WEEKS_AGO}`)
    expect(verified.writes).toEqual([])

    const running = start()
    await cluster.until(isRefreshing)
    cluster.argo.resume()
    expect(await running.done).toSucceed()
  })

  test("has its age taken from the API server's clock", async () => {
    const proxy = await startFaultProxy(cluster, { clockAheadMs: 3_600_000 })
    const options = proxy.route(withInputs({ 'gitops-revision': 'main', mode: 'verify', timeout: '6s' }))
    onlyProblem(await cluster.run(options), 'CONTROLLER_DOWN', 'last compared it with git')
    proxy.options.clockAheadMs = 0
    expect(await cluster.run(options)).toSucceed()
  })

  test('is not believed when it is older than the last sync', async () => {
    cluster.argo.pause()
    const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString().replace(/\.\d+/, '')
    await cluster.patchStatus('Application', ROOT, { reconciledAt: ago(30), operationState: { finishedAt: ago(20) } })
    onlyProblem(await run({ mode: 'verify', timeout: '6s' }), 'CONTROLLER_DOWN', 'from before its last sync')
    cluster.argo.resume()
    expect(await run()).toSucceed()
  })

  test.each([
    ['automated.enabled is false', { spec: { syncPolicy: { automated: { enabled: false } } } }],
    ['skip-reconcile', { metadata: { annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } } }],
  ])('fails at once where syncing is off (%s), with a command that mends it', async (cause, patch) => {
    await cluster.patch('Application', ROOT, patch)
    onlyProblem(await run({ mode: 'verify', timeout: '30m' }), 'SYNC_DISABLED', cause)
    expect((await run({ mode: 'plan' })).warnings).toEqual([expect.stringContaining(cause)])
    await follow(cluster, onlyProblem(await run({ timeout: '30m' }), 'SYNC_DISABLED', cause))
    expect(await run()).toSucceed()
  })

  test('fails verify at once without syncPolicy.automated, which apply puts back', async () => {
    await cluster.patch('Application', ROOT, { spec: { syncPolicy: { automated: null } } })
    expect((await run({ mode: 'verify', timeout: '30m' })).result.problems).toContainEqual(
      expect.objectContaining({ code: 'SYNC_DISABLED', cause: expect.stringContaining('no syncPolicy.automated') }),
    )
    expect(await run()).toSucceed()
    expect(cluster.peek('Application', ROOT).spec.syncPolicy.automated.selfHeal).toBe(true)
  })

  test('fails under a deny window only when it needs a sync, and is synced once that is lifted', async () => {
    const syncWindows = [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'] }]
    await cluster.patch('AppProject', PROJECT, { spec: { syncWindows } })
    expect(await run()).toSucceed()

    commitRoot([note('frozen')])
    onlyProblem(await run({ timeout: '30m' }), 'SYNC_DISABLED', 'a deny window')
    await cluster.patch('AppProject', PROJECT, { spec: { syncWindows: null } })
    expect(await run({ timeout: timeoutOf(20) })).toSucceed()
    expect(textOf('frozen')).toBe('one')
  })

  test("fails outside a global project's allow window, and is synced once that is open", async () => {
    const monthsAway = ((new Date().getUTCMonth() + 6) % 12) + 1
    const allowing = (schedule) => ({
      spec: { syncWindows: [{ kind: 'allow', schedule, duration: '1h', applications: ['*'] }] },
    })
    await cluster.create(
      object('argoproj.io/v1alpha1', 'AppProject', `${NAMESPACE}/change-freeze`, allowing(`0 0 1 ${monthsAway} *`)),
    )
    await cluster.patch('AppProject', PROJECT, { metadata: { labels: { frozen: 'true' } } })
    const globalProjects = JSON.stringify([
      { projectName: 'change-freeze', labelSelector: { matchLabels: { frozen: 'true' } } },
    ])
    await cluster.patch('ArgoCD', ARGOCD, { spec: { extraConfig: { globalProjects } } })
    await cluster.until(() => cluster.peek('ConfigMap', `${NAMESPACE}/argocd-cm`).data.globalProjects)
    // Argo CD keeps a project, with what it inherits, until that project itself changes.
    const touch = (description) => cluster.patch('AppProject', PROJECT, { spec: { description } })
    await touch('closed')

    commitRoot([note('allowed')])
    onlyProblem(
      await run({ timeout: timeoutOf(20) }),
      'SYNC_DISABLED',
      'change-freeze has no allow window that is open',
    )
    expect(textOf('allowed')).toBeUndefined()
    await cluster.patch('AppProject', `${NAMESPACE}/change-freeze`, allowing('* * * * *'))
    await touch('open')
    expect(await run({ timeout: timeoutOf(20) })).toSucceed()
    expect(textOf('allowed')).toBe('one')
  })

  test('names a source that another run sets while this one waits', async () => {
    cluster.argo.pause()
    commitRoot([note('contested')])
    const running = start({ timeout: '30m' })
    await cluster.until(isRefreshing)
    await cluster.patch('Application', ROOT, { spec: { source: { path: 'gitops/overlays/private' } } })
    onlyProblem(await running.done, 'SOURCE_CHANGED', 'gitops/overlays/private')
    cluster.argo.resume()
    expect(await run()).toSucceed()
  })

  test('fails at once while it is being deleted, with a command that ends that', async () => {
    await cluster.patch('Application', ROOT, { metadata: { finalizers: ['example.com/backup'] } })
    await cluster.remove('Application', ROOT)
    await follow(cluster, onlyProblem(await run({ timeout: '30m' }), 'SYNC_DISABLED', 'being deleted'))
    expect(await run()).toSucceed()
  })
})
