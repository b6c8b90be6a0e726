// What can be wrong with a fleet file that fits the schema.
import { getOrInsert } from '../core/get-or-insert.ts'
import { parseDuration } from '../inputs/values.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { clusterOf, hasPlaceholder, type Cluster } from './fleet.ts'
import { inputFault } from './input-fault.ts'
import { layeredClusters, nameOf, originOf, wavesOf, type Layer, type LayeredCluster, type Path } from './layers.ts'
import type { FleetDocument, WaveEntry } from './schema.ts'

/** GitHub stops a job on its own runners after six hours. */
const LONGEST_SOAK_HOURS = 5
const PLACEHOLDER_FIX = 'Use {name} or {wave}. There is no other placeholder, and no expression.'

export interface Fault {
  readonly path: Path
  readonly cause: string
  readonly fix: string
  /** Set if the fault is in a value, and so harms only these clusters. `input` is its key under `with`. */
  readonly clusters?: readonly string[]
  readonly input?: string
}

/** A fault in the defaults or in a wave is reported once, at its own place. */
export function faultsIn(document: FleetDocument): Fault[] {
  const waves = wavesOf(document)
  const clusters = layeredClusters(document)
  // Most clusters share their values, and a certificate takes time to parse.
  const checked = new Map<string, { fault?: BadValue }>()
  const check: typeof inputFault = (input, value) =>
    getOrInsert(checked, `${input}=${value}`, () => ({ fault: inputFault(input, value) })).fault

  const ofValues = clusters.flatMap((layered) => {
    const cluster = clusterOf(layered)
    const own = [...inputFaults(cluster, layered.layers, check), ...placeholderFaults(cluster, layered.layers)]
    return own.map((fault) => ({ ...fault, clusters: [cluster.name] }))
  })
  const faults = [...waves.flatMap(waveFaults), ...clusterFaults(clusters, waves), ...ofValues]
  return [...Map.groupBy(faults, ({ path }) => nameOf(path)).values()].flatMap(asOne)
}

function asOne(same: readonly Fault[]): Fault[] {
  const clusters = same.flatMap((fault) => fault.clusters ?? [])
  return same.slice(0, 1).map((first) => (first.clusters ? { ...first, clusters } : first))
}

function waveFaults({ name, soak }: WaveEntry, index: number, waves: readonly WaveEntry[]): Fault[] {
  if (waves.findIndex((wave) => wave.name === name) < index) {
    return [{ path: ['waves', index], cause: `the wave ${name} is listed twice`, fix: 'List each wave once.' }]
  }
  const soakMs = soak ? attempt(() => parseDuration(soak)) : 0
  if (typeof soakMs === 'number' && soakMs <= LONGEST_SOAK_HOURS * 3_600_000) return []
  const path = ['waves', index, 'soak']
  const cause = `${nameOf(path)} is not a duration of at most ${LONGEST_SOAK_HOURS} h`
  const fix = "Give a duration such as 30m. For a longer hold, give the next wave's environment a wait timer."
  return [{ path, cause, fix }]
}

function clusterFaults(clusters: readonly LayeredCluster[], entries: readonly WaveEntry[]): Fault[] {
  const waves = entries.map(({ name }) => name)
  const faults: Fault[] = []
  // GitHub ignores letter case in the names of concurrency groups.
  const seen = new Set<string>()
  clusters.forEach(({ name, wave }, index) => {
    if (seen.has(name.toLowerCase())) {
      const fix = 'Give each cluster a name of its own; letter case makes no difference.'
      faults.push({ path: ['clusters', index, 'name'], cause: `the name ${name} is used twice`, fix })
    }
    seen.add(name.toLowerCase())
    if (!waves.includes(wave)) {
      const cause = wave ? `${name} is in the wave ${wave}, which \`waves\` does not list` : `${name} has no wave`
      faults.push({ path: ['clusters', index, 'wave'], cause, fix: `Set \`wave\` to one of: ${waves.join(', ')}.` })
    }
  })
  return faults
}

function inputFaults(cluster: Cluster, layers: readonly Layer[], check: typeof inputFault): Fault[] {
  return Object.entries(cluster.with).flatMap(([input, value]) => {
    const path = originOf(layers, 'with', input)
    // An annotation is free text, in which braces may be meant as they stand. The rollout warns of those.
    if (hasPlaceholder(value) && input !== 'gitops-bridge-annotations') return { ...unknownPlaceholder(path), input }
    const fault = check(input, value)
    return fault ? { path, input, cause: `${nameOf(path)}: ${fault.message}`, fix: fault.fix ?? 'Correct it.' } : []
  })
}

/** GitHub creates any environment that a job names, without protection. So no brace may be left in these values. */
function placeholderFaults(cluster: Cluster, layers: readonly Layer[]): Fault[] {
  const { environment, runsOn, before = '', after = '', secrets, labels } = cluster
  const hasBrace = (text: string): boolean => /[{}]/.test(text)
  const values = [
    ['environment', environment],
    ['runs-on', runsOn.join()],
    ['before', before],
    ['after', after],
  ] as const
  return [
    ...values.flatMap(([key, value]) => (hasBrace(value) ? [originOf(layers, key)] : [])),
    ...Object.entries(secrets).flatMap(([key, name]) => (hasBrace(name) ? [originOf(layers, 'secrets', key)] : [])),
    ...Object.entries(labels).flatMap(([key, text]) => (hasPlaceholder(text) ? [originOf(layers, 'labels', key)] : [])),
  ].map(unknownPlaceholder)
}

function unknownPlaceholder(path: Path): Fault {
  return { path, cause: `${nameOf(path)} has an unknown placeholder`, fix: PLACEHOLDER_FIX }
}
