import { isMapping } from '../../../core/json.ts'
import type { Problem } from '../../../core/problem.ts'
import { describe } from '../../../kube/objects.ts'
import { isOfPackage, isRunning, propertiesOf, type ClusterServiceVersion } from './csv.ts'
import type { Observation } from './observation.ts'
import { isGenerated, isSameSubscription, type Subscription } from './subscription.ts'

/** A package or an API that an operator needs from another operator in its namespace. */
interface Requirement {
  readonly packageName?: string
  readonly group?: string
  readonly kind?: string
  /** It is one of several alternatives, so it may be absent. */
  readonly isOptional?: boolean
}

export function requirementsOf({ metadata }: ClusterServiceVersion): Requirement[] {
  const values = (type: string): Record<string, unknown>[] => propertiesOf(metadata.annotations, type).filter(isMapping)
  return [
    ...values('olm.package.required'),
    ...values('olm.gvk.required'),
    ...values('olm.constraint').flatMap(flatten),
  ]
}

/** A constraint nests packages and APIs under `all` and `any`. One under `not`, or in CEL, names no operator. */
function flatten(constraint: Record<string, unknown>): Requirement[] {
  const nested = (compound: unknown): Requirement[] =>
    isMapping(compound) && Array.isArray(compound.constraints)
      ? compound.constraints.filter(isMapping).flatMap(flatten)
      : []
  return [
    ...[constraint.package, constraint.gvk].filter(isMapping),
    ...nested(constraint.all),
    ...nested(constraint.any).map((requirement) => ({ ...requirement, isOptional: true })),
  ]
}

/** The Subscriptions of the operators that this one requires. OLM calls a CSV Succeeded even if those are dead. */
export function dependenciesOf({ subscription, csv, peers }: Observation): Subscription[] {
  if (!csv || !peers) return []
  const others = peers.subscriptions.filter((other) => !isSameSubscription(other, subscription))
  const csvOf = ({ status }: Subscription): ClusterServiceVersion | undefined =>
    peers.csvs.find(({ metadata }) => metadata.name === status?.installedCSV)
  const found = requirementsOf(csv).flatMap((requirement) => {
    if (requirement.packageName) return others.filter(({ spec }) => spec.name === requirement.packageName)
    if (peers.csvs.some((other) => provides(other, requirement)))
      return others.filter((other) => provides(csvOf(other), requirement))
    // Only its CSV says which APIs an operator has, so any dependency without one may be the provider.
    return requirement.isOptional ? [] : others.filter((other) => isGenerated(other) && !csvOf(other))
  })
  return [...new Set(found)]
}

/** Returns a problem if a required package has neither a Subscription nor a CSV that runs. */
export function missingDependency({ csv, peers }: Observation): Problem | undefined {
  if (!csv || !peers) return undefined
  const isPresent = (name: string): boolean =>
    peers.subscriptions.some(({ spec }) => spec.name === name) ||
    peers.csvs.some((other) => isOfPackage(other, name) && isRunning(other))
  const missing = requirementsOf(csv).find(
    ({ packageName, isOptional }) => packageName && !isOptional && !isPresent(packageName),
  )
  if (!missing) return undefined
  const { namespace } = csv.metadata
  return {
    code: 'REQUIREMENTS_NOT_MET',
    object: describe(csv),
    cause: `it requires the operator ${missing.packageName}, which has no Subscription in ${namespace} and does not run there`,
    fix: `Delete any CSV that is left of it, and run in mode apply, which has OLM install it again. To see the namespace: oc get subscription.operators.coreos.com,csv -n ${namespace}`,
  }
}

function provides(csv: ClusterServiceVersion | undefined, { group, kind }: Requirement): boolean {
  return propertiesOf(csv?.metadata.annotations, 'olm.gvk').some(
    (api) => isMapping(api) && api.group === group && api.kind === kind,
  )
}
