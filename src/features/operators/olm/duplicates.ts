import type { Problem } from '../../../core/problem.ts'
import { shellWord } from '../../../core/shell.ts'
import { describe } from '../../../kube/objects.ts'
import { isCopy, isLeaving, type ClusterServiceVersion } from './csv.ts'
import type { Peers } from './observation.ts'
import { conditionMessage, inNamespaceOf, isSameSubscription, ocCommand, type Subscription } from './subscription.ts'

/** The other Subscriptions to the same package. */
export function duplicatesOf(subscription: Subscription, candidates: readonly Subscription[]): Subscription[] {
  return candidates.filter(
    (other) => other.spec.name === subscription.spec.name && !isSameSubscription(other, subscription),
  )
}

export function duplicateProblem(subscription: Subscription, duplicate: Subscription): Problem {
  const { namespace } = duplicate.metadata
  const csv = duplicate.status?.installedCSV
  const isShared = namespace === subscription.metadata.namespace && csv === subscription.status?.installedCSV
  const removal =
    ocCommand('delete', duplicate) + (csv && !isShared ? ` && oc delete csv ${shellWord(csv)} -n ${namespace}` : '')
  return {
    code: 'OPERATOR_DUPLICATE',
    object: describe(subscription),
    cause: `${describe(duplicate)} subscribes to ${subscription.spec.name} too, and the two would fight`,
    fix: `Keep only one, in the overlay and on the cluster. To remove the other, leaving its custom resources: ${removal}`,
  }
}

/** A CSV that no Subscription leads to, and that is not part of an upgrade. OLM never adopts one. */
export function isUnclaimed(csv: ClusterServiceVersion, { subscriptions, csvs }: Peers): boolean {
  const claimed = inNamespaceOf(csv, subscriptions).flatMap(({ status }) => [status?.currentCSV, status?.installedCSV])
  const isClaimed = claimed.some((name) => name && (name === csv.metadata.name || name === csv.spec?.replaces))
  // A slow plan can create a CSV again after its successor has replaced it. OLM removes that one by itself.
  const isReplaced = inNamespaceOf(csv, csvs).some(({ spec }) => spec?.replaces === csv.metadata.name)
  return !isClaimed && !isReplaced && !isCopy(csv) && !isLeaving(csv)
}

export function isBlamedBy(subscription: Subscription, csv: ClusterServiceVersion): boolean {
  const clause = `clusterserviceversion ${csv.metadata.name} exists and is not referenced by a subscription`
  return conditionMessage(subscription, 'ResolutionFailed')?.includes(clause) ?? false
}

export function orphanProblem(subscription: Subscription, csv: ClusterServiceVersion): Problem {
  return {
    code: 'CSV_ORPHANED',
    object: describe(csv),
    cause: `it is left from an earlier install and has no Subscription, which blocks ${describe(subscription)}`,
    fix: `Remove it, which keeps its custom resources, and run again: ${ocCommand('delete', csv)}`,
  }
}
