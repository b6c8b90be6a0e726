// What can hold up one child of Argo CD's tree, and how the run names it.
import { beforeAll, describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { TAKES_KUSTOMIZE } from '../e2e/baseline.ts'
import { follow } from '../e2e/operator-story.ts'
import { condition, manifest, now, ownedBy } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { useCluster } from '../sandbox/jest.ts'
import { application, applicationSet, deployment, NAMESPACE, note, object, statesOf, treeOf } from './argocd-cluster.ts'

const blamed = ({ result }) => result.problems.map(({ code, object }) => `${code} ${object}`)
const annotated = (target, name, value) => ({
  ...target,
  metadata: { ...target.metadata, annotations: { [`argocd.argoproj.io/${name}`]: value } },
})

describe('a child that is held up', () => {
  const cluster = useCluster({ externalAuth: 'none', delays: { retry: 2_000 } })
  const { run, commitRoot, commitFolders, textOf } = treeOf(cluster, TAKES_KUSTOMIZE)
  const operationOf = (name) => cluster.peek('Application', `${NAMESPACE}/${name}`).status.operationState

  beforeAll(async () => expect(await run()).toSucceed())

  test('by a workload that begins to crash after its rollout has its pod named, also by a plan', async () => {
    commitFolders({ 'apps/shop': [deployment('shop', 'quay.io/team/shop:1')] })
    commitRoot([application('shop')])
    expect(await run()).toSucceed()

    let isCrashing = true
    cluster.kubelet.rules.push(
      ({ metadata }) => isCrashing && metadata.labels?.app === 'shop' && { fault: 'crash-loop' },
    )
    cluster.loop.wake()
    await cluster.until(() => cluster.peek('Application', `${NAMESPACE}/shop`).status.health.status === 'Progressing')
    const [plan, done] = [await run({ mode: 'plan' }), await run({ timeout: timeoutOf(6) })]
    isCrashing = false
    expect(plan.warnings).toEqual([expect.stringMatching(/Pod openshift-gitops\/shop-.*keeps exiting/)])
    expect(blamed(done)).toEqual([expect.stringMatching(/^POD_CRASH_LOOP Pod openshift-gitops\/shop-/)])
    expect(await run()).toSucceed()
  })

  test('by a pruning that needs confirmation is named', async () => {
    commitFolders({ 'apps/careful': [note('kept'), annotated(note('precious'), 'sync-options', 'Prune=confirm')] })
    commitRoot([application('careful')])
    expect(await run()).toSucceed()

    commitFolders({ 'apps/careful': [note('kept')] })
    const done = await run({ timeout: timeoutOf(20) })
    expect(blamed(done)).toEqual([`SYNC_BLOCKED Application ${NAMESPACE}/careful`])
    expect(done.errors.join()).toContain('Confirm the pruning')
    await cluster.patch('Application', `${NAMESPACE}/careful`, annotated({}, 'deletion-approved', now()))
    await cluster.until(() => !textOf('precious'))
    expect(await run()).toSucceed()
  })

  test('by patches on a folder without a kustomization is told so', async () => {
    const patches = [{ patch: stringify(note('plain', 'patched')) }]
    commitFolders({ 'apps/plain': [note('plain')] })
    commitRoot([application('plain', { source: { kustomize: { patches } } })])
    const done = await run()
    expect(blamed(done)).toEqual([`SYNC_PATH_INVALID Application ${NAMESPACE}/plain`])
    expect(done.errors.join()).toContain('the path has no kustomization')
  })

  test('by skip-reconcile is a notice', async () => {
    commitFolders({ 'apps/skipped': [note('skipped')] })
    commitRoot([annotated(application('skipped'), 'skip-reconcile', 'true')])
    const done = await run({ timeout: timeoutOf(15) })
    expect(done).toSucceed()
    expect(done.notices).toContainEqual(expect.stringMatching(/skipped: reconciliation is switched off/))
    expect(textOf('skipped')).toBeUndefined()
  })

  test('by a policy of the API server is not told to grant a right', async () => {
    const policy = (kind, spec) => object('admissionregistration.k8s.io/v1', kind, 'no-banners', { spec })
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }]
    const validations = [{ expression: "object.metadata.name != 'banner'", reason: 'Forbidden' }]
    await cluster.create(policy('ValidatingAdmissionPolicy', { matchConstraints: { resourceRules }, validations }))
    await cluster.create(
      policy('ValidatingAdmissionPolicyBinding', { policyName: 'no-banners', validationActions: ['Deny'] }),
    )
    const tryIt = () => cluster.kubectl('create configmap banner -n default --dry-run=server'.split(' '))
    while (await tryIt().catch(() => false));

    commitFolders({ 'apps/banner': [note('banner')] })
    commitRoot([application('banner', { syncPolicy: { automated: {}, retry: { limit: 1 } } })])
    const done = await run({ timeout: timeoutOf(12) })
    expect(blamed(done)).toEqual(['SYNC_FAILED ConfigMap default/banner'])
    expect(done.errors.join()).toContain('is forbidden')
  })

  test("in endless retries is named with a command that ends them, and excuses no failure of the root's", async () => {
    const retry = { limit: -1, backoff: { duration: '2s', factor: 1 } }
    const stubborn = application('stubborn', { syncPolicy: { automated: { selfHeal: true }, retry } })
    commitFolders({ 'apps/stubborn': [note('stubborn', 1)] })
    commitRoot([stubborn])
    expect(await run({ 'ignore-health': 'stubborn' })).toSucceed()
    await cluster.until(() => operationOf('stubborn')?.retryCount)

    commitRoot([stubborn, object('example.com/v1', 'Widget', 'default/widget')])
    const unknownKind = await run({ 'ignore-health': 'stubborn', timeout: timeoutOf(12) })
    expect(blamed(unknownKind)).toEqual(['SYNC_FAILED Widget default/widget'])

    commitFolders({ 'apps/stubborn': [note('stubborn', 'mended')] })
    commitRoot([stubborn])
    const blocked = await run({ timeout: timeoutOf(20) })
    expect(blamed(blocked)).toEqual([`SYNC_BLOCKED Application ${NAMESPACE}/stubborn`])
    await follow(cluster, blocked.result.problems[0])
    expect(await run()).toSucceed()
    expect(textOf('stubborn')).toBe('mended')
  })
})

