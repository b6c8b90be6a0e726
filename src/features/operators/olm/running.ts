import type { Problem } from '../../../core/problem.ts'
import { ready, suspect, waiting } from '../../../core/verdict.ts'
import { describe, writtenAt } from '../../../kube/objects.ts'
import { offerFor, unlistedNotice } from './catalog.ts'
import { channelOf, upgradeBlock } from './channels.ts'
import { isLeaving, type ClusterServiceVersion } from './csv.ts'
import { missingDependency } from './dependencies.ts'
import { lacksConfig } from './deployments.ts'
import { approveCommand } from './install-plan.ts'
import { OLM_GRACE_MS, type Assessment, type Observation, type Policy } from './observation.ts'
import { assessResolution } from './resolution.ts'
import { CHECK_OLM, conditionMessage, type Subscription } from './subscription.ts'
import { assessUnpacking } from './unpacking.ts'

/** OLM usually answers a changed Subscription within three seconds. */
const REACTION_MS = 10_000
/** No event tells that the time for a passing state is over. */
const RECHECK_MS = 2_000

/** The newest CSV of the channel, if OLM has yet to move the operator there and no approval holds it back. */
export function headAhead({ subscription, csv, offers, isHeld }: Observation): string | undefined {
  const head = channelOf(subscription, offerFor(subscription, offers))?.currentCSV
  return isHeld || head === csv?.metadata.name ? undefined : head
}

/** Assesses an operator that runs. It is ready once OLM is done with it, with warnings for what blocks its upgrades. */
export function assessRunning(csv: ClusterServiceVersion, observation: Observation, policy: Policy): Assessment {
  const { subscription, offers, catalogs } = observation
  const complaint = conditionMessage(subscription, 'ResolutionFailed')
  const resolution = complaint !== undefined || catalogs ? assessResolution(observation, policy) : undefined
  const { verdict = ready, remedy } = resolution ?? {}
  const problem = 'problem' in verdict ? verdict.problem : undefined
  if (resolution && problem && isUnoffered(subscription, problem)) return resolution

  // A nudge comes with a complaint that no other object confirms, and that OLM may be about to drop.
  const reaction = remedy && awaitedReaction(csv, observation, policy)
  if (reaction) return passing(reaction)
  // Every upgrade raises this complaint in passing.
  const stall = remedy && complaint?.includes('is not referenced by a subscription') ? undefined : problem

  const missing = missingDependency(observation)
  if (missing) {
    return { verdict: suspect(missing, OLM_GRACE_MS.resolution), remedy: { action: 'nudge', situation: missing.cause } }
  }
  const lastFailure =
    conditionMessage(subscription, 'InstallPlanFailed') ?? conditionMessage(subscription, 'BundleUnpackFailed')
  const head = stall || lastFailure ? undefined : headAhead(observation)
  const isUnconfigured = lacksConfig(observation)
  const isBusy = [writtenAt(subscription), csv.status?.lastTransitionTime].some((time) =>
    policy.isWithin(time, OLM_GRACE_MS.resolution),
  )
  if (head && (isBusy || isUnpackingWell(observation)))
    return { ...passing(`${csv.metadata.name} runs, and OLM has yet to move it on to ${head}`), remedy }
  if (isUnconfigured && isBusy) return { ...passing('OLM has yet to apply its spec.config'), remedy }

  const offer = offerFor(subscription, offers)
  const runs = `${csv.metadata.name} runs, but`
  const warnings = [
    upgradeBlock(subscription, offer, csv, policy.openshiftVersion),
    stall && `${runs} may get no upgrades. ${stall.object}: ${stall.cause}. ${stall.fix}`,
    lastFailure && `${runs} OLM's last install or upgrade in its namespace failed: ${lastFailure}`,
    head &&
      `${runs} OLM has not moved it on to ${head}, the newest of its channel. Another operator in its namespace may require this version. ${CHECK_OLM}`,
    isUnconfigured && `${runs} without the spec.config of ${describe(subscription)}. ${CHECK_OLM}`,
  ]
  const notices = [heldNotice(csv, observation), !offer && !stall && unlistedNotice(subscription, offers)]
  return { verdict: ready, remedy, warnings: given(warnings), notices: given(notices) }
}

/** Whether the Subscription itself asks for what its catalog does not have, which preflight would refuse too. */
function isUnoffered(subscription: Subscription, { code, object }: Problem): boolean {
  return object === describe(subscription) && (code === 'CHANNEL_MISSING' || code === 'PACKAGE_MISSING')
}

/** What OLM is about to do by itself, after which its complaint may go. A nudge before that would be wasted. */
function awaitedReaction(
  csv: ClusterServiceVersion,
  { neighbourhood }: Observation,
  policy: Policy,
): string | undefined {
  const replaced = neighbourhood?.csvs.find((other) => other.metadata.name === csv.spec?.replaces && isLeaving(other))
  if (replaced && policy.isWithin(csv.status?.lastTransitionTime, OLM_GRACE_MS.resolution))
    return `OLM has yet to remove ${replaced.metadata.name}`
  const isEdited = neighbourhood?.subscriptions.some((one) => policy.isWithin(writtenAt(one), REACTION_MS))
  return isEdited ? 'OLM has yet to resolve its namespace again' : undefined
}

/** The condition can stay after an unpack has ended, so only a Job shows that one is under way. */
function isUnpackingWell(observation: Observation): boolean {
  const hasActiveJob = observation.unpacking?.jobs.some(({ status }) => status?.active) ?? false
  return hasActiveJob && assessUnpacking(observation).verdict.state === 'waiting'
}

function heldNotice(csv: ClusterServiceVersion, { subscription, isHeld }: Observation): string | undefined {
  const { currentCSV, installPlanRef } = subscription.status ?? {}
  if (!isHeld || !installPlanRef) return undefined
  const command = approveCommand(installPlanRef.name, subscription.metadata.namespace)
  return `${csv.metadata.name} runs, and its upgrade to ${currentCSV} waits for approval. To upgrade, review that plan, then: ${command}`
}

function passing(reason: string): Assessment {
  return { verdict: { ...waiting(reason), recheckMs: RECHECK_MS } }
}

function given(texts: readonly (string | false | undefined)[]): string[] {
  return texts.flatMap((text) => (text ? [text] : []))
}
