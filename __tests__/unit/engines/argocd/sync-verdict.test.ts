import { expect, test } from '@jest/globals'
import { rootOf } from '../../../../src/engines/argocd/application.ts'
import { hasFailed } from '../../../../src/engines/argocd/status.ts'
import { syncVerdict } from '../../../../src/engines/argocd/sync-verdict.ts'
import { merged } from '../../../../src/kube/comparison.ts'

const [COMMIT, OLDER] = ['a', 'b'].map((digit) => digit.repeat(40))
const source = { repoURL: 'https://example.com/config.git', targetRevision: 'main', path: 'overlays/public' }
const goal = { source: { repo: source.repoURL, revision: 'main', path: source.path }, commit: COMMIT }
const synced = { kind: 'ConfigMap', namespace: 'a', name: 'b', status: 'Synced' }
const HEALTHY = {
  kind: 'Application',
  metadata: { name: 'cluster-config', namespace: 'openshift-gitops' },
  spec: { source, syncPolicy: { automated: { selfHeal: true } } },
  status: {
    sync: { status: 'Synced', revision: COMMIT, comparedTo: { source } },
    health: { status: 'Healthy' },
    resources: [synced],
    operationState: { phase: 'Succeeded', syncResult: { revision: COMMIT, source } },
  },
}
const withStatus = (status) => merged(HEALTHY, { status })
const comparisonError = (message) => withStatus({ conditions: [{ type: 'ComparisonError', message }] })
const failedWith = (resource) =>
  withStatus({ operationState: { phase: 'Failed', syncResult: { resources: [{ ...synced, ...resource }] } } })
const outOfSync = (resource) =>
  withStatus({ sync: { status: 'OutOfSync' }, resources: [synced, { ...synced, status: 'OutOfSync', ...resource }] })
const refreshing = (application) =>
  merged(application, { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'hard' } } })

test.each([
  ['synced and healthy', HEALTHY, 'ready'],
  ['synced with no operation ever', withStatus({ operationState: null }), 'ready'],
  [
    'a failed sync of an older commit',
    withStatus({ operationState: { phase: 'Failed', syncResult: { revision: OLDER } } }),
    'ready',
  ],
  ['only pruning left', outOfSync({ requiresPruning: true }), 'ready'],
  ['only something suspended', withStatus({ health: { status: 'Suspended' } }), 'ready'],
  ['no status', merged(HEALTHY, { status: null }), 'waiting'],
  ['an older commit', withStatus({ sync: { revision: OLDER } }), 'waiting'],
  ['an older path', withStatus({ sync: { comparedTo: { source: { path: 'overlays/private' } } } }), 'waiting'],
  [
    "an older source's error",
    merged(comparisonError('app path does not exist'), { status: { sync: { comparedTo: { source: { path: 'x' } } } } }),
    'waiting',
  ],
  ['a queued operation', { ...HEALTHY, operation: { sync: {} } }, 'waiting'],
  ['a running hook', withStatus({ operationState: { phase: 'Running' } }), 'waiting'],
  ['a refresh on its way', refreshing(HEALTHY), 'waiting'],
  ['progressing', withStatus({ health: { status: 'Progressing' } }), 'waiting'],
  ['degraded', withStatus({ health: { status: 'Degraded' } }), 'suspect SYNC_UNHEALTHY'],
  ['healthy but out of sync', outOfSync({}), 'suspect SYNC_FAILED'],
  [
    'an invalid spec',
    withStatus({ conditions: [{ type: 'InvalidSpecError', message: 'no project' }] }),
    'suspect SYNC_FAILED',
  ],
  ['a bad path', comparisonError('overlays/public: app path does not exist'), 'failed SYNC_PATH_INVALID'],
  [
    'a bad path that is being read again',
    refreshing(comparisonError('app path does not exist')),
    'suspect SYNC_PATH_INVALID',
  ],
  ['a broken kustomization', comparisonError('`kustomize build x` failed exit status 1'), 'suspect SYNC_PATH_INVALID'],
  [
    'a dead webhook',
    comparisonError('Failed to load live state: x509: certificate has expired'),
    'suspect SYNC_FAILED',
  ],
  ['a refused clone', comparisonError('failed to list refs: authentication required'), 'suspect SYNC_CLONE_FAILED'],
  ['a failed hook', failedWith({ kind: 'Job', hookType: 'Sync', hookPhase: 'Failed' }), 'failed SYNC_HOOK_FAILED'],
  [
    'a forbidden kind',
    failedWith({ status: 'SyncFailed', message: 'secrets is forbidden: User "controller" cannot create resource' }),
    'failed SYNC_FORBIDDEN',
  ],
  ['a rejected object', failedWith({ status: 'SyncFailed', message: 'is invalid' }), 'failed SYNC_FAILED'],
])('%s', (_, application, expected) => {
  const { state, problem } = syncVerdict(application, goal)
  expect([state, problem?.code].join(' ').trim()).toBe(expected)
})

