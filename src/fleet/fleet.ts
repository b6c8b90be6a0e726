import { isMapping } from '../core/json.ts'
import { parseDuration } from '../inputs/values.ts'
import { layeredClusters, wavesOf, type LayeredCluster } from './layers.ts'
import type { ClusterSettings, FleetDocument } from './schema.ts'

/** One cluster of the fleet file, with the defaults, its wave's settings and the placeholders filled in. */
export interface Cluster {
  readonly name: string
  readonly wave: string
  readonly labels: Readonly<Record<string, string>>
  readonly runsOn: readonly string[]
  readonly environment: string
  /** The paths of scripts in the caller's repository. */
  readonly before?: string
  readonly after?: string
  readonly with: Readonly<Record<string, string>>
  /** Maps an input of the action to the name of the GitHub secret that holds its value. */
  readonly secrets: Readonly<Record<string, string>>
}

export interface Fleet {
  readonly waves: readonly string[]
  /** By wave: how long it holds the next one. */
  readonly soaksMs: ReadonlyMap<string, number>
  readonly clusters: readonly Cluster[]
  /** One for each bad value that this run does not use. */
  readonly warnings?: readonly string[]
}

export const DEFAULT_RUNNER = 'ubuntu-latest'

type Scalar = string | number | boolean
type Pairs = Readonly<Record<string, Scalar | null>>
type Values = Readonly<Record<string, Scalar | Scalar[] | Pairs | undefined>>

export function fleetOf(document: FleetDocument): Fleet {
  const waves = wavesOf(document)
  return {
    waves: waves.map(({ name }) => name),
    soaksMs: new Map(waves.flatMap(({ name, soak }) => (soak ? [[name, parseDuration(soak)]] : []))),
    clusters: layeredClusters(document).map(clusterOf),
  }
}

/** A later layer beats an earlier one, key by key. */
export function clusterOf({ name, wave, layers }: LayeredCluster): Cluster {
  const all = layers.map(({ settings }) => settings)
  const last = all.reduce<ClusterSettings>((earlier, later) => ({ ...earlier, ...later }), {})
  // `${wave}` and `{{wave}}` belong to other languages, and a released fleet file may hold them as text.
  const fill = (text: string): string => text.replaceAll('{name}', name).replace(/(?<![{$])\{wave\}/g, wave)
  // GitHub allows neither dots nor dashes in the name of a secret.
  const fillSecretName = (text: string): string =>
    text.replace(/\{(name|wave)\}/g, (placeholder) => fill(placeholder).replace(/\W/g, '_').toUpperCase())
  return {
    name,
    wave,
    labels: merged(
      all.map(({ labels }) => labels),
      fill,
    ),
    runsOn: [last['runs-on'] ?? DEFAULT_RUNNER].flat().map(fill),
    environment: fill(last.environment ?? ''),
    before: fill(last.before ?? '') || undefined,
    after: fill(last.after ?? '') || undefined,
    with: merged(
      all.map((settings) => settings.with),
      fill,
    ),
    secrets: merged(
      all.map(({ secrets }) => secrets),
      fillSecretName,
    ),
  }
}

/** Whether the text has a word in braces. JSON, `{{ templates }}` and `${variables}` do not count. */
export function hasPlaceholder(text: string): boolean {
  return /(?<![{$])\{ *[a-z][\w.-]* *\}/i.test(text)
}

function merged(layers: readonly (Values | undefined)[], fill: (text: string) => string): Record<string, string> {
  const texts = new Map<string, string>()
  for (const [key, value = ''] of layers.flatMap((values = {}) => Object.entries(values))) {
    texts.set(key, fill(isMapping(value) ? withPairs(texts.get(key) ?? '', value) : [value].flat().join('\n')))
  }
  return Object.fromEntries(texts)
}

/** Adds pairs to `key=value` lines. A pair replaces the line of its key, and null removes that line. */
function withPairs(lines: string, pairs: Pairs): string {
  const kept = lines.split('\n').filter((line) => line && !Object.hasOwn(pairs, line.replace(/=.*/, '').trim()))
  const added = Object.entries(pairs).flatMap(([key, value]) => (value === null ? [] : `${key}=${value}`))
  return [...kept, ...added].join('\n')
}
