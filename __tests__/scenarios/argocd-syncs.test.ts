import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parse, stringify } from 'yaml'
import { commitOverlay, GITOPS, METADATA, ROOT, TAKES_KUSTOMIZE } from '../e2e/baseline.ts'
import { follow, problemOf, subscription, withInputs } from '../e2e/operator-story.ts'
import { RELEASED } from '../e2e/recording.ts'
import { ASSISTED_SERVICE_NEEDS } from '../sandbox/api/crds.ts'
import { manifest } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'
import { useCluster } from '../sandbox/jest.ts'
import { PROJECT } from '../sandbox/run-folder.ts'

/** Argo CD pauses this long before its first retry, so a run with a short timeout cannot sit the retries out. */
const REAL_PAUSES = { externalAuth: 'none', delays: { retry: 20_000 } }
const HOOK = 'external-secrets-operator/eso-from-metadata'
// By default Argo CD may write workloads only in its own namespace.
const WORK = 'openshift-gitops'

const object = (apiVersion, kind, id, fields = {}) => ({ apiVersion, ...manifest(kind, id, fields) })
const annotated = (target, name, value) => ({
  ...target,
  metadata: {
    ...target.metadata,
    annotations: { ...target.metadata.annotations, [`argocd.argoproj.io/${name}`]: value },
  },
})
const inWave = (wave, target) => annotated(target, 'sync-wave', String(wave))
const banner = (text) => object('v1', 'ConfigMap', 'default/banner', { data: { text } })
const job = (name, spec = {}) =>
  object('batch/v1', 'Job', `${WORK}/${name}`, {
    spec: {
      template: podTemplate('work', 'quay.io/team/work:1', { labels: { app: name }, restartPolicy: 'Never' }),
      ...spec,
    },
  })
const suspendedJob = (name) => job(name, { suspend: true })
const operator = (name, spec = {}) => [
  object('v1', 'Namespace', name),
  object('operators.coreos.com/v1', 'OperatorGroup', `${name}/${name}`),
  { apiVersion: 'operators.coreos.com/v1alpha1', ...subscription(`${name}/${name}`, { channel: 'stable', ...spec }) },
]

/** Unlike a poll of the stand-in, this does not wait for the sync. Twice, as a running refresh takes a request away. */
async function refresh(cluster) {
  for (let round = 0; round < 2; round++) {
    await cluster.patch('Application', ROOT, annotated({ metadata: {} }, 'refresh', 'normal'))
    await cluster.until(() => !cluster.peek('Application', ROOT).metadata.annotations['argocd.argoproj.io/refresh'])
  }
}

function syncsOf(cluster) {
  const options = (inputs) => withInputs({ 'gitops-revision': 'main', ...inputs })
  const operation = () => cluster.peek('Application', ROOT)?.status?.operationState ?? {}
  return {
    operation,
    start: (inputs = {}) => cluster.start(options(inputs)),
    run: (inputs = {}) => cluster.run(options(inputs)),
    commit: (objects, resources = undefined) => commitOverlay(cluster.git.own, objects, resources, TAKES_KUSTOMIZE),
    bannerText: () => cluster.peek('ConfigMap', 'default/banner')?.data.text,
    /** Has Argo CD find `commit` by itself, and waits until its sync has reached `state`. */
    async pollUntil(commit, state) {
      await refresh(cluster)
      await cluster.until(() => operation().syncResult?.revision === commit && state(operation()), 30_000)
    },
  }
}

const hasSucceeded = ({ phase }) => phase === 'Succeeded'
const isPaused = ({ phase, finishedAt }) => phase === 'Running' && finishedAt
const waitsFor = (name) => (state) => new RegExp(`^waiting for .*/${name}`).test(state.message)

