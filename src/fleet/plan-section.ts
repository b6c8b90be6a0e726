import { listOf } from '../core/problem.ts'
import { blocks, code, diffBlocks, folded, omitted, section, table, text } from '../report/markdown.ts'
import { count } from '../report/plain-text.ts'
import type { FleetOutcome } from './outcome.ts'
import { groupByChange, type ChangeGroup } from './planned-changes.ts'

export interface PlanLimits {
  readonly groups: number
  /** How many clusters of a group are named. */
  readonly names: number
  /** How many changes of a group are listed. */
  readonly changes: number
  /** How many characters of a diff are shown. */
  readonly diff: number
}

const ELSEWHERE = "the clusters' jobs"

/** What a fleet's plan would change, with each change shown once. A cluster whose plan failed is in no group. */
export function planSection({ rows }: FleetOutcome, limits: PlanLimits): string {
  const plans = new Map(
    rows.flatMap(({ name, state, record }) =>
      state === 'succeeded' && record?.planned ? [[name, record.planned]] : [],
    ),
  )
  const groups = groupByChange(plans)
  const unchanged = [...plans].filter(([, changes]) => changes.length === 0).map(([name]) => name)
  return section(
    'What would change',
    ...groups.slice(0, limits.groups).map((group) => groupBlock(group, limits)),
    omitted(groups, limits.groups, ELSEWHERE),
    unchanged.length > 0 ? `#### Nothing on ${clusterList(unchanged, limits)}` : '',
  )
}

function groupBlock({ clusters, changes }: ChangeGroup, limits: PlanLimits): string {
  const shown = changes.slice(0, limits.changes)
  const diffs = diffBlocks(shown, limits.diff)
  return blocks(
    `#### On ${clusterList(clusters, limits)}`,
    table(
      ['Object', 'Will be'],
      shown.map(({ object, outcome }) => [text(object, 200), text(outcome)]),
    ),
    omitted(changes, limits.changes, ELSEWHERE),
    folded(clusters.length > 1 ? 'The diffs, as on the first of these clusters' : 'The diffs', blocks(...diffs)),
    limits.diff === 0 && changes.some(({ diff }) => diff) ? `_The diffs are in ${ELSEWHERE}._` : '',
  )
}

function clusterList(names: readonly string[], limits: PlanLimits): string {
  return `${count(names.length, 'cluster')}: ${listOf(
    names.map((name) => code(name)),
    limits.names,
  )}`
}
