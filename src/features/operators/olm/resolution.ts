import type { Problem } from '../../../core/problem.ts'
import { shellWord } from '../../../core/shell.ts'
import { failed, suspect, type Verdict } from '../../../core/verdict.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { describe, type Ref } from '../../../kube/objects.ts'
import { podTrouble } from '../../../kube/pods.ts'
import { catalogRef, isServing, offerFor, packageMissing, sourceProblem, stateOf } from './catalog.ts'
import { channelProblem, tooNewProblem } from './channels.ts'
import { isOfPackage, type ClusterServiceVersion } from './csv.ts'
import { duplicateProblem, duplicatesOf, isBlamedBy, isUnclaimed, orphanProblem } from './duplicates.ts'
import { installs } from './install-plan.ts'
import { isAwaited, OLM_GRACE_MS, type Assessment, type Observation, type Policy, type Supply } from './observation.ts'
import { conditionMessage, ocCommand, WHERE_TO_EDIT, type Subscription } from './subscription.ts'

/** The catalog that OLM could not read. Any catalog that the namespace can see blocks all of its Subscriptions. */
export function blamedCatalog(subscription: Subscription): Ref | undefined {
  const [, namespace, name] = /error using catalogsource ([\w.-]+)\/([\w.-]+)/.exec(complaintOf(subscription)) ?? []
  return name ? { ...KINDS.catalogSource, namespace, name } : undefined
}

/** The other Subscription for which OLM found nothing. */
export function blamedNeighbour(
  subscription: Subscription,
  subscriptions: readonly Subscription[] = [],
): Subscription | undefined {
  const named = [...complaintOf(subscription).matchAll(/subscription ([\w.-]+) exists/g)].map(([, name]) => name)
  if (named.includes(subscription.metadata.name)) return undefined
  return subscriptions.find(({ metadata }) => named.includes(metadata.name))
}

/** Finds why OLM makes no plan. OLM's message may be stale, so a failure is final only if another object proves it. */
export function assessResolution(observation: Observation, policy: Policy): Assessment | undefined {
  const proven = ownProblem(observation) ?? neighbourProblem(observation, policy)
  if (proven) return { verdict: failed(proven) }
  const outage = catalogOutage(observation)
  if (outage) return { verdict: outage }

  const { subscription, offers, neighbourhood } = observation
  const complaint = conditionMessage(subscription, 'ResolutionFailed')
  if (complaint === undefined) return undefined
  const neighbour = blamedNeighbour(subscription, neighbourhood?.subscriptions)
  const unoffered = offerFor(subscription, offers) ? undefined : unofferedByOlm(subscription)
  const problem =
    unoffered ??
    tooNewProblem(subscription, offerFor(subscription, offers), complaint, policy.openshiftVersion) ??
    unresolved(subscription, neighbour, complaint)
  const present = [...(neighbourhood?.subscriptions ?? []), ...(neighbourhood?.csvs ?? [])].map(describe)
  return {
    verdict: suspect(problem, unoffered ? OLM_GRACE_MS.statusLag : OLM_GRACE_MS.resolution),
    remedy: { action: 'nudge', situation: [complaint, ...present].join() },
  }
}

function ownProblem({ subscription, csv, offers, catalogs = [], neighbourhood }: Observation): Problem | undefined {
  const catalog = catalogs.find(({ source }) => describe(source) === describe(catalogRef(subscription)))?.source
  const noSource = sourceProblem(subscription, catalog !== undefined)
  if (noSource) return noSource

  const unoffered = offerProblem(subscription, { catalog, offers }, csv)
  if (unoffered) return unoffered

  const { subscriptions = [], csvs = [], plans = [] } = neighbourhood ?? {}
  const [duplicate] = duplicatesOf(subscription, subscriptions)
  if (duplicate) return duplicateProblem(subscription, duplicate)
  const orphan = csvs
    .filter((other) => isBlamedBy(subscription, other) && isOfPackage(other, subscription.spec.name))
    .filter((other) => isUnclaimed(other, { subscriptions, csvs }))
    // OLM's complaint may be old, and about an earlier CSV with the name of the one that a plan is creating now.
    .find((other) => !plans.some((plan) => plan.status?.phase === 'Installing' && installs(plan, other.metadata.name)))
  return orphan && orphanProblem(subscription, orphan)
}

