import { Failure } from '../core/problem.ts'
import { clip } from '../report/plain-text.ts'
import type { Cluster, Fleet } from './fleet.ts'

/** The key of a term that matches the cluster's name. It cannot clash with a label, as no term's label holds `=`. */
const NAME = '='

interface Term {
  readonly term: string
  readonly key: string
  readonly excludes: boolean
  readonly matches: (cluster: Cluster) => boolean
}

/**
 * The clusters that a selection such as `prod-*, region=eu` means. Terms for the same thing (the name, or one label)
 * are alternatives, and terms for different things must all hold. No terms mean all clusters. A term
 * that starts with `!` takes its clusters out of what the others select.
 */
export function select({ clusters }: Fleet, selection: string): Cluster[] {
  const terms = selection
    .split(/[,\n]/)
    .map((term) => term.trim())
    .filter(Boolean)
    .map(parseTerm)
  const refuse = (cause: string): Failure => {
    const known = clip(clusters.map(({ name }) => name).join(', '), 500)
    const fix = `Give names, globs or label=value, with commas between them; ! before one excludes it. The fleet has: ${known}`
    return new Failure({ code: 'FLEET_INVALID', object: 'input clusters', cause, fix })
  }

  const unmatched = terms.filter(({ matches }) => !clusters.some(matches))
  if (unmatched.length > 0) throw refuse(`no cluster matches ${unmatched.map(({ term }) => term).join(', ')}`)
  const exclusions = terms.filter(({ excludes }) => excludes)
  const inclusions = terms.filter(({ excludes }) => !excludes)
  const groups = [...Map.groupBy(inclusions, ({ key }) => key).values()]
  const matchesAny = (cluster: Cluster, group: readonly Term[]): boolean =>
    group.some(({ matches }) => matches(cluster))
  const selected = clusters.filter(
    (cluster) => groups.every((group) => matchesAny(cluster, group)) && !matchesAny(cluster, exclusions),
  )
  if (selected.length === 0 || (terms.length === 0 && selection.trim())) {
    throw refuse(`no cluster matches all of "${selection}"`)
  }
  return selected
}

/** Deals the clusters out wave by wave, so that each shard gets its share of every wave. */
export function shardOf(clusters: readonly Cluster[], waves: readonly string[], shard: string): Cluster[] {
  const refuse = (cause: string, fix: string): Failure =>
    new Failure({ code: 'FLEET_INVALID', object: 'input shard', cause, fix })
  const [index = 0, total = 0] =
    /^(\d+)\/(\d+)$/
      .exec(shard || '1/1')
      ?.slice(1)
      .map(Number) ?? []
  if (index < 1 || index > total) throw refuse(`"${shard}" is not a shard`, 'Write 2/4 for the second of four.')
  if (index > clusters.length) {
    throw refuse(`shard ${shard} of ${clusters.length} selected clusters is empty`, 'Use fewer shards.')
  }
  return clusters
    .toSorted((a, b) => waves.indexOf(a.wave) - waves.indexOf(b.wave))
    .filter((_, position) => position % total === index - 1)
}

function parseTerm(term: string): Term {
  const condition = term.replace(/^!\s*/, '')
  const [, key = NAME, glob = condition] = /^([^=]*?)\s*=\s*(.*)$/.exec(condition) ?? []
  const source = glob
    .replace(/[^\w*?]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.')
  const pattern = new RegExp(`^${source}$`)
  const matches = ({ name, wave, labels }: Cluster): boolean => {
    const value = key === NAME ? name : (labels[key] ?? (key === 'wave' ? wave : undefined))
    return typeof value === 'string' && pattern.test(value)
  }
  return { term, key, excludes: condition !== term, matches }
}
