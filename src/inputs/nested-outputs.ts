// Finds the cluster's outputs where a module has put them inside another output.
import { resourceNameOf } from '../azure/resource-id.ts'
import { isMapping } from '../core/json.ts'
import { listOf } from '../core/problem.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { outputsInside, type Output } from './cluster-outputs.ts'
import { hasFact, outputsFor, valueAs } from './fact-names.ts'
import { FACT_SYNTAX, type FactName } from './fact-syntax.ts'

const IDENTITY: readonly FactName[] = ['cluster-name', 'cluster-id', 'api-url']
/** Such a name of an output says that it is about the cluster, and not about which one. */
const GENERIC_KEY = /^(aro|hcp|aro[-_]?hcp|openshift|module)?[-_]?(cluster)?[-_]?(outputs?|facts|info|details)?$/i

interface NestedCluster {
  readonly outputs: readonly Output[]
  /** The key that it lies under. Items of a list have none. */
  readonly key?: string
  /** The name that its own outputs give it. */
  readonly name?: string
  /** Whether it is an entry of a map or list, and not an output itself. */
  readonly isEntry: boolean
  readonly sensitive: boolean
}

/**
 * The outputs of the nested cluster that `wanted` or the outer outputs name, or of the only one. Throws a BadValue where
 * it would have to guess.
 */
export function nestedOutputs(outer: readonly Output[], wanted: string | undefined): readonly Output[] {
  const found = outer.filter(({ key }) => key !== 'platform').flatMap(clustersIn)
  if (hasFact(outer, IDENTITY)) return sameClusterIn(found, outer)
  const identified = found.filter(({ outputs }) => hasFact(outputs, IDENTITY))
  // Beside facts that can serve alone, an output that is about another kind of cluster is no error.
  const clusters = hasFact(outer) ? identified.filter(hasValidIdentity) : identified.length > 0 ? identified : found
  if (clusters.length === 0) return []

  const matches = clusters.filter((cluster) => wanted === undefined || isCalled(cluster, wanted, clusters.length))
  const [only, other] = matches
  // Outputs that can serve alone may describe other clusters too, such as a hub.
  if (only && !other && wanted === undefined && hasFact(outer) && !isGeneric(only))
    throw new BadValue('it holds a cluster that may be another one', howToPick(clusters))
  if (only && !other) return only.outputs
  if (wanted === undefined) throw new BadValue('it holds several clusters', howToPick(clusters))
  if (!only) throw new BadValue('none of its clusters has the name that cluster-name gives', howToPick(clusters))
  throw new BadValue('several of its clusters have the name that cluster-name gives', 'Pass the outputs of only one.')
}

/** An output such as `cluster` adds to outer outputs that name the cluster, unless it contradicts them. */
function sameClusterIn(found: readonly NestedCluster[], outer: readonly Output[]): readonly Output[] {
  const [only, other] = found.filter(isGeneric)
  if (!only || other) return []
  const agrees = (fact: FactName): boolean =>
    new Set([outer, only.outputs].flatMap((outputs) => outputsFor(fact, outputs)).map(({ value }) => value)).size <= 1
  const outerKeys = new Set(outer.map(({ key }) => key))
  return IDENTITY.every(agrees) ? only.outputs.filter(({ key }) => !outerKeys.has(key)) : []
}

function isGeneric({ key, isEntry }: NestedCluster): boolean {
  return !isEntry && key !== undefined && GENERIC_KEY.test(key)
}

function clustersIn(output: Output): NestedCluster[] {
  const inner = outputsInside(output)
  if (isMapping(output.value) && hasFact(inner)) return [clusterOf(inner, output, false)]
  return inner
    .map((entry) => clusterOf(outputsInside(entry), entry, true))
    .filter(({ outputs }) => hasFact(outputs))
    .map((cluster) => (Array.isArray(output.value) ? { ...cluster, key: undefined } : cluster))
}

function clusterOf(outputs: readonly Output[], { name: key, sensitive }: Output, isEntry: boolean): NestedCluster {
  const valueOf = (fact: FactName): string | undefined => outputsFor(fact, outputs).map((one) => valueAs(fact, one))[0]
  const id = valueOf('cluster-id')
  const name = valueOf('cluster-name') ?? (id && resourceNameOf(id))
  return { outputs, key, name, isEntry, sensitive: sensitive || outputs.some((output) => output.sensitive) }
}

function hasValidIdentity({ outputs }: NestedCluster): boolean {
  return IDENTITY.every((fact) => outputsFor(fact, outputs).every((output) => valueAs(fact, output) !== undefined))
}

function isCalled(cluster: NestedCluster, wanted: string, count: number): boolean {
  const { key, name } = cluster
  if (count === 1 && name === undefined && isGeneric(cluster)) return true
  return [key, name].some((label) => label?.toLowerCase() === wanted.toLowerCase())
}

function howToPick(clusters: readonly NestedCluster[]): string {
  const names = clusters
    .flatMap(({ key, name, sensitive }) => (sensitive ? [] : (name ?? key ?? [])))
    .filter((name) => attempt(() => FACT_SYNTAX['cluster-name'](name)) === name)
  return names.length === clusters.length
    ? `Set cluster-name to one of: ${listOf(names)}.`
    : "Set cluster-name to the cluster's name, or to its key in the map."
}
