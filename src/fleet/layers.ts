// A cluster's settings come from up to three places in the fleet file: the defaults, its wave and its own entry.
import { isMapping } from '../core/json.ts'
import type { ClusterSettings, FleetDocument, WaveEntry } from './schema.ts'

/** A place in the fleet file, such as `['clusters', 2, 'with', 'timeout']`. */
export type Path = readonly PropertyKey[]

export interface Layer {
  readonly path: Path
  readonly settings: ClusterSettings
}

export interface LayeredCluster {
  readonly name: string
  /** It is empty if the file leaves the wave open. */
  readonly wave: string
  /** A later layer beats an earlier one. */
  readonly layers: readonly Layer[]
}

export function wavesOf({ waves = ['all'] }: FleetDocument): WaveEntry[] {
  return waves.map((wave) => (typeof wave === 'string' ? { name: wave } : wave))
}

export function layeredClusters(document: FleetDocument): LayeredCluster[] {
  const { defaults = {}, clusters } = document
  const waves = wavesOf(document)
  const onlyWave = waves.length === 1 ? waves[0]?.name : undefined
  return clusters.map(({ name, ...own }, index) => {
    const wave = own.wave ?? defaults.wave ?? onlyWave ?? ''
    const waveIndex = waves.findIndex((one) => one.name === wave)
    const layers = [
      { path: ['defaults'], settings: defaults },
      { path: ['waves', waveIndex], settings: waves[waveIndex] ?? {} },
      { path: ['clusters', index], settings: own },
    ]
    return { name, wave, layers }
  })
}

/** The place that gives a cluster its value for `key`, or for the entry `entry` of the map `key`. */
export function originOf(layers: readonly Layer[], key: keyof ClusterSettings, entry?: string): Path {
  const layer = layers.findLast(({ settings: { [key]: value } }) =>
    entry === undefined ? value !== undefined : isMapping(value) && Object.hasOwn(value, entry),
  )
  return [...(layer?.path ?? []), key, ...(entry === undefined ? [] : [entry])]
}

export function nameOf(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
  return steps.join('').slice(1) || 'the file'
}
