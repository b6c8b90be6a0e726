import { beforeAll, describe, expect, test } from '@jest/globals'
import { ROOT, TAKES_KUSTOMIZE } from '../e2e/baseline.ts'
import { phasesOf } from '../e2e/operator-story.ts'
import { idOf } from '../sandbox/api/mirror.ts'
import { manifest, now } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'
import { useCluster } from '../sandbox/jest.ts'
import { releasedRightsInputs } from '../sandbox/released-rights.ts'
import {
  application,
  applicationSet,
  deployment,
  NAMESPACE,
  note,
  object,
  operator,
  statesOf,
  treeOf,
} from './argocd-cluster.ts'

const IGNORED = { annotations: { 'aro-gitops-bootstrap/ignore-health': 'true' } }
const named = (name) => `Application ${NAMESPACE}/${name}`

describe('a root with children, grandchildren and generated Applications', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders, textOf } = treeOf(cluster, TAKES_KUSTOMIZE)
  const ROOT_OBJECTS = [application('platform'), applicationSet('teams')]
  let first

  beforeAll(async () => {
    await cluster.olm.addPackage({ name: 'tracing' })
    commitFolders({
      'apps/platform': [application('logging'), application('monitoring', { source: { targetRevision: 'HEAD' } })],
      'apps/logging': [note('logging'), ...operator('tracing')],
      'apps/monitoring': [note('monitoring')],
      'teams/blue': [note('blue')],
    })
    commitRoot(ROOT_OBJECTS)
    first = await run()
  })

  test('is proved whole by the first run, with the operators of its children', () => {
    expect(first).toSucceed()
    expect(['logging', 'monitoring', 'blue'].map(textOf)).toEqual(['one', 'one', 'one'])
    expect(phasesOf(first).tracing).toBe('Succeeded')
    expect(first.result.tree).toContainEqual({
      object: named('logging'),
      parent: named('platform'),
      state: 'ready',
      sync: 'Synced',
      health: 'Healthy',
      revision: cluster.git.own.head(),
    })
    expect(Object.keys(statesOf(first))).toEqual([
      'cluster-config',
      'platform',
      'teams',
      'logging',
      'monitoring',
      'blue',
    ])
  })

  test('gets no write from a second run, from plan or from verify', async () => {
    for (const mode of ['apply', 'plan', 'verify']) {
      const again = await run({ mode })
      expect(again).toSucceed()
      expect([again.writes, again.warnings, again.outputs.changed]).toEqual([[], [], 'false'])
      expect(statesOf(again)).toEqual(statesOf(first))
    }
  })

  test('has a commit that changes only its children applied when the run ends', async () => {
    commitFolders({
      'apps/logging': [note('logging', 'two'), ...operator('tracing')],
      'apps/monitoring': [note('monitoring', 'two')],
      'teams/green': [note('green', 'two')],
    })
    expect(await run({ timeout: timeoutOf(15) })).toSucceed()
    expect(['logging', 'monitoring', 'green'].map(textOf)).toEqual(['two', 'two', 'two'])
  })

  test("fails on a child's operator that crashes, unless that child is ignored", async () => {
    cluster.olm.fail('tracing', 'crash-loop')
    await cluster.until(() =>
      cluster
        .peekAll('ClusterServiceVersion', 'tracing')
        .some(({ spec, status }) => spec.version === '1.0.0' && status.phase !== 'Succeeded'),
    )
    const crashed = await run({ mode: 'verify', timeout: '8s' })
    expect(crashed).toFailWith('POD_CRASH_LOOP')
    expect(crashed.result.problems).toHaveLength(1)

    const ignored = await run({ mode: 'verify', 'ignore-health': 'plat*' })
    expect(ignored).toSucceed()
    expect(ignored.warnings).toContainEqual(expect.stringContaining('tracing'))
    cluster.olm.heal('tracing')
    expect(await run()).toSucceed()
  })

  test('names a grandchild whose path is missing, and not its parents, in every mode', async () => {
    commitFolders({ 'apps/monitoring': null })
    const applied = await run()
    for (const done of [applied, await run({ mode: 'verify' })]) {
      expect(done).toFailWith('SYNC_PATH_INVALID')
      expect(done.result.problems).toEqual([
        {
          code: 'SYNC_PATH_INVALID',
          object: named('monitoring'),
          cause: expect.stringMatching(
            /apps\/monitoring: app path does not exist.*cluster-config > platform > monitoring/s,
          ),
          fix: expect.stringContaining('Correct the path of its source'),
        },
      ])
      expect(statesOf(done)).toMatchObject({ platform: 'ready', monitoring: 'failing' })
    }
    // A plan tells of it also when the root has a commit to catch up with.
    commitFolders({ 'apps/unused': [note('unused')] })
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.warnings).toEqual([expect.stringContaining(named('monitoring'))])
  })

  test.each(['monitoring', 'openshift-gitops/mon*', 'other\nplatform'])(
    'only warns of it with ignore-health: %j',
    async (names) => {
      const done = await run({ 'ignore-health': names })
      expect(done).toSucceed()
      expect(done.warnings).toEqual([expect.stringMatching(/monitoring is not ready.*app path does not exist/s)])
      expect(statesOf(done).monitoring).toBe('ignored')
    },
  )

  test('names it, and an operator at zero replicas, with only the rights that release 1.0 asked for', async () => {
    const inputs = await releasedRightsInputs(cluster, 'argocd')
    const [operatorId] = cluster.peekAll('Deployment', 'tracing').map(idOf)
    const scale = (replicas) => cluster.patch('Deployment', operatorId, { spec: { replicas } })
    await scale(0)
    const done = await run({ ...inputs, timeout: timeoutOf(12) })
    await scale(1)
    expect(done.result.problems.map(({ code, object }) => `${code} ${object}`).sort()).toEqual([
      `OPERATOR_FAILED Deployment ${operatorId}`,
      `SYNC_PATH_INVALID ${named('monitoring')}`,
    ])
    expect(done.notices).toContainEqual(expect.stringMatching(/may not read.*ApplicationSet openshift-gitops\/teams/))
  })

  test('only warns of it once git has given it the annotation, and passes the commit that mends it', async () => {
    commitFolders({ 'apps/platform': [application('logging'), application('monitoring', { metadata: IGNORED })] })
    const ignored = await run()
    expect(ignored).toSucceed()
    expect(statesOf(ignored).monitoring).toBe('ignored')

    const moved = application('monitoring', { source: { path: 'apps/moved' } })
    commitFolders({ 'apps/platform': [application('logging'), moved], 'apps/moved': [note('monitoring', 'three')] })
    expect(await run()).toSucceed()
    expect(textOf('monitoring')).toBe('three')
  })

  test('names a generated Application whose kind Argo CD may not write', async () => {
    commitFolders({ 'teams/red': [object('v1', 'ServiceAccount', 'default/robot')] })
    const done = await run({ timeout: timeoutOf(12) })
    expect(done).toFailWith('SYNC_FORBIDDEN')
    expect(done.result.problems).toEqual([
      expect.objectContaining({
        object: 'ServiceAccount default/robot',
        cause: expect.stringContaining('teams > red'),
      }),
    ])
  })

  test('names an ApplicationSet whose generator fails, and not the root that it makes Degraded', async () => {
    commitRoot([application('platform'), applicationSet('teams', { revision: 'no-such-branch' })])
    const done = await run({ timeout: timeoutOf(12) })
    expect(done.result.problems).toEqual([
      expect.objectContaining({
        code: 'SYNC_FAILED',
        object: `ApplicationSet ${NAMESPACE}/teams`,
        cause: expect.stringContaining('no-such-branch'),
      }),
    ])
  })

  test('passes the commit that mends both, and a child whose project another child brings', async () => {
    const anywhere = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] }
    const project = object('argoproj.io/v1alpha1', 'AppProject', `${NAMESPACE}/shop`, { spec: anywhere })
    commitFolders({ 'teams/red': [note('red')], 'apps/projects': [project], 'apps/shop': [note('shop')] })
    commitRoot([...ROOT_OBJECTS, application('projects'), application('shop', { project: 'shop' })])
    expect(await run()).toSucceed()
    expect(['red', 'shop'].map(textOf)).toEqual(['one', 'one'])
  })
})