describe('a cluster that git alone changes', () => {
  const cluster = useCluster({ externalAuth: 'none', delays: { retry: 1000 } })
  const { commit, pollUntil, operation, bannerText } = syncsOf(cluster)
  const BASES = ['../../base', '../../operators/assisted-service']
  const metadata = (secretName) =>
    object('v1', 'ConfigMap', METADATA, {
      data: {
        esoClientId: cluster.facts.eso_client_id,
        azureTenantId: cluster.facts.tenant_id,
        keyVaultUri: cluster.facts.key_vault_uri,
        pullSecretKeyVaultSecretName: secretName,
      },
    })
  const wiredSecret = () =>
    cluster.peek('ExternalSecret', 'kube-system/additional-pull-secret')?.spec.data[0].remoteRef.key

  test("gets every operator and the wiring from nothing, with Argo CD's default rights", async () => {
    await cluster.installCrds(...ASSISTED_SERVICE_NEEDS)
    const data = { '.dockerconfigjson': cluster.pullSecret }
    const type = 'kubernetes.io/dockerconfigjson'
    await cluster.create(manifest('Secret', 'kube-system/additional-pull-secret', { type, stringData: data }))
    for (const file of ['namespace', 'operatorgroup', 'subscription']) {
      await cluster.create(parse(readFileSync(`${PROJECT}/gitops/bootstrap/${file}.yaml`, 'utf8')))
    }
    await cluster.until(() => cluster.peek('AppProject', 'openshift-gitops/default'))
    // Argo CD 3.4 sits out the hook's deadline once, as the first Job has no ServiceAccount.
    const hookFile = 'gitops/operators/external-secrets/job.yaml'
    const hasty = cluster.git.own.read(hookFile).replace(/(activeDeadlineSeconds:) \d+/, '$1 40')
    cluster.git.own.commit({ [hookFile]: hasty })
    commit([metadata('redhat-pull-secret')], BASES)
    await cluster.create(parse(readFileSync(`${PROJECT}/gitops/argocd/root-application.yaml`, 'utf8')))

    await cluster.until(() => ['Succeeded', 'Failed'].includes(operation().phase), 90_000)
    expect(operation()).toMatchObject({ phase: 'Succeeded' })
    expect(wiredSecret()).toBe('redhat-pull-secret')
    expect(
      cluster.peek('ServiceAccount', 'external-secrets-operator/external-secrets-sa').metadata.annotations,
    ).toMatchObject({
      'azure.workload.identity/client-id': cluster.facts.eso_client_id,
    })
    expect(cluster.peek('AgentServiceConfig', 'agent')).toBeDefined()
  })

  test('is wired anew by the commit that changes its metadata', async () => {
    await pollUntil(commit([metadata('moved')], BASES), hasSucceeded)
    expect(wiredSecret()).toBe('moved')
  })

  test('goes on syncing past a suspended Job and a Subscription that is held', async () => {
    await cluster.olm.addPackage({ name: 'held' })
    const stuck = [metadata('moved'), suspendedJob('later'), ...operator('held', { installPlanApproval: 'Manual' })]
    await pollUntil(commit(stuck, BASES), hasSucceeded)
    await pollUntil(commit([...stuck, banner('next')], BASES), hasSucceeded)
    expect(bannerText()).toBe('next')
  })

  test('retries a refused object without hanging on our hook', async () => {
    await pollUntil(commit([metadata('moved'), banner(1)], BASES), ({ retryCount }) => retryCount >= 2)
    expect(operation().syncResult.resources).toContainEqual(
      expect.objectContaining({ name: 'banner', status: 'SyncFailed' }),
    )
  })
})

