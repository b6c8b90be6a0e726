import { together } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, type Manifest } from '../../kube/objects.ts'
import { secretFields } from '../../manifests/secrets.ts'
import { rightsTo, WRITE, type Feature, type Right } from '../../run/feature.ts'
import type { OperatorChoices } from '../operator-choices/choices.ts'
import { previewChoices } from '../operator-choices/preview.ts'
import { remainsNotices } from '../operator-choices/remains.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import type { Rendering } from '../rendering/rendering.ts'
import { planApply, type ApplyPlan, type Item } from './apply-plan.ts'
import { decideDesired, withChoices } from './desired.ts'
import { LiveObjects } from './live.ts'
import { Ownership } from './ownership.ts'

const NOT_READ = 'A dry run does not read gitops-repo. Mode plan shows what the first run installs from it.'

export interface OverlayPlan extends ApplyPlan {
  /** The objects that only the engine's own steps may apply. */
  readonly reserved: readonly Manifest[]
  /** What installs the engine's operator, where the root is known not to list it. */
  readonly added: readonly Manifest[]
  /** What the engine will sync. It is missing when no sync is to come, and in an audit. */
  readonly rendering?: Rendering
  /** Whether the engine has begun to sync that by itself, so that only a plan looks at it. */
  readonly isUnderWay: boolean
  /** All that the cluster has, whoever made them. */
  readonly liveSubscriptions: readonly Subscription[]
  /** They are applied to the tiers and to the rendering. */
  readonly choices: OperatorChoices
}

/** Decides which objects of the overlay are ours to apply. The operators feature then applies them. */
export const overlay: Feature<OverlayPlan> = {
  rights: ({ overlay: { objects, fallback } }) => [...objects, ...fallback].flatMap(rightsToApply),

  preview(desired) {
    const { fallback, objects, reserved } = withChoices(desired, previewChoices(desired))
    return { objects: [...fallback, ...objects, ...reserved], notes: objects.length === 0 ? NOT_READ : undefined }
  },

  async decide(preflight) {
    const { kube, engine, cluster, log } = preflight
    const live = new LiveObjects(kube, [...preflight.overlay.objects, ...preflight.overlay.fallback])
    const { overlay: desired, rendering, choices, added = [], ...origin } = await decideDesired(preflight, live)
    const [liveSubscriptions, pairs, fallback] = await together([
      live.subscriptions,
      live.pairs(desired.objects),
      live.pairs(desired.fallback),
    ])
    const ownership = new Ownership(cluster.root, engine, [
      ...liveSubscriptions,
      ...pairs.flatMap((pair) => pair.live ?? []),
    ])
    const enginePackage = engine.operatorPackage
    const { isFromGit = false, isUnderWay = false, isLenient } = origin
    for (const notice of remainsNotices(choices, liveSubscriptions)) log.notice(notice)
    const unskipped = liveSubscriptions.filter((one) => !choices.skips(one))
    const plan = planApply({
      overlay: pairs,
      fallback,
      liveSubscriptions: unskipped,
      enginePackage,
      ownership,
      isFromGit,
      isLenient,
    })
    const ours = plan.tiers.flat().flatMap(({ manifest, claim }) => (claim === 'ours' ? [manifest] : []))
    if (isFromGit) for (const field of secretFields(ours)) log.mask(field)
    return { ...plan, reserved: desired.reserved, added, rendering, isUnderWay, liveSubscriptions, choices }
  },
}

/** Adds the channel that was chosen after preflight, on a cluster whose catalog did not serve then. */
export function withLateChoices({ choices, ...plan }: OverlayPlan): ApplyPlan {
  const chosen = (item: Item): Item[] => choices.applyTo([item.manifest]).map((manifest) => ({ ...item, manifest }))
  return { ...plan, tiers: plan.tiers.map((tier) => tier.flatMap(chosen)) }
}

function rightsToApply(object: Manifest): Right[] {
  // A role may grant only what its maker holds, unless the maker has these two verbs.
  const isRole = isKind(object, KINDS.role) || isKind(object, KINDS.clusterRole)
  return rightsTo(isRole ? [...WRITE, 'escalate', 'bind'] : WRITE, [object], object.metadata.namespace)
}
