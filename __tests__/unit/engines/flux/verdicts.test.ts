import { describe, expect, test } from '@jest/globals'
import { foreignFlux, foreignInstance, instanceVerdict } from '../../../../src/engines/flux/instance.ts'
import {
  acrossRetries,
  kustomizationVerdict,
  rootBarrier,
  sourceVerdict,
  syncState,
} from '../../../../src/engines/flux/sync-verdict.ts'
import { KINDS } from '../../../../src/kube/kinds.ts'

const [COMMIT, OLD] = ['a', 'b'].map((digit) => digit.repeat(40))
const REVISION = `main@sha1:${COMMIT}`
const READY = { type: 'Ready', status: 'True' }
const RETRYING = { type: 'Ready', status: 'Unknown', reason: 'Progressing' }
const CHECKING = {
  type: 'Healthy',
  status: 'Unknown',
  reason: 'Progressing',
  message: `Running health checks for revision ${REVISION} with a timeout of 5m0s`,
}
const FRESH = { isFresh: true, isInstalling: false }
const REQUESTED = { annotations: { 'reconcile.fluxcd.io/requestedAt': 'now' } }
const notReady = (reason, message) => ({ type: 'Ready', status: 'False', reason, message })

function object(conditions, { metadata = {}, spec = {}, ...status } = {}) {
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: 'cluster-config', namespace: 'flux-system', generation: 2, ...metadata },
    spec,
    status: {
      artifact: { revision: REVISION },
      lastAppliedRevision: REVISION,
      lastAttemptedRevision: REVISION,
      observedGeneration: 2,
      conditions: conditions.map((condition) => ({ observedGeneration: 2, ...condition })),
      ...status,
    },
  }
}

describe.each([
  ['source', (one) => sourceVerdict(one, COMMIT)],
  ['Kustomization', (one) => kustomizationVerdict(one, REVISION, FRESH)],
])('the %s', (_, judge) => {
  const oldRevision = `main@sha1:${OLD}`
  test.each([
    ['Ready', 'ready', object([READY])],
    ['Ready after a request', 'ready', object([READY], { metadata: REQUESTED, lastHandledReconcileAt: 'now' })],
    ['Ready before a request', 'waiting', object([READY], { metadata: REQUESTED })],
    ['Ready for an earlier spec', 'waiting', object([{ ...READY, observedGeneration: 1 }])],
    ['Ready beside the revision of an earlier spec', 'waiting', object([READY], { observedGeneration: 1 })],
    ['failed for an earlier spec', 'waiting', object([{ ...notReady('BuildFailed', 'x'), observedGeneration: 1 }])],
    [
      'Ready at another commit',
      'waiting',
      object([READY], { artifact: { revision: oldRevision }, lastAppliedRevision: oldRevision }),
    ],
    ['without a status', 'waiting', { metadata: { generation: 1 } }],
  ])('%s is %s', (_, state, one) => {
    expect(judge(one).state).toBe(state)
  })
})

test.each([
  ['x509: certificate signed by unknown authority', 'gitops-repo-ca', 15],
  ['ssh: handshake failed: knownhosts: key mismatch', 'gitops-repo-known-hosts', 15],
  ['authentication required', 'gitops-repo-token', 15],
  [`couldn't find remote ref "refs/heads/stable"`, 'refs/tags/<name>', 15],
  ['dial tcp: i/o timeout', 'reach the git host', 180],
])('a clone that fails with %s is named, even during its retry', (message, hint, seconds) => {
  const failure = { type: 'FetchFailed', status: 'True', reason: 'GitOperationFailed', message }
  const repository = { ...object([RETRYING, failure]), ...KINDS.gitRepository }
  expect(sourceVerdict(repository, COMMIT)).toMatchObject({
    graceMs: seconds * 1000,
    problem: { code: 'SYNC_CLONE_FAILED', cause: expect.stringContaining(message), fix: expect.stringContaining(hint) },
  })
})

test('a source stays ready in its routine', () => {
  expect(sourceVerdict(object([READY, { type: 'Reconciling', status: 'True' }]), COMMIT).state).toBe('ready')
})

test('an ExternalArtifact goes by the generation of its condition, and takes no requests', () => {
  const judge = (condition, metadata = {}) =>
    sourceVerdict({ ...object([condition], { metadata, observedGeneration: undefined }), ...KINDS.externalArtifact })
      .state
  expect(judge(READY)).toBe('ready')
  expect(judge(READY, REQUESTED)).toBe('ready')
  expect(judge({ ...READY, observedGeneration: 1 })).toBe('waiting')
})