function neighbourProblem({ subscription, neighbourhood }: Observation, policy: Policy): Problem | undefined {
  const neighbour = blamedNeighbour(subscription, neighbourhood?.subscriptions)
  const problem = neighbour && offerProblem(neighbour, neighbourhood?.blamedSupply ?? {}, undefined)
  // The run reports this very problem for an operator of its own, so it stays one error.
  if (!problem || isAwaited(neighbour, policy)) return problem
  return unresolved(subscription, neighbour, problem.cause)
}

function offerProblem(
  subscription: Subscription,
  { catalog, offers }: Supply,
  installed: ClusterServiceVersion | undefined,
): Problem | undefined {
  if (!isServing(catalog, offers) || !offers) return undefined
  const offer = offerFor(subscription, offers)
  if (offer) return channelProblem(subscription, offer, installed)
  // The package server can lag behind a catalog, so OLM must miss the package as well.
  return isPackageMissed(subscription) ? packageMissing(subscription, offers) : undefined
}

export function isPackageMissed(subscription: Subscription): boolean {
  return complaintOf(subscription).includes(`no operators found in package ${subscription.spec.name} in`)
}

/** What OLM says is missing of the Subscription's present spec, for when the package server cannot confirm it. */
function unofferedByOlm(subscription: Subscription): Problem | undefined {
  const { name, channel, source, sourceNamespace } = subscription.spec
  if (isPackageMissed(subscription)) return packageMissing(subscription)
  if (!complaintOf(subscription).includes(`no operators found in channel ${channel} of package ${name} in`))
    return undefined
  return {
    code: 'CHANNEL_MISSING',
    object: describe(subscription),
    cause: `OLM finds no channel ${channel} of package ${name} in catalog ${source}`,
    fix: `Correct spec.channel. ${WHERE_TO_EDIT}\nTo see the channels once the package server answers: oc describe packagemanifest ${shellWord(name)} -n ${shellWord(sourceNamespace)}`,
  }
}

export function catalogOutage({
  subscription,
  offers,
  catalogs = [],
}: Pick<Observation, 'subscription' | 'offers' | 'catalogs'>): Verdict | undefined {
  const down = catalogs.find(({ source }) => !isServing(source, offers))
  if (!down) return undefined
  const { source, pods } = down
  const isOwn = describe(source) === describe(catalogRef(subscription))
  const problem: Problem = {
    code: 'CATALOG_UNAVAILABLE',
    object: describe(source),
    cause: `it does not serve (${stateOf(source) ?? 'no status yet'})${isOwn ? '' : ', and OLM installs nothing from other catalogs meanwhile'}`,
    fix: `Repair it${isOwn ? '' : ` or remove it (${ocCommand('delete', source)})`}. For the reason: oc describe pod -n ${source.metadata.namespace} -l olm.catalogSource=${source.metadata.name}`,
  }
  const trouble = podTrouble(pods)
  if (trouble?.state !== 'suspect') return suspect(problem, OLM_GRACE_MS.catalog)
  const { object, cause, fix } = trouble.problem
  const explained = { cause: `${problem.cause}; ${object}: ${cause}`, fix: `${fix}\n${problem.fix}` }
  return suspect({ ...problem, ...explained }, OLM_GRACE_MS.catalog)
}

function unresolved(subscription: Subscription, neighbour: Subscription | undefined, detail: string): Problem {
  const about = { code: 'RESOLUTION_FAILED', object: describe(subscription) } as const
  if (neighbour) {
    return {
      ...about,
      cause: `its neighbour ${describe(neighbour)} cannot be resolved, which blocks the whole namespace: ${detail}`,
      fix: `Correct that Subscription or remove it, then run again: ${ocCommand('delete', neighbour)}`,
    }
  }
  return {
    ...about,
    cause: `OLM cannot resolve the namespace: ${detail}`,
    fix: `Correct or remove what the message names, then run again. To see the namespace: oc get subscription.operators.coreos.com,csv -n ${subscription.metadata.namespace}`,
  }
}

function complaintOf(subscription: Subscription): string {
  return conditionMessage(subscription, 'ResolutionFailed') ?? ''
}
