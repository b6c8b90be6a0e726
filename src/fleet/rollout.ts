import { listOf } from '../core/problem.ts'
import { normalizeUrl } from '../git/url.ts'
import { parseBoolean } from '../inputs/values.ts'
import { attempt } from '../parsing/bad-value.ts'
import { DEFAULT_RUNNER, hasPlaceholder, type Cluster, type Fleet } from './fleet.ts'
import type { RolloutRequest } from './request.ts'
import { select, shardOf } from './selection.ts'

const MOST_WARNINGS = 10
const PINNED_REVISION = /^([0-9a-f]{7,64}|refs\/tags\/.+|v?\d+(\.\d+)*([-+][\w.]+)?)$/

export interface Wave {
  readonly name: string
  /** How long the wave holds the next one. It is 0 for the last wave, and in every mode but `apply`. */
  readonly soakMs: number
  readonly clusters: readonly Cluster[]
}

/** What one call of the workflow runs. Each of its jobs works this out from the same fleet file and inputs. */
export interface Rollout extends RolloutRequest {
  /** The waves that have a selected cluster, in the order of the workflow's wave jobs. */
  readonly waves: readonly Wave[]
  /** How many clusters all shards have together. */
  readonly selected: number
  /** The scripts of the selected clusters. A plan and a dry run list those too that only an apply runs. */
  readonly scripts: readonly string[]
  readonly warnings: readonly string[]
}

export function planRollout(fleet: Fleet, request: RolloutRequest): Rollout {
  const { mode, shard } = request
  const asWritten = select(fleet, request.selection)
  const scripts = [...new Set(asWritten.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()))]
  const selected = asWritten.map((cluster) => asRequested(cluster, request))
  const clusters = shardOf(selected, fleet.waves, shard)
  const waves = [...Map.groupBy(clusters, ({ wave }) => wave)].map(([name, members], index, all) => {
    const holdsNext = mode === 'apply' && index < all.length - 1
    return { name, clusters: members, soakMs: holdsNext ? (fleet.soaksMs.get(name) ?? 0) : 0 }
  })
  const warnings = [
    ...shardWarnings(fleet, selected, clusters, request),
    ...sharedBranchWarnings(clusters),
    ...noWaitWarnings(waves, mode),
    ...placeholderWarnings(clusters),
    ...(fleet.warnings ?? []),
  ]
  return { ...request, waves, selected: selected.length, scripts, warnings: warnings.slice(0, MOST_WARNINGS) }
}

function asRequested(given: Cluster, { mode, overrides }: RolloutRequest): Cluster {
  const cluster = { ...given, with: { ...given.with, ...overrides } }
  // A plan leaves the cluster as it was, so a smoke test has nothing to judge.
  if (mode === 'plan') return { ...cluster, after: undefined }
  if (mode !== 'dry-run') return cluster
  // A dry run is for pull requests, so it gets nothing that leads to the cluster.
  return { ...cluster, runsOn: [DEFAULT_RUNNER], environment: '', secrets: {}, before: undefined, after: undefined }
}

function shardWarnings({ waves }: Fleet, selected: Cluster[], inShard: Cluster[], request: RolloutRequest): string[] {
  const { mode, shard } = request
  const has = (clusters: Cluster[], name: string): boolean => clusters.some(({ wave }) => wave === name)
  const last = waves.findLastIndex((wave) => has(inShard, wave))
  return waves
    .filter((wave, index) => mode === 'apply' && index < last && has(selected, wave) && !has(inShard, wave))
    .map((wave) => `Shard ${shard} has no cluster of the wave ${wave}, so a failure there does not stop this shard.`)
}

function noWaitWarnings(waves: readonly Wave[], mode: RolloutRequest['mode']): string[] {
  const skipsWait = (cluster: Cluster): boolean =>
    attempt(() => parseBoolean(cluster.with.wait?.trim() ?? '')) === false
  return waves
    .slice(0, mode === 'apply' ? -1 : 0)
    .filter(({ soakMs, clusters }) => soakMs === 0 && clusters.some(skipsWait))
    .map(({ name }) => `The wave ${name} has wait: false, so the next starts before it is known to be healthy.`)
}

function placeholderWarnings(clusters: readonly Cluster[]): string[] {
  const names = clusters
    .filter((one) => hasPlaceholder(one.with['gitops-bridge-annotations'] ?? ''))
    .map(({ name }) => name)
  if (names.length === 0) return []
  return [
    `The gitops-bridge-annotations of ${listOf(names)} have a word in braces, which stays as it is. Only {name} and {wave} are placeholders.`,
  ]
}

function sharedBranchWarnings(clusters: readonly Cluster[]): string[] {
  const byBranch = Map.groupBy(clusters, ({ with: { 'gitops-repo': repo, 'gitops-revision': given } }) => {
    // With neither input, a cluster is pinned to the commit of the workflow.
    const revision = given || (repo && 'main')
    if (!revision || PINNED_REVISION.test(revision)) return undefined
    const where = repo ? normalizeUrl(repo).replace(/\/\/[^/]*@/, '//') : "the action's repository"
    return `${revision} of ${where}`
  })
  return [...byBranch].flatMap(([branch, followers]) => {
    const waves = [...new Set(followers.map(({ wave }) => wave))]
    if (!branch || waves.length < 2) return []
    return `The waves ${waves.join(', ')} all follow ${branch}. If that is a branch, a push reaches them all at once: waves gate only pinned revisions. Set gitops-revision to a commit or a version tag.`
  })
}
