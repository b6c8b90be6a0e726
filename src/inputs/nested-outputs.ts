// Finds the cluster's outputs where a module has put them inside another output.
import { isMapping } from '../core/json.ts'
import { listOf } from '../core/problem.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { outputsInside, type Output } from './cluster-outputs.ts'
import { hasFact, outputsFor, valueAs } from './fact-names.ts'
import { FACT_SYNTAX, type FactName } from './fact-syntax.ts'

const IDENTITY: readonly FactName[] = ['cluster-name', 'cluster-id', 'api-url']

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
 * The outputs of the nested cluster that `wanted` names, or of the only one. There are none if the outer outputs say
 * themselves which cluster they are for. Throws a BadValue where it would have to guess.
 */
export function nestedOutputs(outer: readonly Output[], wanted: string | undefined): readonly Output[] {
  if (hasFact(outer, IDENTITY)) return []
  const found = outer.filter(({ key }) => key !== 'platform').flatMap(clustersIn)
  const identified = found.filter(({ outputs }) => hasFact(outputs, IDENTITY))
  // Beside facts that can serve alone, an output that is about another kind of cluster is no error.
  const clusters = hasFact(outer) ? identified.filter(hasValidIdentity) : identified.length > 0 ? identified : found
  if (clusters.length === 0) return []

  const matches = clusters.filter((cluster) => wanted === undefined || isCalled(cluster, wanted, clusters.length))
  const [only, other] = matches
  if (only && !other) return only.outputs
  if (wanted === undefined) throw new BadValue('it holds several clusters', howToPick(clusters))
  if (!only) throw new BadValue('none of its clusters has the name that cluster-name gives', howToPick(clusters))
  throw new BadValue('several of its clusters have the name that cluster-name gives', 'Pass the outputs of only one.')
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
  const name = valueOf('cluster-name') ?? valueOf('cluster-id')?.replace(/.*\//, '')
  return { outputs, key, name, isEntry, sensitive: sensitive || outputs.some((output) => output.sensitive) }
}

function hasValidIdentity({ outputs }: NestedCluster): boolean {
  return IDENTITY.every((fact) => outputsFor(fact, outputs).every((output) => valueAs(fact, output) !== undefined))
}

function isCalled({ key, name, isEntry }: NestedCluster, wanted: string, count: number): boolean {
  // The name of a lone output, such as `cluster`, says nothing about which cluster it is.
  if (count === 1 && !isEntry && name === undefined) return true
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