describe('a commit that cannot sync', () => {
  const cluster = useCluster(REAL_PAUSES)
  const { start, run, commit, pollUntil, operation, bannerText } = syncsOf(cluster)
  const widget = object('example.com/v1', 'Widget', 'default/widget')

  beforeAll(async () => expect(await run()).toSucceed())

  test.each([
    ['a number in a ConfigMap', banner(1), 'ConfigMap default/banner'],
    ['an unknown kind', widget, 'Widget default/widget'],
  ])('is named long before its retries end, and gives way to its correction: %s', async (text, mistake, name) => {
    commit([mistake])
    const failed = await run({ timeout: timeoutOf(10) })
    expect(failed).toFailWith('SYNC_FAILED')
    expect(failed.result.problems).toEqual([expect.objectContaining({ object: name })])
    expect(failed.log).not.toContain('sync timeout')
    expect(operation().phase).toBe('Running')

    commit([banner(text)])
    expect(await run({ timeout: timeoutOf(15) })).toSucceed()
    expect(bannerText()).toBe(text)
  })

  test('is ended neither by verify nor by plan, and is by a runner that cannot read git', async () => {
    await pollUntil(commit([banner(2)]), isPaused)
    commit([banner('unseen')])
    for (const mode of ['plan', 'verify']) expect((await run({ mode, timeout: '5s' })).writes).toEqual([])

    cluster.git.own.unreachableFor('runner')
    const blind = await run({ timeout: timeoutOf(15) })
    cluster.git.own.unreachableFor()
    expect(blind).toSucceed()
    expect(bannerText()).toBe('unseen')
  })

  test('is tried again at once by a run that comes after a repair by hand', async () => {
    const homeless = object('v1', 'ConfigMap', 'late/settings')
    await pollUntil(commit([homeless]), isPaused)
    const { startedAt } = operation()
    await cluster.create(manifest('Namespace', 'late'))

    const done = await run({ timeout: timeoutOf(15) })
    expect(done).toSucceed()
    expect(operation()).toMatchObject({ startedAt, phase: 'Succeeded' })
  })

  test('is not blamed while the operator that brings its kind is being installed', async () => {
    const crds = [{ name: 'gadgets.example.org', kind: 'Gadget', version: 'v1', scope: 'Namespaced' }]
    await cluster.olm.addPackage({ name: 'gadgets', crds })
    const rules = [{ apiGroups: ['example.org'], resources: ['gadgets'], verbs: ['create', 'patch'] }]
    const subjects = [{ kind: 'Group', name: `system:serviceaccounts:${WORK}` }]
    await cluster.create(manifest('ClusterRole', 'gadgets', { rules }))
    await cluster.create(
      manifest('ClusterRoleBinding', 'gadgets', { roleRef: { kind: 'ClusterRole', name: 'gadgets' }, subjects }),
    )
    const gadget = annotated(
      object('example.org/v1', 'Gadget', 'default/gadget'),
      'sync-options',
      'SkipDryRunOnMissingResource=true',
    )
    let isSlow = true
    cluster.kubelet.rules.push(({ metadata }) => isSlow && metadata.name.startsWith('installer') && { fault: 'slow' })
    commit([deployment('installer', 'quay.io/team/installer:1'), gadget])

    const running = start({ timeout: timeoutOf(40) })
    await running.waitForLog(/Gadget default\/gadget.* while Pod openshift-gitops\/installer/)
    // Two failed attempts would be final if nothing were being installed.
    const retryNow = { status: { operationState: { finishedAt: '2020-01-01T00:00:00Z' } } }
    await cluster.until(() => isPaused(operation()))
    await cluster.patch('Application', ROOT, retryNow)
    await cluster.until(() => isPaused(operation()) && operation().retryCount >= 2)
    for (const one of operator('gadgets')) await cluster.create(one)
    await cluster.until(() => cluster.resourceOf('Gadget'))
    isSlow = false

    expect(await running.done).toSucceed()
    expect(cluster.peek('Gadget', 'default/gadget')).toBeDefined()
  })

  test("keeps its sync while a hook of the user's runs", async () => {
    let isSlow = true
    cluster.kubelet.rules.push(({ metadata }) => isSlow && metadata.name.startsWith('migrate') && { fault: 'slow' })
    const hook = annotated(annotated(job('migrate'), 'hook', 'Sync'), 'hook-delete-policy', 'HookSucceeded')
    const bad = commit([hook, banner(3)])
    await pollUntil(bad, ({ syncResult }) => syncResult.resources?.some(({ name }) => name === 'migrate'))
    const { uid } = cluster.peek('Job', `${WORK}/migrate`).metadata
    commit([banner('after the hook')])

    const running = start({ timeout: timeoutOf(30) })
    await running.waitForLog(`its hook Job ${WORK}/migrate is still running`)
    expect(operation()).toMatchObject({ phase: 'Running', syncResult: { revision: bad } })
    isSlow = false
    expect(await running.done).toSucceed()
    expect(cluster.peek('Job', `${WORK}/migrate`)).toMatchObject({ metadata: { uid }, status: { succeeded: 1 } })
    expect(bannerText()).toBe('after the hook')
  })

  test('is no reason to fail once a git outage has ended', async () => {
    commit([banner('after the outage')])
    cluster.git.own.unreachableFor('argocd')
    await refresh(cluster)
    cluster.git.own.unreachableFor()
    expect(await run({ timeout: timeoutOf(15) })).toSucceed()

    commit([banner('during the outage')])
    cluster.git.own.unreachableFor('argocd')
    const running = start({ timeout: timeoutOf(60) })
    await running.waitForLog('Argo CD cannot read the repository')
    cluster.git.own.unreachableFor()
    expect(await running.done).toSucceed()
    expect(bannerText()).toBe('during the outage')
  })
})

