import { isWrittenByUs } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, keyOf, type Kind, type KubeObject, type Manifest } from '../../kube/objects.ts'
import { subscribesTo, type Subscription } from '../operators/olm/subscription.ts'
import type { Claim, Ownership } from './ownership.ts'

const OF_OPERATORS = [KINDS.namespace, KINDS.catalogSource, KINDS.operatorGroup, KINDS.subscription]

/** An object of the overlay beside its live counterpart. */
export interface Pair {
  readonly manifest: Manifest
  readonly live?: KubeObject
}

export interface Item extends Pair {
  readonly claim: Claim
  /** Whether a refusal by the API server only leaves the object to the sync. */
  readonly isOptional?: boolean
}

export interface ApplyPlan {
  /** The tiers are applied in order. The items of one tier do not depend on each other. */
  readonly tiers: readonly (readonly Item[])[]
  /** The operators to wait for, as they will be once the tiers are applied. */
  readonly subscriptions: readonly Subscription[]
  /** The Subscription of the engine's operator. */
  readonly engine: Subscription
  /** The names of those `subscriptions` that only a commit can change. */
  readonly inGit: ReadonlySet<string>
  readonly ownership: Ownership
}

export interface ApplyPlanFacts {
  readonly overlay: readonly Pair[]
  /** What installs the engine's operator, if the overlay lacks it. */
  readonly fallback: readonly Pair[]
  readonly liveSubscriptions: readonly Subscription[]
  readonly enginePackage: string
  /** Whether `overlay` was rendered from the target commit. */
  readonly isFromGit?: boolean
  /** Whether any object but those of operators is optional. */
  readonly isLenient?: boolean
  readonly ownership: Ownership
}

/** Decides which objects are ours to write, in which order, and which operators the cluster is meant to have. */
export function planApply(facts: ApplyPlanFacts): ApplyPlan {
  const { overlay, fallback, liveSubscriptions, enginePackage, ownership } = facts
  const liveEngine = liveSubscriptions.find((live) => subscribesTo(live, enginePackage))
  const pairs = liveEngine ? overlay : [...fallback, ...overlay]
  const wantedEngine = pairs.find(({ manifest }) => subscribesTo(manifest, enginePackage))?.manifest

  // Without its operator the engine cannot put anything back, so that is ours whatever git lists.
  const revivesEngine = ({ manifest, live }: Pair): boolean => !live && !liveEngine && installs(manifest, wantedEngine)
  const claimOf = (pair: Pair): Claim => {
    const claim = revivesEngine(pair) ? 'ours' : ownership.claim(pair.manifest, pair.live)
    if (!facts.isFromGit) return claim
    // The engine takes over what others have made, where our apply would only meet their fields.
    const isOthers = pair.live !== undefined && !isWrittenByUs(pair.live) && !isOfOperator(pair.manifest)
    return claim === 'not in git' || (claim === 'ours' && isOthers) ? 'left to the sync' : claim
  }
  const items = pairs.map((pair): Item => ({
    ...pair,
    claim: claimOf(pair),
    ...(facts.isLenient && { isOptional: !isOfOperator(pair.manifest) }),
  }))

  const fromOverlay = items
    .filter(
      ({ manifest, claim }) => isKind(manifest, KINDS.subscription) && (claim === 'ours' || !ownership.isHandedOver),
    )
    .map(({ manifest, live, claim }) => (claim === 'ours' ? manifest : live) as Subscription)
  const synced = liveSubscriptions.filter((live) => ownership.syncs(live))
  const candidates = [...fromOverlay, ...synced]
  const engine = candidates.find((candidate) => subscribesTo(candidate, enginePackage)) ?? liveEngine
  if (!engine) throw new Error(`no Subscription for ${enginePackage} in the bundled tree`)

  const subscriptions = new Map([engine, ...candidates].map((subscription) => [keyOf(subscription), subscription]))
  const tiers = Map.groupBy(items, ({ manifest }) => tierOf(manifest, enginePackage))
  return {
    tiers: [...tiers].sort(([a], [b]) => a - b).map(([, tier]) => tier),
    subscriptions: [...subscriptions.values()],
    engine,
    inGit: new Set(synced.map(describe)),
    ownership,
  }
}

function isOfOperator(manifest: Manifest): boolean {
  return OF_OPERATORS.some((kind) => isKind(manifest, kind))
}

function installs(manifest: Manifest, subscription: Manifest | undefined): boolean {
  const namespace = subscription?.metadata.namespace
  if (isKind(manifest, KINDS.namespace)) return manifest.metadata.name === namespace
  return (
    manifest === subscription || (isKind(manifest, KINDS.operatorGroup) && manifest.metadata.namespace === namespace)
  )
}

function tierOf(manifest: Manifest, enginePackage: string): number {
  const is = (...kinds: Kind[]): boolean => kinds.some((kind) => isKind(manifest, kind))
  if (is(KINDS.namespace, KINDS.crd)) return 0
  if (is(KINDS.catalogSource, KINDS.operatorGroup)) return 1
  if (subscribesTo(manifest, enginePackage)) return 2
  // These kinds go early, because pods and bindings refer to them.
  return is(KINDS.subscription, KINDS.serviceAccount, KINDS.secret, KINDS.configMap, KINDS.role, KINDS.clusterRole)
    ? 3
    : 4
}
