import type { Problem } from '../../core/problem.ts'
import type { Verdict } from '../../core/verdict.ts'
import { namespaceTerminating } from '../../kube/namespaces.ts'
import { describe } from '../../kube/objects.ts'
import { FROM_RENDERER, safeMessage } from '../../manifests/engine-message.ts'
import { cloneErrors, diagnose, NOT_RENDERED, PATH_MISSING, type Diagnosis } from '../diagnosis.ts'
import { ARGOCD_NAMESPACE, isRoot, resourceRef, type Application, type OperationState } from './application.ts'
import { isForbidden, operationMessage, refusalIn, terminatingNamespaceIn } from './operation.ts'

export const SYNC_GRACE_MS = {
  /** A new CA or host key reaches the repository server through a mounted ConfigMap, which takes up to 90 s. */
  trust: 120_000,
  refusal: 30_000,
  /** Argo CD's own servers may still be starting, and a git host may be down for a moment. */
  network: 180_000,
  /** Long enough to have the path rendered a second time. */
  render: 30_000,
  /** An error may be older than its repair, or than the AppProject, until Argo CD has looked again. */
  stale: 60_000,
  /** The first retry comes after 20 s, and shows whether an attempt failed only in passing. */
  attempt: 30_000,
  /** Argo CD sees within moments that an object was resumed. */
  blocked: 5_000,
  /** A healthy operator upgrade shows as Degraded for a while. */
  degraded: 180_000,
  /** Self-heal backs off for up to five minutes. */
  drifting: 360_000,
  /** The pause between the attempts of a sync grows to three minutes by default. */
  longestPause: 200_000,
  /** Five retries with the usual pauses take up to about eight minutes. */
  retries: 600_000,
}

const COMPARISON_ERRORS: readonly Diagnosis[] = [
  {
    pattern: /failed to load live state|failed to compare desired state|error setting app health/i,
    code: 'SYNC_FAILED',
    cause: 'Argo CD cannot compare git with the cluster',
    fix: 'Mend the API or the webhook that the message names.',
    graceMs: SYNC_GRACE_MS.network,
  },
  {
    pattern: /code = Unavailable/,
    code: 'CONTROLLER_DOWN',
    cause: 'Argo CD cannot reach its repo server',
    fix: `Look at its pods: oc describe pods -n ${ARGOCD_NAMESPACE} -l app.kubernetes.io/name=${ARGOCD_NAMESPACE}-repo-server`,
    graceMs: SYNC_GRACE_MS.stale,
  },
  { pattern: /app path does not exist|app path is not a directory/i, ...PATH_MISSING },
  {
    pattern: /kustomization file not found/i,
    code: 'SYNC_PATH_INVALID',
    cause: 'its source has Kustomize settings, but the path has no kustomization',
    fix: 'Commit a kustomization.yaml there, or remove spec.source.kustomize.',
  },
  {
    pattern: /kustomize build[^]*(unable to access|could not resolve host|connection timed out|timeout running)/i,
    ...NOT_RENDERED,
    fix: "Check that the cluster can reach the git host of the path's remote bases.",
    graceMs: SYNC_GRACE_MS.network,
  },
  { pattern: FROM_RENDERER, ...NOT_RENDERED, graceMs: SYNC_GRACE_MS.render },
  ...cloneErrors('Argo CD', SYNC_GRACE_MS),
]

/** A child's source is set in git, so advice about our inputs would not help. */
const CHILD_COMPARISON_ERRORS = COMPARISON_ERRORS.map((row) => {
  if (row.cause === PATH_MISSING.cause) return { ...row, fix: 'Correct the path of its source, or commit that folder.' }
  if (row.code !== 'SYNC_CLONE_FAILED') return row
  const fix =
    'Check the repoURL and targetRevision of its source, and that Argo CD can reach that host and has its credential and CA or host key.'
  return { ...row, fix }
})

/** What Argo CD's ComparisonError means. `isFresh` says that no refresh is on its way that could lift it. */
export function comparisonVerdict(application: Application, text: string, isFresh: boolean): Verdict {
  const table = isRoot(application) ? COMPARISON_ERRORS : CHILD_COMPARISON_ERRORS
  const staleForMs = isFresh ? undefined : SYNC_GRACE_MS.stale
  return diagnose(table, { object: describe(application), text, detail: safeMessage(text), staleForMs })
}

/** A run starts only the root's sync again, since a child's hooks are another team's business. */
export function howToRetry(application: Application): string {
  return isRoot(application)
    ? 'The next run starts the sync again.'
    : `A new commit starts the sync again; without one, sync ${application.metadata.name} in Argo CD.`
}

/** Why a sync failed, or is being retried. */
export function operationProblem(application: Application, state: OperationState): Problem {
  const terminating = terminatingNamespaceIn(state)
  if (terminating) return namespaceTerminating(terminating)
  const retry = howToRetry(application)
  const message = operationMessage(state)
  const resources = state.syncResult?.resources ?? []
  const refused = refusalIn(state)
  const hook = resources.find(
    ({ hookType, hookPhase }) => hookType && (hookPhase === 'Failed' || hookPhase === 'Error'),
  )
  const culprit = refused ?? hook ?? resources.find(({ hookPhase }) => hookPhase === 'Failed')
  const detail = culprit?.message ? safeMessage(culprit.message, culprit) : safeMessage(message)
  const subject = culprit ? describe(resourceRef(culprit)) : describe(application)

  if (isForbidden({ message: detail })) {
    const fix = `Grant Argo CD's application controller that right with a Role or ClusterRole in the overlay. ${retry}`
    return { code: 'SYNC_FORBIDDEN', object: subject, cause: `Argo CD may not write it: ${detail}`, fix }
  }
  if (hook && !refused) {
    const fix = `Read the hook's log and mend it. ${retry}`
    return { code: 'SYNC_HOOK_FAILED', object: subject, cause: `the sync hook failed: ${detail}`, fix }
  }
  const fix = `Correct what the message names. ${retry}`
  return { code: 'SYNC_FAILED', object: subject, cause: `the sync failed: ${detail}`, fix }
}