test('without a known commit, any commit of this source will do', () => {
  expect(syncVerdict(withStatus({ sync: { revision: OLDER } }), { source: goal.source }).state).toBe('ready')
})

test('a failed sync is not started again while another is queued', () => {
  expect(hasFailed(failedWith({}), goal)).toBe(true)
  expect(hasFailed({ ...failedWith({}), operation: {} }, goal)).toBe(false)
})

test.each([
  ['x509: certificate signed by unknown authority', 'gitops-repo-ca'],
  ['ssh: handshake failed: knownhosts: key is unknown', 'gitops-repo-known-hosts'],
  ['repository not found', 'gitops-repo-token'],
  ["unable to resolve 'next' to a commit SHA", 'gitops-revision'],
  ['dial tcp: i/o timeout', 'can reach the git host'],
])('the fix for "%s" names %s', (message, fix) => {
  expect(syncVerdict(comparisonError(message), goal).problem.fix).toContain(fix)
})

test('a refusal counts only in a sync of the wanted commit', () => {
  const refused = failedWith({ status: 'SyncFailed', message: 'configmaps is forbidden' })
  const retrying = (revision) =>
    merged(refused, { status: { operationState: { phase: 'Running', syncResult: { revision } } } })
  expect(syncVerdict(retrying(COMMIT), goal).state).toBe('suspect')
  expect(syncVerdict(retrying(OLDER), goal).state).toBe('waiting')
})

test('a resource that turns Degraded in its wave is named', () => {
  const verdict = syncVerdict(failedWith({ hookPhase: 'Failed', message: 'CatalogSourcesUnhealthy | True' }), goal)
  expect(verdict).toMatchObject({
    problem: { object: 'ConfigMap a/b', cause: expect.stringContaining('CatalogSourcesUnhealthy') },
  })
})

test('nothing has left git just because git cannot be read', () => {
  const root = rootOf(withStatus({ resources: [{ ...synced, status: 'Unknown', requiresPruning: true }] }))
  expect(root).toMatchObject({ inventory: [], leftovers: [] })
})

const paused = (state) =>
  withStatus({ operationState: { phase: 'Running', retryCount: 1, finishedAt: '2026-01-01T00:00:00Z', ...state } })

test('a retry is not blamed on a timeout', () => {
  const message = 'no project due to application controller sync timeout. Retrying attempt #1 at 1:00PM.'
  expect(syncVerdict(paused({ message }), goal).problem.cause).toBe('the sync failed: no project')
})

test('a retry that is under way is not told as a failure', () => {
  const retrying = paused({ finishedAt: null, message: 'waiting for completion of hook batch/Job/x' })
  expect(syncVerdict(retrying, goal)).toEqual({ state: 'waiting', reason: expect.stringMatching(/^syncing: waiting/) })
})

