import { shortHash } from '../core/hash.ts'
import { isWrite, type Result } from '../core/result.ts'
import { essenceOf } from '../kube/diff.ts'
import { clip } from '../report/plain-text.ts'
import { goalOf, inOrderOfRisk, outcomeOf } from '../report/sync-plan.ts'

const LONGEST_DIFF = 20_000

/** One line of a cluster's plan. */
export interface PlannedChange {
  /** It is the same on two clusters if they get the same change. */
  readonly key: string
  readonly object: string
  /** It completes the sentence "The object will be ...". */
  readonly outcome: string
  readonly diff?: string
}

/** The changes that exactly these clusters get. */
export interface ChangeGroup {
  readonly clusters: readonly string[]
  readonly changes: readonly PlannedChange[]
}

/** All that a plan lists, for the apply and for the sync after it. What cannot be undone comes first. */
export function plannedChanges({ changes, syncPlan }: Result): PlannedChange[] {
  const { upgrades = [], changes: synced = [], unchecked = [] } = syncPlan ?? {}
  return [
    ...upgrades.map((one) =>
      planned(`Operator ${one.package}`, `upgraded from ${one.from} to ${goalOf(one)}, which is not reversible`),
    ),
    ...inOrderOfRisk(synced).map((one) => planned(one.object, `${outcomeOf(one)} by ${one.owner}`, one.diff)),
    ...changes.filter(isWrite).map((one) => planned(one.object, outcomeOf(one), one.diff)),
    ...unchecked.map(({ object, reason }) => planned(object, `synced unchecked: ${reason}`)),
  ]
}

/** Groups the changes by the clusters that get them. The group with the most clusters comes first. */
export function groupByChange(plans: ReadonlyMap<string, readonly PlannedChange[]>): ChangeGroup[] {
  const all = [...plans].flatMap(([cluster, changes]) => changes.map((change) => ({ cluster, change })))
  const distinct = [...Map.groupBy(all, ({ change }) => change.key).values()].map((same) => ({
    clusters: [...new Set(same.map(({ cluster }) => cluster))],
    changes: same.slice(0, 1).map(({ change }) => change),
  }))
  return [...Map.groupBy(distinct, ({ clusters }) => clusters.join())]
    .map(([clusters, same]) => ({ clusters: clusters.split(','), changes: same.flatMap(({ changes }) => changes) }))
    .sort((a, b) => b.clusters.length - a.clusters.length)
}

function planned(object: string, outcome: string, diff = ''): PlannedChange {
  const key = shortHash(JSON.stringify([object, outcome, essenceOf(diff)]))
  return { key, object, outcome, diff: clip(diff, LONGEST_DIFF) || undefined }
}
