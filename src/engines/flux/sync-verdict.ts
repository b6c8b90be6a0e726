import type { Result } from '../../core/result.ts'
import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { describe, type Condition } from '../../kube/objects.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import {
  hasApplied,
  healthFailure,
  isCheckingHealth,
  revisionBeingChecked,
  type Kustomization,
} from './kustomization.ts'
import { commitOf, currentCondition, isReady, notReady, ownFailure, type FluxObject } from './objects.ts'
import { hasOpenRequest } from './reconcile-request.ts'
import type { GitRepository, Source } from './source.ts'
import { applyVerdict, fetchVerdict, STALE_GRACE_MS, type AttemptFacts } from './sync-problems.ts'

export const FETCHING = waiting('Flux is reading the repository')

/** Why Flux will not sync the root however long the run waits, if that is so. */
export function rootBarrier(repository: GitRepository, root: Kustomization): Verdict | undefined {
  const deleted = [root, repository].find(({ metadata }) => metadata.deletionTimestamp)
  if (deleted) {
    return failed({
      code: 'SYNC_DISABLED',
      object: describe(deleted),
      cause: `it is being deleted, and waits for ${deleted.metadata.finalizers?.join(', ')}`,
      fix: "Once it is gone, run in mode apply, which makes it anew. If it stays, check that Flux's controllers run.",
    })
  }
  const suspended = [root, repository].find(({ spec }) => spec?.suspend)
  if (!suspended) return undefined
  return failed({
    code: 'SYNC_FAILED',
    object: describe(suspended),
    cause: 'someone has suspended it',
    fix: `When it may run again: flux resume ${suspended === root ? 'kustomization' : 'source git'} ${suspended.metadata.name}`,
  })
}

/** Ready only if Flux has fetched the current spec, and found `commit` there. Without `commit`, any revision will do. */
export function sourceVerdict(source: Source, commit: string | undefined, isInstalling = false): Verdict {
  const failure = fetchFailure(source)
  if (failure) return fetchVerdict(source, failure, isInstalling)
  if (hasOpenRequest(source) || !isReady(source)) return FETCHING
  if (!isBehind(source, commit)) return ready
  return waiting(`Flux is at commit ${fetchedCommit(source)?.slice(0, 7)}, not yet at ${commit?.slice(0, 7)}`)
}

/** Ready only if the current spec is applied at `revision`, which is the source's, and Flux's health check has passed. */
export function kustomizationVerdict(
  live: Kustomization,
  revision: string | undefined,
  attempt: AttemptFacts,
): Verdict {
  if (!hasOpenRequest(live)) {
    const failure = ownFailure(live)
    if (failure) return applyVerdict(live, failure, attempt)
    if (isReady(live) && hasApplied(live, revision)) return ready
  }
  const { reason, message } = notReady(live) ?? {}
  if (reason === 'DependencyNotReady' && message) return waiting(message)
  if (!isCheckingHealth(live)) return waiting(`Flux is applying ${nameOf(revision)}`)
  const checked = revisionBeingChecked(live)
  if (checked === revision) return waiting('Flux is waiting for its objects to become healthy')
  return waiting(
    `Flux is still checking the health of ${nameOf(checked)}, which holds up the next for up to 5 minutes unless its feature gate CancelHealthCheckOnNewRevision is on`,
  )
}

/** What an object's own status says, for a credential that may not read its source or its dependencies. */
export function statusVerdict(live: FluxObject): Verdict {
  if (isReady(live)) return ready
  const failure = notReady(live)
  if (!failure) return waiting('Flux is reconciling it')
  const cause = safeMessage(failure.message ?? '')
  if (!ownFailure(live)) return waiting(cause)
  const fix = 'Correct what the message names, and run again.'
  return suspect({ code: 'SYNC_FAILED', object: describe(live), cause, fix }, STALE_GRACE_MS)
}

/** Flux clears a failure whenever it tries again, which must not restart that failure's grace period. */
export function acrossRetries(earlier: Verdict | undefined, now: Verdict, live: Kustomization): Verdict {
  if (earlier?.state !== 'suspect' || now.state !== 'waiting') return now
  const hasPassedIt = isCheckingHealth(live) && earlier.problem.code !== 'SYNC_UNHEALTHY'
  return hasPassedIt ? now : earlier
}

export function fetchedCommit({ status }: Source): string | undefined {
  return commitOf(status?.artifact?.revision)
}

export function isBehind(source: Source, commit: string | undefined): boolean {
  return commit !== undefined && isReady(source) && fetchedCommit(source) !== commit
}

/** `FetchFailed` stays while Flux tries again, which `Ready` does not. */
export function fetchFailure(source: Source): Condition | undefined {
  return currentCondition(source, 'FetchFailed') ?? notReady(source)
}

/** The state of the root's sync in Argo CD's words. Once the root is applied, the `verdicts` of its tree say how healthy it is. */
export function syncState(
  repository: GitRepository,
  root: Kustomization,
  commit: string | undefined,
  verdicts?: readonly Verdict[],
): Result['sync'] {
  const revision = verdicts ? fetchedCommit(repository) : commitOf(root.status?.lastAppliedRevision)
  const confirmed = commit !== undefined && revision === commit
  const state = (status: string, health: string): Result['sync'] => ({ status, health, revision, confirmed })

  if (!isReady(repository)) return state('Unknown', 'Unknown')
  if (isBehind(repository, commit)) return state('OutOfSync', 'Unknown')
  if (verdicts) return state('Synced', treeHealth(verdicts))
  if (isReady(root) && revision === fetchedCommit(repository)) return state('Synced', 'Healthy')
  if (healthFailure(root) !== undefined) return state('Synced', 'Degraded')
  return isCheckingHealth(root) ? state('Synced', 'Progressing') : state('OutOfSync', 'Unknown')
}

function treeHealth(verdicts: readonly Verdict[]): string {
  if (verdicts.some(({ state }) => state === 'failed' || state === 'suspect')) return 'Degraded'
  return verdicts.some(({ state }) => state === 'waiting') ? 'Progressing' : 'Healthy'
}

function nameOf(revision: string | undefined): string {
  const commit = commitOf(revision)
  return commit ? `commit ${commit.slice(0, 7)}` : `revision ${revision}`
}
