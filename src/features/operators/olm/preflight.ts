import type { Problem } from '../../../core/problem.ts'
import { KINDS, type Deployment } from '../../../kube/kinds.ts'
import { describe, isKind, keyOf, type KubeObject } from '../../../kube/objects.ts'
import {
  catalogRef,
  isServing,
  offerFor,
  packageMissing,
  sourceProblem,
  unlistedNotice,
  type CatalogSource,
  type PackageManifest,
} from './catalog.ts'
import { channelName, channelOf, channelProblem, holds, newerChannels } from './channels.ts'
import { isOfPackage, isRunning, type ClusterServiceVersion } from './csv.ts'
import { duplicateProblem, duplicatesOf, isBlamedBy, isUnclaimed, orphanProblem } from './duplicates.ts'
import { areDisjoint, groupProblem, secondGroupProblem, type OperatorGroup } from './operator-group.ts'
import { inNamespaceOf, isSameSubscription, WHERE_TO_EDIT, type Subscription } from './subscription.ts'

/** OLM's objects in the whole cluster, without copied CSVs. */
export interface Inventory {
  readonly subscriptions: readonly Subscription[]
  readonly csvs: readonly ClusterServiceVersion[]
  readonly groups: readonly OperatorGroup[]
  readonly catalogs: readonly CatalogSource[]
  /** Undefined if the credential may not list them. */
  readonly deployments?: readonly Deployment[]
}

export interface WantedOperators {
  /** What the run is about to apply. */
  readonly objects: readonly KubeObject[]
  readonly subscriptions: readonly Subscription[]
}

/** What the package server says about one Subscription. */
export interface PackageLookup {
  /** The package in every catalog that has it. Undefined when the server does not answer. */
  readonly offers: readonly PackageManifest[] | undefined
  /** The Subscription's catalog is known to lack the package. Absence alone may mean that the server is refilling. */
  readonly isMissing: boolean
}

export interface Findings {
  readonly problems: Problem[]
  /** Those of `problems` where applying the overlay would break other operators too, so that none can be ignored. */
  readonly harmful: Problem[]
  readonly notices: string[]
}

/** Returns all that is known, before the first write, to keep this operator from installing. */
export function checkOperator(
  subscription: Subscription,
  lookup: PackageLookup,
  cluster: Inventory,
  wanted: WantedOperators,
): Findings {
  const operator = operatorOf(subscription, lookup, cluster)
  const { problems, notices } = catalogFindings(operator, cluster, wanted.objects)
  const harmful = secondGroups(subscription, cluster, wanted)
  return {
    harmful,
    problems: [
      ...problems,
      ...(harmful.length > 0 ? harmful : groupProblems(operator, cluster, wanted)),
      ...duplicateProblems(operator, cluster, wanted),
    ],
    notices,
  }
}

/** The part of `checkOperator` that is about the catalog and the installed version. `objects` may bring the catalog. */
export function checkCatalog(
  subscription: Subscription,
  lookup: PackageLookup,
  cluster: Inventory,
  objects: readonly KubeObject[],
): Omit<Findings, 'harmful'> {
  return catalogFindings(operatorOf(subscription, lookup, cluster), cluster, objects)
}

interface Operator {
  /** The wanted spec with the live status. */
  readonly subscription: Subscription
  readonly installed: ClusterServiceVersion | undefined
  readonly lookup: PackageLookup
}

function operatorOf(subscription: Subscription, lookup: PackageLookup, cluster: Inventory): Operator {
  const live = cluster.subscriptions.find((other) => isSameSubscription(other, subscription))
  const installed = inNamespaceOf(subscription, cluster.csvs).find(
    ({ metadata }) => metadata.name === live?.status?.installedCSV,
  )
  return { subscription: { ...subscription, status: live?.status }, installed, lookup }
}

function catalogOf(subscription: Subscription, objects: readonly KubeObject[]): CatalogSource | undefined {
  const key = keyOf(catalogRef(subscription))
  return objects.find((object) => object.kind === KINDS.catalogSource.kind && keyOf(object) === key)
}

