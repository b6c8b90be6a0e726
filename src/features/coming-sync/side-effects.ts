import { hasFields } from '../../kube/comparison.ts'
import { KINDS, type Job, type Pod } from '../../kube/kinds.ts'
import { describe, groupOf, isKind, keyOf, type Manifest } from '../../kube/objects.ts'
import { podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import { isWiringHook } from '../external-secrets/hook.ts'
import { ORIGINAL_CSVS } from '../operators/observe.ts'
import { isRunning, type ClusterServiceVersion } from '../operators/olm/csv.ts'
import { isSameSubscription, isSubscription, type Subscription } from '../operators/olm/subscription.ts'
import type { ComingSync, TargetObject } from './coming-sync.ts'

/** No object of these groups makes a controller or a pod install anything. */
const PASSIVE_GROUPS = /^(|policy|autoscaling|(rbac\.authorization|networking|storage|apiextensions)\.k8s\.io)$/

/**
 * Names a part of the sync whose effects the runner cannot see: one that was not rendered, or one of the `active`
 * objects that is new or changed, and so sets a controller or a pod to work.
 */
export async function findUnseenEffect(
  coming: ComingSync,
  isActive: (target: TargetObject) => boolean,
): Promise<string | undefined> {
  const [unrendered] = coming.unchecked
  if (unrendered) return unrendered.object

  const rendered = new Set(coming.syncs.map(({ owner }) => keyOf(owner)))
  const isKnown = (manifest: Manifest): boolean => rendered.has(keyOf(manifest)) || isWiringHook(manifest)
  const active = coming.targets.filter((target) => isActive(target) && !isKnown(target.manifest))
  const areAtRest = await Promise.all(
    active.map(async (target) => {
      const live = target.treatment === 'hook' ? undefined : await coming.liveOf(target)
      return live !== undefined && hasFields(live, { spec: target.manifest.spec ?? {} }) && !isRunningJob(live)
    }),
  )
  const busy = active.find((_, index) => !areAtRest[index])
  return busy && describe(busy.manifest)
}

function isRunningJob(live: Job): boolean {
  return isKind(live, KINDS.job) && Boolean(live.status?.active)
}

/** Names something that the run or the sync installs, or that is being installed now. The `stuck` objects install nothing. */
export async function findInstaller(
  { kube }: Run,
  coming: ComingSync,
  stuck: readonly TargetObject[] = [],
): Promise<string | undefined> {
  const isActive = ({ manifest, resource }: TargetObject): boolean =>
    resource !== undefined && (isKind(manifest, KINDS.pod) || !PASSIVE_GROUPS.test(groupOf(manifest)))
  const [effect, subscriptions, csvs, pods] = await Promise.all([
    findUnseenEffect(coming, (target) => isActive(target) && !stuck.includes(target)),
    kube.list<Subscription>(KINDS.subscription),
    kube.list<ClusterServiceVersion>(ORIGINAL_CSVS),
    kube.list<Pod>({ ...KINDS.pod, fieldSelector: 'status.phase=Pending' }),
  ])
  const isNew = (one: Manifest): boolean =>
    isSubscription(one) && !subscriptions.some((live) => isSameSubscription(live, one))
  const underWay =
    coming.firstInstall.find(isNew) ??
    subscriptions.find(({ status }) => !status?.installedCSV || status.installedCSV !== status.currentCSV) ??
    csvs.find((csv) => !isRunning(csv)) ??
    pods.find((pod) => !podTrouble([pod]))
  return effect ?? (underWay && describe(underWay))
}
