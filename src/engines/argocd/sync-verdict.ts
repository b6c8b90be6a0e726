import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { conditionOf, describe } from '../../kube/objects.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import type { Goal } from '../sync-goal.ts'
import { resourceRef, type Application, type ManagedResource, type OperationState } from './application.ts'
import { couldNotCompare, isFailing, isOnlyDegraded, operationMessage, terminatingNamespaceIn } from './operation.ts'
import {
  differencesOf,
  hasAttempted,
  hasFailed,
  isAutomated,
  isBehind,
  isCompared,
  isRefreshing,
  isSuperseded,
  isSyncing,
  laggingRevision,
  leftoversOf,
  revisionsOf,
} from './status.ts'
import { comparisonVerdict, operationProblem, SYNC_GRACE_MS } from './sync-problems.ts'

/** Says that a resource's health is not held against its Application, since it is judged elsewhere or was chosen. */
export type Excuse = (resource: ManagedResource) => boolean

const WORST_HEALTH_FIRST = ['Unknown', 'Degraded', 'Missing', 'Progressing']

/** Ready only if the Application is synced and healthy at the goal's commit, and no operation for it runs or has failed. */
export function syncVerdict(application: Application, goal: Goal, isExcused: Excuse = () => false): Verdict {
  const { conditions, operationState } = application.status ?? {}

  const refusal = refusalOf(application)
  if (refusal !== undefined) {
    const cause = `Argo CD refuses it: ${safeMessage(refusal)}`
    const fix = `Correct the manifest, or the AppProject ${application.spec?.project ?? 'default'}, as the message says.`
    return suspect({ code: 'SYNC_FAILED', object: describe(application), cause, fix }, SYNC_GRACE_MS.stale)
  }
  if (!isCompared(application)) return waiting('Argo CD has not looked at this source yet')
  const comparison = conditionOf(conditions, 'ComparisonError')
  if (comparison) return comparisonVerdict(application, comparison.message ?? '', !isRefreshing(application))

  if (isSyncing(application)) return runningVerdict(application, goal)
  if (isBehind(application, goal)) {
    const seen = laggingRevision(application, goal)?.slice(0, 7) || 'unknown'
    return waiting(`Argo CD is at commit ${seen}, not yet at ${goal.commit?.slice(0, 7)}`)
  }
  if (isRefreshing(application)) return waiting('Argo CD is reading the repository')
  if (operationState && hasFailed(application, goal)) return endedVerdict(application, operationState)
  return differenceVerdict(application) ?? errorVerdict(application) ?? healthVerdict(application, isExcused)
}

/** Why Argo CD does not even compare the Application with git. */
export function refusalOf(application: Application): string | undefined {
  const conditions = application.status?.conditions
  const unknown = isCompared(application) ? undefined : conditionOf(conditions, 'UnknownError')
  const refusal = conditionOf(conditions, 'InvalidSpecError') ?? unknown
  return refusal && (refusal.message ?? '')
}

export function unhealthyResources(application: Application): ManagedResource[] {
  const resources = application.status?.resources ?? []
  return resources.filter(({ hook, health }) => !hook && WORST_HEALTH_FIRST.includes(health?.status ?? ''))
}

function runningVerdict(application: Application, goal: Goal): Verdict {
  const state = application.status?.operationState
  if (state?.phase !== 'Running') return waiting('a sync is about to start or end')
  if (isSuperseded(application, goal)) {
    return waiting(`a sync of commit ${revisionsOf(state.syncResult)[0]?.slice(0, 7)} has yet to end`)
  }
  if (couldNotCompare(state)) return comparisonVerdict(application, operationMessage(state), false)
  if (!isFailing(state)) return waiting(state.message ? `syncing: ${safeMessage(operationMessage(state))}` : 'syncing')
  if (terminatingNamespaceIn(state)) return failed(operationProblem(application, state))
  return suspect(
    operationProblem(application, state),
    isOnlyDegraded(state) ? SYNC_GRACE_MS.degraded : SYNC_GRACE_MS.attempt,
  )
}

function endedVerdict(application: Application, state: OperationState): Verdict {
  if (couldNotCompare(state)) return comparisonVerdict(application, operationMessage(state), false)
  return failed(operationProblem(application, state))
}

function differenceVerdict(application: Application): Verdict | undefined {
  const { spec, status } = application
  const object = describe(application)
  const state = status?.sync?.status ?? 'Unknown'
  const differing = differencesOf(application)
  // Without pruning, resources that left git keep the Application OutOfSync for good.
  const onlyAwaitsPruning = differing.length === 0 && leftoversOf(application).length > 0
  if (state === 'Synced' || (state === 'OutOfSync' && (onlyAwaitsPruning || !isAutomated(application))))
    return undefined

  const error = conditionOf(status?.conditions, 'SyncError')?.message
  if (!status?.operationState && !error) return waiting('the first sync has not started')
  if (!error && hasAttempted(application) && !spec?.syncPolicy?.automated?.selfHeal) {
    const cause = `it has drifted from git, and with selfHeal off only a new commit starts a sync${naming(differing)}`
    const fix = 'Sync it in Argo CD, or commit selfHeal: true.'
    return suspect({ code: 'SYNC_DISABLED', object, cause, fix }, SYNC_GRACE_MS.blocked)
  }
  const cause = `it is ${state} and no sync runs${error ? `: ${safeMessage(error)}` : naming(differing)}`
  const fix = 'See in Argo CD what differs. If a controller owns that field, take it out of git.'
  return suspect({ code: 'SYNC_FAILED', object, cause, fix }, SYNC_GRACE_MS.drifting)
}

/** Argo CD names each condition that is an error so, and the others warnings. */
function errorVerdict(application: Application): Verdict | undefined {
  const error = application.status?.conditions?.find(({ type }) => type?.endsWith('Error'))
  if (!error) return undefined
  const cause = `it has the condition ${error.type}: ${safeMessage(error.message ?? '')}`
  const fix = 'Correct what the message names.'
  return suspect({ code: 'SYNC_FAILED', object: describe(application), cause, fix }, SYNC_GRACE_MS.stale)
}

function healthVerdict(application: Application, isExcused: Excuse): Verdict {
  const overall = application.status?.health?.status ?? 'Unknown'
  // Argo CD reports the worst health, so beside a resource that someone has suspended, all is healthy.
  if (overall === 'Healthy' || overall === 'Suspended') return ready

  const isUnsynced = (health: string | undefined): boolean => health === 'Missing' && !isAutomated(application)
  const unhealthy = unhealthyResources(application)
  const blamed = unhealthy.filter((resource) => !isExcused(resource) && !isUnsynced(resource.health?.status))
  if (blamed.length === 0 && (unhealthy.length > 0 || isUnsynced(overall))) return ready

  const having = (health: string): ManagedResource[] => blamed.filter((resource) => resource.health?.status === health)
  const health = WORST_HEALTH_FIRST.find((one) => having(one).length > 0) ?? overall
  const cause = `it is ${health}${naming(having(health))}`
  const fix = 'Mend the resource that is named, in git or on the cluster.'
  if (health === 'Progressing') return waiting(cause)
  return suspect({ code: 'SYNC_UNHEALTHY', object: describe(application), cause, fix }, SYNC_GRACE_MS.degraded)
}

function naming([first, ...others]: readonly ManagedResource[]): string {
  if (!first) return ''
  const message = first.health?.message ? ` (${first.health.message})` : ''
  return `: ${describe(resourceRef(first))}${message}${others.length > 0 ? ` and ${others.length} more` : ''}`
}