function catalogFindings(
  operator: Operator,
  cluster: Inventory,
  objects: readonly KubeObject[],
): Omit<Findings, 'harmful'> {
  const { subscription, installed, lookup } = operator
  const catalog = catalogOf(subscription, cluster.catalogs)
  const planned = catalogOf(subscription, objects)
  const noSource = sourceProblem(subscription, Boolean(catalog ?? planned))
  if (noSource && !isRunning(installed)) return { problems: [noSource], notices: [] }

  if (!isServing(catalog, lookup.offers)) {
    const notice = `${describe(catalogRef(subscription))} does not serve its packages now. They are checked when it does.`
    return { problems: [], notices: [notice] }
  }

  const offer = offerFor(subscription, lookup.offers)
  if (!offer && !lookup.isMissing) return { problems: [], notices: [unlistedNotice(subscription, lookup.offers)] }
  const problem = offer ? channelProblem(subscription, offer, installed) : packageMissing(subscription, lookup.offers)
  // The overlay may be about to point its own catalog at an image that has what is missing.
  if (problem) return { problems: planned && isRepointed(catalog, planned) ? [] : [problem], notices: [] }

  const [newest] = newerChannels(subscription, offer)
  const notice = `${subscription.spec.name} is on channel ${channelName(subscription, offer)}, and the catalog has ${newest?.name}. To move, set spec.channel of ${describe(subscription)}. ${WHERE_TO_EDIT}`
  return { problems: [], notices: newest ? [notice] : [] }
}

export function isRepointed(live: CatalogSource | undefined, planned: CatalogSource): boolean {
  return live?.spec?.image !== planned.spec?.image || live?.spec?.address !== planned.spec?.address
}

/** The OperatorGroups of the Subscription's namespace: those that the overlay brings, and the others that exist. */
function groupsOf(
  subscription: Subscription,
  cluster: Inventory,
  wanted: WantedOperators,
): Record<'planned' | 'others', OperatorGroup[]> {
  const planned = inNamespaceOf(subscription, wanted.objects).filter((object) => isKind(object, KINDS.operatorGroup))
  const others = inNamespaceOf(subscription, cluster.groups).filter(
    (group) => !planned.some(({ metadata }) => metadata.name === group.metadata.name),
  )
  return { planned, others }
}

function secondGroups(subscription: Subscription, cluster: Inventory, wanted: WantedOperators): Problem[] {
  const { planned, others } = groupsOf(subscription, cluster, wanted)
  const [ours] = planned
  return ours ? others.map((existing) => secondGroupProblem(ours, existing)) : []
}

function groupProblems(operator: Operator, cluster: Inventory, wanted: WantedOperators): Problem[] {
  const { subscription, installed, lookup } = operator
  const { planned, others } = groupsOf(subscription, cluster, wanted)
  const head = channelOf(subscription, offerFor(subscription, lookup.offers))?.currentCSVDesc
  const installModes = installed?.spec?.installModes ?? head?.installModes
  const problem = groupProblem(subscription, [...planned, ...others], { ...head, installModes })
  return problem ? [problem] : []
}

function duplicateProblems(operator: Operator, cluster: Inventory, wanted: WantedOperators): Problem[] {
  const { subscription, installed, lookup } = operator
  const isHere = (object: KubeObject): boolean => object.metadata.namespace === subscription.metadata.namespace
  const groupOf = (object: KubeObject): OperatorGroup | undefined => inNamespaceOf(object, cluster.groups)[0]
  // Some operators are installed once per namespace, which is allowed if this one runs and the groups are disjoint.
  const coexists = (other: KubeObject): boolean =>
    isRunning(installed) && areDisjoint(groupOf(subscription), groupOf(other))

  const alsoWanted = duplicatesOf(subscription, wanted.subscriptions)
  const unwanted = duplicatesOf(subscription, cluster.subscriptions).filter(
    (duplicate) => !alsoWanted.some((other) => isSameSubscription(other, duplicate)) && !coexists(duplicate),
  )

  const channel = channelOf(subscription, offerFor(subscription, lookup.offers))
  const orphans = cluster.csvs
    .filter((csv) => isOfPackage(csv, subscription.spec.name) || (channel && holds(channel, csv.metadata.name)))
    .filter((csv) => isUnclaimed(csv, cluster) && !coexists(csv))
    // A new CSV exists for a moment before its Subscription names it.
    .filter((csv) => {
      const owners = inNamespaceOf(csv, cluster.subscriptions).filter(
        ({ spec }) => spec.name === subscription.spec.name,
      )
      return owners.every((owner) => isBlamedBy(owner, csv))
    })

  return [
    ...[...alsoWanted.filter(isHere), ...unwanted].map((duplicate) => duplicateProblem(subscription, duplicate)),
    ...orphans.map((csv) => orphanProblem(subscription, csv)),
  ]
}