// No Argo CD of this cluster watches the namespace `hub`, so each status stays as it is written here.
describe('a child that another Argo CD syncs', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot } = treeOf(cluster, TAKES_KUSTOMIZE)
  const inHub = { metadata: { namespace: 'hub' }, destination: { name: 'edge' }, source: { targetRevision: 'v1' } }
  const web = { group: 'apps', version: 'v1', kind: 'Deployment', namespace: 'far', name: 'web' }
  const statusOf = ({ spec: { source, destination } }, sync, health) => ({
    sync: { status: sync, revision: 'a'.repeat(40), comparedTo: { source, destination } },
    health: { status: health },
    reconciledAt: now(),
    resources: [{ ...web, status: sync, health: { status: health } }],
  })

  beforeAll(async () => {
    expect(await run()).toSucceed()
    const labels = { 'argocd.argoproj.io/managed-by': NAMESPACE }
    await cluster.create(manifest('Namespace', 'hub', { metadata: { labels } }))
    await cluster.until(() => cluster.peekAll('RoleBinding', 'hub').length > 0)
  })

  test('is not blamed because this cluster lacks the object that its wave waits for', async () => {
    const edge = application('edge', inHub)
    await cluster.create({ ...edge, status: statusOf(edge, 'Synced', 'Healthy') })
    commitRoot([edge])
    expect(await run()).toSucceed()

    const syncResult = { revision: 'a'.repeat(40), resources: [{ ...web, hookPhase: 'Running' }] }
    const operationState = { phase: 'Running', operation: {}, startedAt: now(), message: 'waiting for web', syncResult }
    await cluster.patchStatus('Application', 'hub/edge', { ...statusOf(edge, 'Synced', 'Progressing'), operationState })
    const verified = await run({ mode: 'verify', timeout: '6s' })
    expect(verified).toFailWith('TIMEOUT')
    expect(verified.errors.join()).toContain('syncing: waiting for web')
  })

  test('is awaited in its step of a progressive sync, and is a notice if no step selects it', async () => {
    const { spec, ...rest } = applicationSet('rollout')
    const set = {
      ...rest,
      metadata: { name: 'rollout', namespace: 'hub' },
      spec: { ...spec, strategy: { type: 'RollingSync' } },
    }
    const inStep = (step) => ({
      conditions: [
        condition('ResourcesUpToDate', true, 'ApplicationSetUpToDate', 'All applications have been generated'),
      ],
      applicationStatus: [{ application: 'canary', step, status: 'Waiting', message: '', targetRevisions: [] }],
    })
    const live = await cluster.create(set)
    await cluster.patchStatus('ApplicationSet', 'hub/rollout', inStep('1'))
    const canary = application('canary', { ...inHub, metadata: { namespace: 'hub', ...ownedBy(live) }, syncPolicy: {} })
    await cluster.create({ ...canary, status: statusOf(canary, 'OutOfSync', 'Healthy') })
    commitRoot([set])
    // The run asks the set to refresh, which its controller would answer.
    cluster.control('the other Argo CD', ['ApplicationSet'], async () => {
      const annotations = { 'argocd.argoproj.io/application-set-refresh': null }
      if (Object.keys(annotations)[0] in (cluster.peek('ApplicationSet', 'hub/rollout').metadata.annotations ?? {}))
        await cluster.patch('ApplicationSet', 'hub/rollout', { metadata: { annotations } })
    })
    const waited = await run({ timeout: timeoutOf(8) })
    expect(waited).toFailWith('TIMEOUT')
    expect(waited.errors.join()).toContain('its step of the progressive sync has not come')

    await cluster.patchStatus('ApplicationSet', 'hub/rollout', inStep('-1'))
    const done = await run({ timeout: timeoutOf(15) })
    expect(done).toSucceed()
    expect(statesOf(done)).toMatchObject({ canary: 'ready' })
    expect(done.notices).toContainEqual(expect.stringMatching(/canary: automated sync is off/))
  })
})