describe('what the user chose for a child', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders, textOf } = treeOf(cluster, TAKES_KUSTOMIZE)

  beforeAll(async () => expect(await run()).toSucceed())

  test('is a notice: no automated sync, and a suspended Job, CronJob or rollout', async () => {
    const template = podTemplate('work', 'quay.io/team/work:1', { labels: { app: 'later' }, restartPolicy: 'Never' })
    commitFolders({
      'apps/by-hand': [note('by-hand'), application('unborn')],
      'apps/batch': [
        object('batch/v1', 'Job', `${NAMESPACE}/later`, { spec: { suspend: true, template } }),
        object('batch/v1', 'CronJob', `${NAMESPACE}/nightly`, {
          spec: { suspend: true, schedule: '0 0 * * *', jobTemplate: { spec: { template } } },
        }),
        deployment('web', 'quay.io/team/web:1', { paused: true }),
      ],
    })
    commitRoot([application('by-hand', { syncPolicy: undefined }), application('batch')])
    const done = await run({ timeout: timeoutOf(15) })
    expect(done).toSucceed()
    expect(textOf('by-hand')).toBeUndefined()
    expect(done.notices).toContainEqual(expect.stringMatching(/by-hand: automated sync is off/))
    const suspended = done.notices.find((notice) => notice.includes('batch: suspended'))
    expect(suspended.match(/\w+ openshift-gitops\/(later|nightly|web)/g).sort()).toEqual([
      `CronJob ${NAMESPACE}/nightly`,
      `Deployment ${NAMESPACE}/web`,
      `Job ${NAMESPACE}/later`,
    ])
  })

  test('is safe where it makes a cycle', async () => {
    const root = await cluster.get('Application', ROOT)
    const rootAgain = object(root.apiVersion, root.kind, ROOT, { spec: root.spec })
    const loop = application('loop', { syncPolicy: undefined })
    commitFolders({ 'apps/loop': [loop, rootAgain] })
    commitRoot([loop])
    const done = await run({ timeout: timeoutOf(15) })
    expect(done).toSucceed()
    expect(statesOf(done)).toEqual({ 'cluster-config': 'ready', loop: 'ready' })
  })

  test('is judged by its status alone where it is for another cluster, in any namespace', async () => {
    const labels = { 'argocd.argoproj.io/managed-by': NAMESPACE }
    await cluster.create(manifest('Namespace', 'hub', { metadata: { labels } }))
    await cluster.until(() => cluster.peekAll('RoleBinding', 'hub').length > 0)
    const edge = application('edge', {
      metadata: { namespace: 'hub' },
      destination: { name: 'edge' },
      source: { targetRevision: 'v1' },
    })
    const resources = [
      {
        group: 'operators.coreos.com',
        version: 'v1alpha1',
        kind: 'Subscription',
        namespace: 'far',
        name: 'far',
        status: 'Synced',
      },
      {
        group: 'argoproj.io',
        version: 'v1alpha1',
        kind: 'Application',
        namespace: NAMESPACE,
        name: 'far',
        status: 'Synced',
      },
    ]
    // No Argo CD of this cluster watches that namespace, so the status stays as it is written here.
    const statusOf = (health) => ({
      sync: {
        status: 'Synced',
        revision: 'a'.repeat(40),
        comparedTo: { source: edge.spec.source, destination: edge.spec.destination },
      },
      health: { status: health },
      reconciledAt: now(),
      resources,
    })
    await cluster.create({ ...edge, status: statusOf('Healthy') })
    commitRoot([edge])
    const healthy = await run({ timeout: timeoutOf(15) })
    expect(healthy).toSucceed()
    expect(statesOf(healthy)).toEqual({ 'cluster-config': 'ready', edge: 'ready' })

    await cluster.patchStatus('Application', 'hub/edge', statusOf('Degraded'))
    const degraded = await run({ mode: 'verify', timeout: '6s' })
    expect(degraded.result.problems).toEqual([
      expect.objectContaining({ code: 'SYNC_UNHEALTHY', object: 'Application hub/edge' }),
    ])
  })

  test("reaches the cluster where it is an annotation of the user's ServiceAccount", async () => {
    const key = 'azure.workload.identity/client-id'
    for (const value of ['first', 'second']) {
      commitRoot([object('v1', 'ServiceAccount', `${NAMESPACE}/team`, { metadata: { annotations: { [key]: value } } })])
      expect(await run({ timeout: timeoutOf(15) })).toSucceed()
      expect(cluster.peek('ServiceAccount', `${NAMESPACE}/team`).metadata.annotations[key]).toBe(value)
    }
  })
})

