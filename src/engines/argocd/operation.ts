import type { OperationState, SyncedResource } from './application.ts'

/** Argo CD counts its pause from `finishedAt`, so with this time it retries at once. */
export const LONG_AGO = '2000-01-01T00:00:00Z'

/** Argo CD 3.1 blames a timeout in the message of every retry, whatever went wrong. */
const RETRY_NOTE = /( due to application controller sync timeout)?\. Retrying attempt #\d+ at \S+$/
const MISSING_DEPENDENCY =
  /could not find .*requested resource|no matches for kind|namespaces "[^"]+" not found|failed calling webhook|conversion webhook/
const TERMINATING = /unable to create new content in namespace ([a-z\d-]+) because it is being terminated/

export function operationMessage({ message = 'no reason given' }: OperationState): string {
  return message.replace(RETRY_NOTE, '')
}

export function resultsOf({ syncResult }: OperationState): SyncedResource[] {
  return syncResult?.resources ?? []
}

/** An attempt has failed, and Argo CD is pausing before the next. */
export function isPaused({ phase, finishedAt }: OperationState): boolean {
  return phase === 'Running' && finishedAt !== undefined && finishedAt !== LONG_AGO
}

/** Names the attempt that the results belong to. `retryCount` goes up as soon as one has failed. */
export function attemptOf(state: OperationState): string {
  return `${state.startedAt} ${state.syncResult?.revision} ${attemptNumber(state)}`
}

function attemptNumber(state: OperationState): number {
  return (state.retryCount ?? 0) + (isPaused(state) ? 0 : 1)
}

/** Later versions of Argo CD let the hooks of a failed attempt finish before they pause. */
export function isFailing(state: OperationState): boolean {
  return isPaused(state) || resultsOf(state).some(hasFailed)
}

/** The attempt did not get as far as the cluster, usually because git was down. */
export function couldNotCompare({ message = '' }: OperationState): boolean {
  return message.startsWith('ComparisonError')
}

/** All was applied, but something was Degraded meanwhile. The retry skips what is in sync, and so gets past it. */
export function isOnlyDegraded(state: OperationState): boolean {
  const failures = resultsOf(state).filter(hasFailed)
  return failures.length > 0 && failures.every(({ hookType, status }) => !hookType && status !== 'SyncFailed')
}

/** The namespace that refused an object because it was being deleted. */
export function terminatingNamespaceIn(state: OperationState): string | undefined {
  return resultsOf(state)
    .filter(hasFailed)
    .map(({ message = '' }) => TERMINATING.exec(message)?.[1])
    .find(Boolean)
}

/** The refused object to blame. One that no install and no grant can help comes first. */
export function refusalIn(state: OperationState): SyncedResource | undefined {
  const refusals = resultsOf(state).filter(({ status }) => status === 'SyncFailed')
  const unexplained = refusals.filter((refusal) => !lacksDependency(refusal))
  return unexplained.find((refusal) => !isForbidden(refusal)) ?? unexplained[0] ?? refusals[0]
}

/** The failure may be for want of a CRD, a namespace or a webhook. A failed hook does not say what it lacked. */
export function mayNeedInstall(state: OperationState): boolean {
  if (terminatingNamespaceIn(state)) return false
  const refusal = refusalIn(state)
  return refusal ? lacksDependency(refusal) : resultsOf(state).some((result) => result.hookType && hasFailed(result))
}

/** Argo CD applies some kinds before the bindings that let it write them, so those succeed only in the first retry. */
export function mayHaveGrantedItself(state: OperationState): boolean {
  const refusal = refusalIn(state)
  const hasBound = resultsOf(state).some(({ kind, status }) => kind.endsWith('RoleBinding') && status === 'Synced')
  const willRetry = state.phase === 'Running' && attemptNumber(state) === 1
  return willRetry && hasBound && refusal !== undefined && isForbidden(refusal)
}

function hasFailed({ status, hookPhase }: SyncedResource): boolean {
  return status === 'SyncFailed' || hookPhase === 'Failed' || hookPhase === 'Error'
}

function lacksDependency({ message = '' }: SyncedResource): boolean {
  return MISSING_DEPENDENCY.test(message)
}

/** Whether a right is missing. A quota, an admission policy or a namespace that is being deleted also forbids. */
export function isForbidden({ message = '' }: Pick<SyncedResource, 'message'>): boolean {
  return /is forbidden: user /i.test(message)
}
