import type { OperatorUpgrade } from '../../core/result.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, type Reader } from '../../kube/objects.ts'
import { catalogRef, offerFor } from '../operators/olm/catalog.ts'
import { channelName, channelOf, compareVersions } from '../operators/olm/channels.ts'
import { isRepointed } from '../operators/olm/preflight.ts'
import { inNamespaceOf, isSameChoice, isSameSubscription, isSubscription } from '../operators/olm/subscription.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import { Snapshot } from '../operators/snapshot.ts'
import type { Comparison } from './comparison.ts'

/** The upgrades that OLM will start because the sync moves a Subscription, releases it, or repoints its catalog. */
export async function readUpgrades(read: Reader, comparisons: readonly Comparison[]): Promise<OperatorUpgrade[]> {
  const outcomes = comparisons.flatMap(({ live, after, afterAnySync = after }) =>
    live && afterAnySync ? [{ live, after: afterAnySync }] : [],
  )
  const moved = outcomes.flatMap(({ live, after }) =>
    isSubscription(live) && isSubscription(after) && mayUpgrade(live, after) ? [after] : [],
  )
  const repointed = outcomes
    .filter(({ live, after }) => isKind(live, KINDS.catalogSource) && isRepointed(live, after))
    .map(({ live }) => keyOf(live))
  if (moved.length + repointed.length === 0) return []

  const snapshot = new Snapshot(read)
  const { subscriptions, csvs } = await snapshot.inventory
  const upgrades = subscriptions.map(async (live): Promise<OperatorUpgrade[]> => {
    const wanted = moved.find((other) => isSameSubscription(other, live)) ?? live
    const hasNewCatalog = repointed.includes(keyOf(catalogRef(wanted)))
    const installed = inNamespaceOf(live, csvs).find(({ metadata }) => metadata.name === live.status?.installedCSV)
    const from = installed?.spec?.version
    if (!from || (wanted === live && !hasNewCatalog)) return []

    const offer = hasNewCatalog ? undefined : offerFor(wanted, await snapshot.offersOf(wanted))
    const head = channelOf(wanted, offer)
    const to = head?.currentCSVDesc?.version
    // Red Hat's rebuilds differ only in what follows the version's three numbers.
    if (to === from || compareVersions(to, from) < 0 || (offer && !head)) return []
    const { name, installPlanApproval } = wanted.spec
    const namespace = live.metadata.namespace ?? ''
    const needsApproval = installPlanApproval === 'Manual'
    return [{ package: name, namespace, channel: channelName(wanted, offer), from, to, needsApproval }]
  })
  return (await Promise.all(upgrades)).flat()
}

function mayUpgrade(live: Subscription, after: Subscription): boolean {
  const isReleased = live.spec.installPlanApproval === 'Manual' && after.spec.installPlanApproval !== 'Manual'
  return isReleased || !isSameChoice(live, after)
}