describe('a sync into a namespace that is being deleted', () => {
  // The next attempt is an hour away, so a problem can only come from the first.
  const cluster = useCluster({ externalAuth: 'none', delays: { retry: 3_600_000 } })
  const syncPolicy = { automated: {}, retry: { limit: 5, backoff: { duration: '1h', maxDuration: '1h' } } }
  const { run, commitRoot, commitFolders } = treeOf(cluster, TAKES_KUSTOMIZE)
  const settings = object('v1', 'ConfigMap', 'leaving/settings')
  const terminating = { code: 'NAMESPACE_TERMINATING', object: 'Namespace leaving' }
  const GRACE_PERIOD = /Namespace leaving.*a failure if it lasts/

  async function terminate() {
    await cluster.create(manifest('Namespace', 'leaving', { metadata: { finalizers: ['example.com/slow'] } }))
    await cluster.remove('Namespace', 'leaving')
  }

  beforeAll(async () => expect(await run()).toSucceed())

  test("names the namespace at once where the sync is a child's, before a right that it lacks too", async () => {
    await terminate()
    commitFolders({ 'apps/late': [settings, object('v1', 'ServiceAccount', 'default/robot')] })
    commitRoot([application('late', { syncPolicy })])
    const done = await run({ timeout: timeoutOf(20) })
    expect(done.result.problems).toMatchObject([{ ...terminating, cause: expect.stringContaining('config > late') }])
    expect(done.log).not.toMatch(GRACE_PERIOD)
  })

  test('says that the child has yet to be synced again once the namespace is gone', async () => {
    await cluster.patch('Namespace', 'leaving', { metadata: { finalizers: null } })
    await cluster.until(() => !cluster.peek('Namespace', 'leaving'))
    const done = await run({ timeout: timeoutOf(8) })
    expect(done.result.problems).toMatchObject([
      { code: 'SYNC_FAILED', object: named('late'), cause: expect.stringContaining('has not been tried since') },
    ])
  })

  test("names the namespace at once where the sync is the root's", async () => {
    await terminate()
    commitRoot([settings])
    const done = await run({ timeout: timeoutOf(20) })
    expect(done.result.problems).toMatchObject([terminating])
    expect(done.log).not.toMatch(GRACE_PERIOD)
  })
})