test('a root or a source that is suspended or being deleted ends the wait', () => {
  const [fine, suspended] = [object([READY]), object([READY], { spec: { suspend: true } })]
  const deleted = object([READY], { metadata: { deletionTimestamp: 'now', finalizers: ['flux'] } })
  expect(rootBarrier(fine, fine)).toBeUndefined()
  expect(rootBarrier(suspended, fine).problem.fix).toContain('flux resume source git cluster-config')
  expect(rootBarrier(fine, suspended).problem.fix).toContain('flux resume kustomization cluster-config')
  expect(rootBarrier(deleted, suspended)).toMatchObject({ state: 'failed', problem: { code: 'SYNC_DISABLED' } })
})

test.each([
  ['GitOperationFailed', "unable to clone 'https://bot:hunter2@host/x': authentication required", 'Secret', 15],
  ['OCIArtifactPullFailed', 'failed to determine artifact digest: MANIFEST_UNKNOWN', 'in git', 15],
  ['InvalidChartReference', "no 'app' chart with version matching '9.x' found", 'in git', 15],
  ['Failed', 'failed to fetch Helm repository index: i/o timeout', 'reach that host', 180],
])("a child's source that fails with %s gets advice of its own", (reason, message, hint, seconds) => {
  const { graceMs, problem } = sourceVerdict(object([notReady(reason, message)], { metadata: { name: 'child' } }))
  expect(graceMs).toBe(seconds * 1000)
  expect(problem.fix).toContain(hint)
  expect(JSON.stringify(problem)).not.toMatch(/hunter2|gitops-repo/)
})

describe('a failed Kustomization', () => {
  const judge = (conditions, attempt = {}) =>
    kustomizationVerdict(object(conditions), REVISION, { ...FRESH, ...attempt })

  test.each([
    ['ArtifactFailed', 'kustomization path not found: stat /tmp/x', 'SYNC_PATH_INVALID', 'failed'],
    ['BuildFailed', "decryption failed for 'x': cannot get sops data key", 'SYNC_DECRYPTION_FAILED', 'failed'],
    ['BuildFailed', 'error decrypting sources: cannot get sops data key', 'SYNC_DECRYPTION_FAILED', 'failed'],
    ['BuildFailed', "cannot get sops decryption Secret 'x'", 'SYNC_DECRYPTION_FAILED', 'failed'],
    ['ReconciliationFailed', 'Secret/a/b is SOPS encrypted', 'SYNC_DECRYPTION_FAILED', 'failed'],
    ['ReconciliationFailed', 'Job/a/b dry-run failed (Invalid): "echo is forbidden"', 'SYNC_FAILED', 'failed'],
    [
      'ReconciliationFailed',
      'Pod/a/b dry-run failed: admission webhook "w" denied the request',
      'SYNC_FAILED',
      'failed',
    ],
    ['ReconciliationFailed', 'Widget/a dry-run failed: no matches for kind "Widget"', 'KIND_UNKNOWN', 'suspect'],
    ['ReconciliationFailed', 'Pod/a/b dry-run failed (Forbidden): pods "b" is forbidden', 'SYNC_FORBIDDEN', 'suspect'],
    ['ReconciliationFailed', 'failed calling webhook', 'SYNC_FAILED', 'suspect'],
    ['HealthCheckFailed', 'timeout waiting for: [Deployment/a/b]', 'SYNC_UNHEALTHY', 'suspect'],
  ])('%s: %s', (reason, message, code, state) => {
    const problem = { code, cause: expect.stringContaining(message.replace(' is SOPS', ': is SOPS')) }
    expect(judge([notReady(reason, message)])).toMatchObject({ state, problem })
    expect(judge([notReady(reason, message)], { isFresh: false }).graceMs).toBeGreaterThan(30_000)
  })

  test.each([
    ['Widget/a dry-run failed: no matches for kind "Widget"', 20],
    ['ConfigMap/a/b not found: namespaces "a" not found', 20],
    ['Store/a dry-run failed (InternalError): failed calling webhook "w": service "s" not found', 20],
    ['Store/a dry-run failed (InternalError): failed calling webhook "w": no endpoints available', 120],
  ])('%s is awaited while operators install, and then for %d s', (message, seconds) => {
    const failure = [notReady('ReconciliationFailed', message)]
    expect(judge(failure, { isInstalling: true }).state).toBe('waiting')
    expect(judge(failure).graceMs).toBe(seconds * 1000)
  })

  test('a namespace that is being deleted is no matter of rights', () => {
    const message =
      'Secret/old/a dry-run failed (Forbidden): secrets "a" is forbidden: unable to create new content in namespace old because it is being terminated'
    expect(judge([notReady('ReconciliationFailed', message)], { isInstalling: true })).toMatchObject({
      state: 'failed',
      problem: { code: 'NAMESPACE_TERMINATING', object: 'Namespace old' },
    })
  })

  test('an invalid object does not wait for operators', () => {
    const failure = [notReady('ReconciliationFailed', 'Service/a/b dry-run failed (Invalid): spec.ports: Required')]
    expect(judge(failure, { isInstalling: true }).state).toBe('failed')
  })

  test("a remote base outlasts its host's outage, but not a wrong ref", () => {
    const fetching = (answer) => [
      notReady('BuildFailed', `kustomize build failed: failed to run '/usr/bin/git fetch x': fatal: ${answer}`),
    ]
    expect(judge(fetching('The requested URL returned error: 503')).graceMs).toBe(180_000)
    expect(judge(fetching("couldn't find remote ref v9")).state).toBe('failed')
  })

  test.each([
    ['kustomize build failed: invalid literal source password hunter2', 'failed'],
    ['failed to decode Kubernetes apiVersion, kind and name from: {"password": "hunter2"}', 'failed'],
    ["kustomize build failed: failed to run '/usr/bin/git fetch https://hunter2@host/base'", 'suspect'],
  ])('a build failure does not quote a secret: %s', (message, state) => {
    const verdict = judge([notReady('BuildFailed', message)])
    expect(verdict).toMatchObject({ state, problem: { code: 'SYNC_PATH_INVALID' } })
    expect(verdict.problem.cause).not.toContain('hunter2')
  })

  test('one that has yet to see its source is only waiting', () => {
    expect(judge([notReady('ArtifactFailed', 'Source artifact not found, retrying in 30s')]).state).toBe('waiting')
  })

  test('a retry keeps the suspicion, until it gets past the step that failed', () => {
    const next = (earlier, conditions) => acrossRetries(earlier, judge(conditions), object(conditions)).state
    const refused = judge([notReady('ReconciliationFailed', 'failed calling webhook')])
    const unhealthy = judge([notReady('HealthCheckFailed', 'timeout')])
    expect(next(refused, [RETRYING])).toBe('suspect')
    expect(next(refused, [RETRYING, CHECKING])).toBe('waiting')
    expect(next(refused, [RETRYING, { ...CHECKING, message: `for revision main@sha1:${OLD}` }])).toBe('suspect')
    expect(next(unhealthy, [RETRYING, CHECKING])).toBe('suspect')
    expect(next(unhealthy, [READY])).toBe('ready')
  })
})

