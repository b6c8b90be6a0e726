import { blocks, bullets, code, fitted, omitted, section, table, text } from '../report/markdown.ts'
import { count, duration } from '../report/plain-text.ts'
import { clusterNames, failuresIn, type ClusterOutcome, type FleetOutcome } from './outcome.ts'
import { planSection, type PlanLimits } from './plan-section.ts'
import type { JobProblem } from './record.ts'
import type { Rollout } from './rollout.ts'
import { mostCommonVersions, OPENSHIFT, versionsOf } from './versions.ts'

interface Limits extends PlanLimits {
  /** Clusters whose problems are spelt out. */
  readonly failures: number
  readonly rows: number
}

type Versions = ReadonlyMap<string, string>

const LIMITS: readonly Limits[] = [
  { failures: 256, rows: 2500, groups: 300, names: 300, changes: 500, diff: 20_000 },
  { failures: 256, rows: 2500, groups: 300, names: 300, changes: 500, diff: 1000 },
  { failures: 100, rows: 500, groups: 300, names: 50, changes: 100, diff: 0 },
  { failures: 30, rows: 40, groups: 30, names: 20, changes: 20, diff: 0 },
  { failures: 5, rows: 10, groups: 10, names: 10, changes: 10, diff: 0 },
  { failures: 1, rows: 0, groups: 2, names: 5, changes: 3, diff: 0 },
]
const MOST_PROBLEMS = 3
const MOST_OPERATOR_COLUMNS = 6
const MOST_OTHER_OUTLIERS = 3
const ICONS = { succeeded: '✅', failed: '❌', cancelled: '⏹️' }

export function fleetVerdict({ mode, shard }: Rollout, outcome: FleetOutcome): string {
  const counts = (['succeeded', 'failed', 'not run'] as const)
    .map((state) => ({ state, amount: clusterNames(outcome, state).length }))
    .filter(({ amount }) => amount > 0)
    .map(({ state, amount }) => `${amount} ${state}`)
  return `Fleet ${mode}${shard && ` (shard ${shard})`} ${outcome.status}: ${counts.join(', ')}`
}

export function unexplainedWaveWarning(wave: string): string {
  return `The soak or another job of the wave ${wave} did not succeed, although each of its clusters had reported success. Read its log.`
}

/** The job summary or the pull-request comment, in at most `bytes`. */
export function renderFleetSummary(rollout: Rollout, outcome: FleetOutcome, bytes: number): string {
  const mostCommon = mostCommonVersions(outcome.rows.map(({ record }) => record))
  const warnings = [...outcome.unexplainedWaves.map(unexplainedWaveWarning), ...rollout.warnings]
  return fitted(bytes, LIMITS, (limits) =>
    blocks(
      `## ${ICONS[outcome.status]} ${fleetVerdict(rollout, outcome)}`,
      failures(outcome, limits),
      section('Warnings', bullets(warnings.map((warning) => `⚠️ ${text(warning, 1000)}`))),
      planSection(outcome, limits),
      clusters(rollout, outcome, mostCommon, limits),
      section('What to do next', bullets(nextSteps(rollout, outcome))),
    ),
  )
}

export function renderNothingSelected(mode: Rollout['mode']): string {
  return blocks(
    `## ${ICONS.failed} Fleet ${mode} failed`,
    'No cluster was run. The job "Select clusters" names the cause.',
  )
}

function failures({ rows, lostWaves }: FleetOutcome, limits: Limits): string {
  const failed = rows.filter(({ state }) => state === 'failed')
  const row = (name: string, { code: errorCode, object, cause, fix }: JobProblem): string[] => [
    name,
    `${errorCode ? `${code(errorCode, 40)}<br>` : ''}${text(object, 200)}: ${text(cause, 500)}`,
    text(fix, 500),
  ]
  const cells = [
    ...lostWaves.map((problem) => row('A whole wave', problem)),
    ...failed
      .slice(0, limits.failures)
      .flatMap(({ name, record }) =>
        (record?.problems ?? []).slice(0, MOST_PROBLEMS).map((one) => row(code(name), one)),
      ),
  ]
  return section('Failures', table(['Cluster', 'Cause', 'Fix'], cells), omitted(failed, limits.failures, 'their jobs'))
}

function clusters({ mode }: Rollout, { rows }: FleetOutcome, mostCommon: Versions, limits: Limits): string {
  const components = rows.flatMap(({ record }) => [...versionsOf(record).keys()])
  const columns = [...Map.groupBy(components, (component) => component)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([component]) => component)
    .filter((component) => component !== OPENSHIFT)
    .slice(0, MOST_OPERATOR_COLUMNS)
  const shown = [OPENSHIFT, ...columns]

  const cells = rows.slice(0, limits.rows).map((row) => {
    const versions = versionsOf(row.record)
    const isOutlier = (component: string): boolean =>
      versions.has(component) && mostCommon.has(component) && versions.get(component) !== mostCommon.get(component)
    const cell = (component: string): string => {
      const version = text(versions.get(component) ?? '', 40)
      return isOutlier(component) ? `🔶 **${version}**` : version
    }
    const others = [...versions.keys()]
      .filter((component) => !shown.includes(component) && isOutlier(component))
      .slice(0, MOST_OTHER_OUTLIERS)
      .map((component) => `<br>${text(component, 60)} ${cell(component)}`)
    const { sync, durationMs } = row.record ?? {}
    return [
      code(row.name),
      text(row.wave),
      statusOf(row, mode) + others.join(''),
      ...shown.map(cell),
      sync?.revision ? `${code(sync.revision.slice(0, 7))}${sync.confirmed ? '' : ' (unconfirmed)'}` : '',
      durationMs === undefined ? '' : duration(durationMs),
    ]
  })
  const titles = shown.map((component) => text(component.replace(/^openshift-|-operator$/g, ''), 60))
  const body = table(['Cluster', 'Wave', 'Status', ...titles, 'Commit', 'Took'], cells)
  const legend = body.includes('🔶') ? '🔶 differs from the most common version in this report.' : ''
  return section('Clusters', body, omitted(rows, limits.rows, 'their jobs'), legend)
}

function statusOf({ state, record, hasSoaked }: ClusterOutcome, mode: Rollout['mode']): string {
  if (!record) return '⏭️ not run'
  const when = hasSoaked ? ' after the soak' : ''
  if (state === 'failed') return `${record.status === 'cancelled' ? '⏹️ cancelled' : '❌ failed'}${when}`
  const warnings = record.warnings > 0 ? `, ${count(record.warnings, 'warning')}` : ''
  if (mode === 'dry-run') return `📄 rendered${warnings}`
  if (mode === 'plan') return `📋 ${record.changed ? 'would change' : 'no changes'}${warnings}`
  if (!record.converged) return `⏳ not yet proved${warnings}`
  return `✅ ${mode === 'verify' ? 'verified' : record.changed ? 'changed' : 'unchanged'}${when && `, verified${when}`}${warnings}`
}

function nextSteps({ mode, maxFailures, waves }: Rollout, outcome: FleetOutcome): string[] {
  if (outcome.status === 'succeeded') return []
  const isOverBudget =
    mode === 'apply' && waves.slice(0, -1).some(({ name }) => failuresIn(outcome, name) > maxFailures)
  return [
    ...(outcome.status === 'failed' && isOverBudget
      ? [`The later waves were held back: \`max-failures\` allows a wave ${count(maxFailures, 'failure')}.`]
      : []),
    outcome.lostWaves.length > 0
      ? 'Apply the fixes, then start a new run.'
      : 'Apply the fixes, then choose **Re-run failed jobs**. A change to the fleet file needs a new run.',
  ]
}