describe('sync waves that wait for good', () => {
  const cluster = useCluster(REAL_PAUSES)
  const { start, run, commit, pollUntil, operation, bannerText } = syncsOf(cluster)
  const releasedTree = readFileSync(`${RELEASED}/v1.0.0/argocd/overlay.yaml`, 'utf8')
  const commitOnReleasedTree = (objects, tree = releasedTree) =>
    cluster.git.own.commit({
      'gitops/overlays/public/kustomization.yaml': 'resources: [all.yaml]\n',
      'gitops/overlays/public/all.yaml': [tree, ...objects.map((one) => stringify(one))].join('\n---\n'),
    })

  beforeAll(async () => {
    commitOnReleasedTree([])
    expect(await run()).toSucceed()
  })

  test('of the first release are named, and the next commit frees the cluster', async () => {
    await pollUntil(commitOnReleasedTree([suspendedJob('later')]), waitsFor('later'))
    const stuck = await run({ timeout: timeoutOf(15) })
    expect(stuck).toFailWith('SYNC_BLOCKED')
    expect(stuck.result.problems[0].object).toBe(`Job ${WORK}/later`)
    expect(stuck.writes).toEqual([])

    commit([suspendedJob('later'), banner('free')])
    const freed = await run({ timeout: timeoutOf(20) })
    expect(freed).toSucceed()
    expect(freed.notices).toContainEqual(expect.stringContaining(`Job ${WORK}/later`))
    expect(bannerText()).toBe('free')
    expect(cluster.peek('Job', HOOK)).toBeUndefined()

    await pollUntil(commit([suspendedJob('later'), suspendedJob('much-later')]), hasSucceeded)
  })

  test('are not ended while they only wait for a rollout, and are once its image cannot be pulled', async () => {
    let fault = 'slow'
    cluster.kubelet.rules.push(({ spec }) => spec.containers[0].image.endsWith('web:1') && { fault })
    const older = commit([inWave(-1, deployment('web', 'quay.io/team/web:1')), banner('one')])
    await pollUntil(older, waitsFor('web'))
    commit([inWave(-1, deployment('web', 'quay.io/team/web:2')), banner('two')])

    const running = start({ timeout: timeoutOf(30) })
    await running.waitForLog(`a sync of commit ${older.slice(0, 7)} has yet to end`)
    expect(operation()).toMatchObject({ phase: 'Running', syncResult: { revision: older } })
    fault = 'image-pull'
    expect(await running.done).toSucceed()
    expect(bannerText()).toBe('two')
  })

  test('name a claim that no pod uses yet, with a command that ends the sync', async () => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
    commit([inWave(-1, object('v1', 'PersistentVolumeClaim', 'default/data', { spec }))])
    const problem = problemOf(await run({ timeout: timeoutOf(12) }), 'SYNC_BLOCKED')
    expect(problem).toMatchObject({ object: 'PersistentVolumeClaim default/data' })

    await follow(cluster, problem)
    await cluster.until(() => operation().phase === 'Failed')
    expect(operation().message).toMatch(/^Operation terminated/)
  })

  test("give way to the next commit also where they wait for a held upgrade of Argo CD's own operator", async () => {
    const holdUpgrade = (tree) =>
      tree.replace(
        /channel: gitops-1.19\n(\s+)installPlanApproval: Automatic/,
        'channel: gitops-1.20\n$1installPlanApproval: Manual',
      )
    const older = commitOnReleasedTree([], holdUpgrade(releasedTree))
    await pollUntil(older, waitsFor('openshift-gitops-operator'))
    await cluster.until(() => cluster.peek('Subscription', GITOPS).status.state === 'UpgradePending')
    commitOnReleasedTree([banner('past the upgrade')], holdUpgrade(releasedTree))
    await refresh(cluster)

    const { log } = await run({ timeout: timeoutOf(20) })
    expect(log).toContain(`the sync of commit ${older.slice(0, 7)} is ended`)
    expect(await cluster.until(() => bannerText() === 'past the upgrade', 20_000)).toBe(true)
  })
})

function deployment(name, image) {
  const labels = { app: name }
  const spec = { replicas: 1, selector: { matchLabels: labels }, template: podTemplate(name, image, { labels }) }
  return object('apps/v1', 'Deployment', `${WORK}/${name}`, { spec })
}
