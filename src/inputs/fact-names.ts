// Which output stands for which cluster fact.
import { distance } from 'fastest-levenshtein'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { normalizeName, type Output } from './cluster-outputs.ts'
import { FACT_SYNTAX, type FactName } from './fact-syntax.ts'

export const FACT_NAMES = Object.keys(FACT_SYNTAX) as FactName[]

/** What public Terraform and Bicep modules for ARO call the facts. */
const OTHER_NAMES: Partial<Record<FactName, readonly string[]>> = {
  'cluster-name': ['aro_cluster_name'],
  'cluster-id': ['aro_cluster_id', 'resource_id', 'id'],
  'api-url': ['api_server_url', 'aro_api_server_url'],
}

export function terraformName(name: FactName): string {
  return name.replaceAll('-', '_')
}

/** The outputs that have a fact's own name, else the first that has another of its names and a value that fits. */
export function outputsFor(fact: FactName, outputs: readonly Output[]): Output[] {
  const named = (name: string): Output[] => outputs.filter(({ key }) => key === normalizeName(name))
  const own = named(fact)
  if (own.length > 0) return own
  // A name such as resource_id may as well belong to a vault or a network.
  return (OTHER_NAMES[fact] ?? [])
    .flatMap(named)
    .filter((output) => valueAs(fact, output) !== undefined)
    .slice(0, 1)
}

export function hasFact(outputs: readonly Output[], facts: readonly FactName[] = FACT_NAMES): boolean {
  return facts.some((fact) => outputsFor(fact, outputs).length > 0)
}

/** The output's value if it is valid for this fact. */
export function valueAs(fact: FactName, { value }: Output): string | undefined {
  const parsed = typeof value === 'string' ? attempt(() => FACT_SYNTAX[fact](value.trim())) : undefined
  return parsed instanceof BadValue ? undefined : parsed
}

/** The outputs whose name is `name` with one typing error, or with a prefix. */
export function nearMisses(name: string, outputs: readonly Output[]): Output[] {
  const wanted = normalizeName(name)
  const sorted = (key: string): string => Array.from(key).sort().join('')
  return outputs.filter(({ key }) => {
    if (key === wanted || key.length > 64) return false
    const edits = distance(key, wanted)
    return edits === 1 || (edits === 2 && sorted(key) === sorted(wanted)) || key.endsWith(wanted)
  })
}