test.each([
  ['a refused object', paused({ syncResult: { resources: [{ ...synced, status: 'SyncFailed' }] } }), 30],
  ['a path that does not render', comparisonError('`kustomize build x` failed: yaml: line 3'), 30],
  ['a remote base with a wrong ref', comparisonError("`kustomize build x` failed: couldn't find remote ref v9"), 30],
  [
    'a remote base whose host is down',
    comparisonError("`kustomize build x` failed: unable to access 'https://x'"),
    180,
  ],
  ['an attempt while git was down', paused({ message: 'ComparisonError: failed to list refs: 503' }), 180],
  ['a last attempt while git was down', paused({ phase: 'Error', message: 'ComparisonError: i/o timeout' }), 180],
  ['something Degraded', paused({ syncResult: { resources: [{ ...synced, hookPhase: 'Failed' }] } }), 180],
])('the grace period for %s', (_, application, seconds) => {
  expect(syncVerdict(application, goal).graceMs).toBe(seconds * 1000)
})

const child = (application, spec = {}) => merged(application, { metadata: { name: 'shop' }, spec })
const byHand = (application) => child(application, { syncPolicy: null })
const unhealthy = (status) => withStatus({ health: { status }, resources: [{ ...synced, health: { status } }] })
const chart = { repoURL: 'https://charts.example.com', chart: 'shop', targetRevision: '1.2.3' }
const twoSources = (revision) => {
  const sources = [chart, source]
  const sync = { revision: null, revisions: ['1.2.3', revision], comparedTo: { source: { repoURL: '' }, sources } }
  return child(withStatus({ sync }), { source: null, sources })
}
const pruning = (operationState) =>
  child(merged(outOfSync({ requiresPruning: true }), { status: { operationState } }), {
    syncPolicy: { automated: { prune: true } },
  })
const otherBranch = { ...source, targetRevision: 'release' }

test.each([
  [
    'on another branch',
    child(withStatus({ sync: { revision: OLDER, comparedTo: { source: otherBranch } } }), { source: otherBranch }),
    'ready',
  ],
  ['with two sources', twoSources(COMMIT), 'ready'],
  ['whose second source lags', twoSources(OLDER), 'waiting'],
  ['whose Helm values have changed', child(HEALTHY, { source: { helm: { values: 'replicas: 2' } } }), 'waiting'],
  ['with an empty value that Argo CD drops', child(HEALTHY, { source: { directory: { recurse: false } } }), 'ready'],
  ['out of sync, and synced by hand', byHand(outOfSync({})), 'ready'],
  ['never synced by hand', byHand(unhealthy('Missing')), 'ready'],
  ['degraded, and synced by hand', byHand(unhealthy('Degraded')), 'suspect SYNC_UNHEALTHY'],
  ['of unknown health', child(unhealthy('Unknown')), 'suspect SYNC_UNHEALTHY'],
  [
    'drifted, without self-heal',
    child(outOfSync({}), { syncPolicy: { automated: { selfHeal: null } } }),
    'suspect SYNC_DISABLED',
  ],
  ['that has yet to prune', pruning({ syncResult: { revision: OLDER } }), 'suspect SYNC_FAILED'],
  ['whose sync has spared a leftover', pruning({}), 'ready'],
  [
    'whose dry run has failed',
    child(withStatus({ operationState: { phase: 'Failed', operation: { sync: { dryRun: true } } } })),
    'ready',
  ],
  ['with an error condition', child(withStatus({ conditions: [{ type: 'DeletionError' }] })), 'suspect SYNC_FAILED'],
  ['with a warning', child(withStatus({ conditions: [{ type: 'OrphanedResourceWarning' }] })), 'ready'],
  [
    'without a repo server',
    child(comparisonError('rpc error: code = Unavailable desc = refused')),
    'suspect CONTROLLER_DOWN',
  ],
  [
    'without a kustomization',
    child(comparisonError('kustomization file not found in the path')),
    'failed SYNC_PATH_INVALID',
  ],
])('a child %s', (_, application, expected) => {
  const { state, problem } = syncVerdict(application, goal)
  expect([state, problem?.code].join(' ').trim()).toBe(expected)
})

test('an excused resource does not hide another', () => {
  const resource = (name, status) => ({ ...synced, name, health: { status } })
  const application = withStatus({
    health: { status: 'Degraded' },
    resources: [resource('excused', 'Degraded'), resource('slow', 'Progressing')],
  })
  expect(syncVerdict(application, goal, ({ name }) => name === 'excused')).toEqual({
    state: 'waiting',
    reason: 'it is Progressing: ConfigMap a/slow',
  })
})
