import { listOf, type Problem } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { readOffers, unlessUnanswered } from './observe.ts'
import { catalogRef, offerFor } from './olm/catalog.ts'
import { checkOperator, type Findings, type PackageLookup, type WantedOperators } from './olm/preflight.ts'
import { isPackageMissed } from './olm/resolution.ts'
import { isSameSubscription, type Subscription } from './olm/subscription.ts'
import type { Snapshot } from './snapshot.ts'

/** A package server that refills can go this long without a new package, since one with many channels takes longest. */
const REFILL_GAP_MS = 10_000
const POLL_MS = 1_000

export const OLM_MISSING: Problem = {
  code: 'OLM_MISSING',
  object: 'the cluster',
  cause: 'it has no Operator Lifecycle Manager (OLM Classic)',
  fix: 'Use an OpenShift cluster with the OperatorLifecycleManager capability.',
}

/** Returns what would keep one of the `wanted` operators from installing. It only reads, and waits for no catalog. */
export async function inspectOperator(
  run: Run,
  snapshot: Snapshot,
  subscription: Subscription,
  wanted: WantedOperators,
): Promise<Findings> {
  const [lookup, cluster] = await Promise.all([lookUpPackage(run, snapshot, subscription), snapshot.inventory])
  return checkOperator(subscription, lookup, cluster, wanted)
}

/** Operators that share a catalog or a namespace find the same cause, which is to be one error. */
export function oneProblemPerCause(problems: readonly Problem[]): Problem[] {
  const byCause = Map.groupBy(problems, ({ code, object, cause, fix }) =>
    JSON.stringify([code, cause, fix, object.startsWith('Subscription ') || object]),
  )
  return [...byCause.values()].flatMap(([first, ...rest]) => {
    if (!first) return []
    const others = rest.map(({ object }) => object).filter((object) => object !== first.object)
    return others.length > 0 ? { ...first, cause: `${first.cause} (the same for ${listOf(others)})` } : first
  })
}

export async function lookUpPackage(run: Run, snapshot: Snapshot, subscription: Subscription): Promise<PackageLookup> {
  const offers = await snapshot.offersOf(subscription)
  if (!offers || offerFor(subscription, offers)) return { offers, isMissing: false }
  const live = (await snapshot.inventory).subscriptions.find(
    (other) =>
      isSameSubscription(other, subscription) &&
      other.spec.name === subscription.spec.name &&
      describe(catalogRef(other)) === describe(catalogRef(subscription)),
  )
  // OLM asks the catalog itself, so it knows better than the package server.
  return live
    ? { offers, isMissing: isPackageMissed(live) }
    : awaitRefill(run, subscription, { offers, isMissing: false })
}

/** After a restart the package server adds a catalog's packages one by one, so absence counts only in a steady list. */
async function awaitRefill(
  { kube, deadline }: Run,
  subscription: Subscription,
  first: PackageLookup,
): Promise<PackageLookup> {
  const { source, sourceNamespace: namespace } = subscription.spec
  const labelSelector = `catalog=${source},catalog-namespace=${namespace}`
  const query = { ...KINDS.packageManifest, namespace, labelSelector }
  const count = async (): Promise<number> => (await kube.count(query).catch(unlessUnanswered)) ?? 0
  const earlier = await count()
  if (earlier === 0) return first

  const endsAt = performance.now() + deadline.patience(REFILL_GAP_MS)
  for (;;) {
    await deadline.sleep(POLL_MS, describe(subscription), 'the package server did not list its package')
    const isLast = performance.now() >= endsAt
    const isSteady = isLast && (await count()) === earlier
    const offers = await readOffers(kube, subscription)
    if (!offers || offerFor(subscription, offers)) return { offers, isMissing: false }
    if (isLast) return { offers, isMissing: isSteady }
  }
}
