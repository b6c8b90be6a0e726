import { awaitsApproval, conditionMessage, type Subscription } from '../../features/operators/olm/subscription.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import type { Clock } from '../../kube/client.ts'
import { KINDS, type Pod } from '../../kube/kinds.ts'
import { describe, isKind, type KubeObject, type Reader } from '../../kube/objects.ts'
import { podTrouble } from '../../kube/pods.ts'
import { isTrackedByRoot, resourceRef, type Application } from './application.ts'
import { isFailing } from './operation.ts'
import { isSyncing } from './status.ts'

/** Whatever has not started after this long is stuck, and is no reason to wait. */
const LONGEST_INSTALL_MS = 600_000

/**
 * Names something that is being installed, and so may yet bring a CRD, a namespace or a webhook.
 * Nothing says what will bring which: many come only with an operator's operand, which is why any new pod counts.
 */
export async function findInstall(read: Reader, root: Application, clock: Clock): Promise<string | undefined> {
  const childRefs = (root.status?.resources ?? []).map(resourceRef).filter((ref) => isKind(ref, KINDS.application))
  const [subscriptions, pods, children] = await Promise.all([
    read.list<Subscription>(KINDS.subscription),
    read.list<Pod>({ ...KINDS.pod, fieldSelector: 'status.phase=Pending' }),
    Promise.all(childRefs.map((ref) => read.get<Application>(ref).catch(unlessForbidden))),
  ])
  const found =
    subscriptions.find((subscription) => isInstalling(subscription, clock)) ??
    pods.find((pod) => isStarting(pod, clock)) ??
    children.find((child) => child && child.metadata.uid !== root.metadata.uid && isMakingProgress(child, clock))
  return found && describe(found)
}

function isInstalling(subscription: Subscription, clock: Clock): boolean {
  const { currentCSV, installedCSV } = subscription.status ?? {}
  const isStopped =
    awaitsApproval(subscription) ||
    (['ResolutionFailed', 'BundleUnpackFailed', 'InstallPlanFailed'] as const).some(
      (alarm) => conditionMessage(subscription, alarm) !== undefined,
    )
  const isUnderWay =
    !installedCSV || installedCSV !== currentCSV || conditionMessage(subscription, 'BundleUnpacking') !== undefined
  return isUnderWay && !isStopped && (isTrackedByRoot(subscription) || isNew(subscription, clock))
}

/** The pods of Jobs do not count, since hooks and CronJobs start them all the time. */
function isStarting(pod: Pod, clock: Clock): boolean {
  const isOfJob = pod.metadata.ownerReferences?.some(({ kind }) => kind === KINDS.job.kind)
  return isNew(pod, clock) && !isOfJob && !podTrouble([pod])
}

/** A sync that is being retried counts no longer, or one stuck child would excuse every failure of its parent. */
function isMakingProgress(child: Application, clock: Clock): boolean {
  const state = child.status?.operationState
  if (state?.phase !== 'Running') return isSyncing(child)
  return !isFailing(state) && !state.retryCount && clock.ageOf(state.startedAt) < LONGEST_INSTALL_MS
}

function isNew({ metadata }: KubeObject, clock: Clock): boolean {
  return clock.ageOf(metadata.creationTimestamp) < LONGEST_INSTALL_MS
}
