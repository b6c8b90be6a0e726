import type { Settings } from '../../core/settings.ts'
import { suspect, type Verdict } from '../../core/verdict.ts'
import { isWiringHook } from '../../features/external-secrets/hook.ts'
import { awaitsApproval, type Subscription } from '../../features/operators/olm/subscription.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type Deployment, type Job } from '../../kube/kinds.ts'
import { conditionOf, describe, groupOf, isKind, keyOf, type KubeObject, type Reader } from '../../kube/objects.ts'
import { podsOfJob, podsOfWorkload, podTrouble } from '../../kube/pods.ts'
import { patchCommand, resourceRef, type Application, type OperationState, type SyncedResource } from './application.ts'
import { isForThisCluster } from './branches.ts'
import { isPaused, resultsOf } from './operation.ts'
import { revisionsOf } from './status.ts'
import { SYNC_GRACE_MS } from './sync-problems.ts'

export const TERMINATE = { status: { operationState: { phase: 'Terminating' } } }

const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' }

/** Why the running sync will not get past what it is waiting for, if that shows. */
export async function findBlocker(
  read: Reader,
  application: Application,
  settings: Settings,
): Promise<Verdict | undefined> {
  const message = application.status?.operationState?.message ?? ''
  if (/waiting for pruning confirmation/i.test(message)) return unconfirmedPruning(application, message)
  if (!isForThisCluster(application)) return undefined
  const verdicts = await Promise.all(
    awaitedBy(application).map((resource) => blockerIn(read, application, resource, settings).catch(unlessForbidden)),
  )
  return verdicts.find(Boolean)
}

/** A child's sync stays at its commit until its retries are used up, unless it is set to refresh before each. */
export function retriesOlderCommit(application: Application, { operation, syncResult }: OperationState): Verdict {
  const { limit = 0, refresh } = operation?.retry ?? {}
  const isEndless = limit < 0 && !refresh
  const commit = revisionsOf(syncResult)[0]?.slice(0, 7)
  const cause = `it retries the failed sync of commit ${commit}${isEndless ? ' without a limit' : ''}, and no later commit is applied meanwhile`
  const fix = `End that sync, and run again: ${patchCommand(application, TERMINATE)}`
  const graceMs = isEndless ? SYNC_GRACE_MS.blocked : SYNC_GRACE_MS.retries
  return suspect({ code: 'SYNC_BLOCKED', object: describe(application), cause, fix }, graceMs)
}

/** Argo CD deletes a running hook when its sync is ended or retried. Ours may be cut short, but no other. */
export async function findRunningUserHook(read: Reader, { status }: Application): Promise<KubeObject | undefined> {
  const hooks = [
    ...resultsOf(status?.operationState ?? {}).filter(({ hookType }) => hookType),
    ...(status?.resources ?? []).filter(({ hook }) => hook),
  ]
  const live = await Promise.all(hooks.map((hook) => read.get(resourceRef(hook))))
  return live.find((hook) => hook && !isWiringHook(hook) && isRunning(hook))
}

function unconfirmedPruning(application: Application, message: string): Verdict {
  const cause = `its sync is ${message.replace(/^W/, 'w')}, and no later commit is applied meanwhile`
  const fix = 'Confirm the pruning in Argo CD, or put the object back in git. Then run again.'
  return suspect({ code: 'SYNC_BLOCKED', object: describe(application), cause, fix }, SYNC_GRACE_MS.blocked)
}

/** A sync waits for its hooks. One that runs on without any has waves or phases, and waits for health. */
function awaitedBy({ status }: Application): SyncedResource[] {
  const state = status?.operationState
  if (state?.phase !== 'Running' || isPaused(state)) return []
  const running = resultsOf(state).filter(({ hookPhase }) => hookPhase === 'Running')
  const hooks = running.filter(({ hookType }) => hookType)
  if (hooks.length > 0) return hooks
  const keys = new Set(running.map((result) => keyOf(resourceRef(result))))
  return (status?.resources ?? []).filter(
    (resource) => keys.has(keyOf(resourceRef(resource))) && resource.health && resource.health.status !== 'Healthy',
  )
}

async function blockerIn(
  read: Reader,
  application: Application,
  resource: SyncedResource,
  settings: Settings,
): Promise<Verdict | undefined> {
  const ref = resourceRef(resource)
  const blocked = (reason: string, remedy: string, graceMs: number): Verdict => {
    const cause = `a sync wave or hook makes the sync wait for it, but ${reason}, and no later commit is applied meanwhile`
    const fix = `${remedy}, or commit a change that does without the wait, and run again. The bases of release 1.0 had sync waves, so update those too. To end the sync by hand: ${patchCommand(application, TERMINATE)}`
    return suspect({ code: 'SYNC_BLOCKED', object: describe(ref), cause, fix }, graceMs)
  }
  const live = await read.get(ref)
  // Argo CD deletes a hook that has succeeded before it says so. Only a retry loses one.
  if (!live && resource.hookType && !application.status?.operationState?.retryCount) return undefined
  if (!live) return blocked('it has been deleted', 'Find out what deletes it', SYNC_GRACE_MS.attempt)
  const isJob = isKind(live, KINDS.job)
  if (isJob ? (live as Job).spec?.suspend : resource.health?.status === 'Suspended') {
    // Health that comes with another sync status may be that of the object before this sync.
    const isCertain = isJob || resource.status === 'Synced'
    return blocked('it is suspended', 'Resume it', isCertain ? SYNC_GRACE_MS.blocked : SYNC_GRACE_MS.attempt)
  }
  if (isKind(live, KINDS.subscription) && awaitsApproval(live as Subscription)) {
    // The run may be about to approve the plan itself.
    const graceMs = settings.approveInstallPlans ? SYNC_GRACE_MS.attempt : SYNC_GRACE_MS.blocked
    return blocked('its InstallPlan needs approval', 'Approve the plan', graceMs)
  }
  if (isKind(live, CLAIM) && isUnclaimed(live)) {
    const reason = 'no volume is being made for it, which usually takes a pod that uses it'
    return blocked(reason, 'Put it in the wave of that pod, with a storage class that exists', SYNC_GRACE_MS.attempt)
  }
  if (isJob) return podTrouble(await podsOfJob(read, ref))
  const hasPods = groupOf(live) === groupOf(KINDS.deployment) && (live as Deployment).spec?.selector?.matchLabels
  return hasPods ? podTrouble(await read.list(podsOfWorkload(live))) : undefined
}

/** The volume controller names a provisioner on a claim as soon as a volume is to be made. */
function isUnclaimed(claim: KubeObject): boolean {
  return phaseOf(claim) === 'Pending' && !claim.metadata.annotations?.['volume.kubernetes.io/storage-provisioner']
}

/** Pods and Argo Workflows have a phase. A hook of any other kind but Job is finished once it exists. */
function isRunning(hook: KubeObject): boolean {
  if (!isKind(hook, KINDS.job)) return ['Pending', 'Running'].includes(phaseOf(hook) ?? '')
  return !['Complete', 'Failed'].some((type) => conditionOf((hook as Job).status?.conditions, type)?.status === 'True')
}

function phaseOf(object: KubeObject & { status?: { phase?: string } }): string | undefined {
  return object.status?.phase
}