test.each([
  [[READY], [READY], COMMIT, 'Synced', 'Healthy', true],
  [[READY], [READY], undefined, 'Synced', 'Healthy', false],
  [[READY], [READY], OLD, 'OutOfSync', 'Unknown', false],
  [[READY], [RETRYING, CHECKING], COMMIT, 'Synced', 'Progressing', true],
  [[READY], [notReady('HealthCheckFailed', '')], COMMIT, 'Synced', 'Degraded', true],
  [[notReady('GitOperationFailed', '')], [READY], undefined, 'Unknown', 'Unknown', false],
])("the state in Argo CD's words, case %#", (source, root, commit, status, health, confirmed) => {
  expect(syncState(object(source), object(root), commit)).toEqual({ status, health, revision: COMMIT, confirmed })
})

describe('the instance', () => {
  const instanceIn = (namespace, metadata = {}) => ({
    kind: 'FluxInstance',
    metadata: { name: 'flux', namespace, ...metadata },
  })

  test('a version that the operator does not know is named soon', () => {
    const stalled = object([notReady('BuildFailed', 'no match found'), { type: 'Stalled', status: 'True' }])
    expect(instanceVerdict(stalled)).toMatchObject({ graceMs: 15_000, problem: { code: 'OPERATOR_FAILED' } })
    expect(instanceVerdict(object([{ ...READY, observedGeneration: 1 }])).state).toBe('waiting')
  })

  test('a Flux that was installed in another way is refused', () => {
    expect(foreignFlux([], true).cause).toContain('does not manage')
    expect(foreignFlux([instanceIn('gitops')], true).object).toBe('FluxInstance gitops/flux')
    expect(foreignFlux([], false)).toBeUndefined()
    expect(foreignFlux([instanceIn('flux-system')], true)).toBeUndefined()
  })

  test("the bundled overlays do not replace someone's own", () => {
    const madeBy = (manager) => [instanceIn('flux-system', { managedFields: [{ manager }] })]
    expect(foreignInstance(madeBy('helm')).code).toBe('ENGINE_CONFLICT')
    expect(foreignInstance(madeBy('aro-gitops-bootstrap'))).toBeUndefined()
  })
})
