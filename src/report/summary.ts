import { isWrite, NOTES, type Change, type OperatorStatus, type Result } from '../core/result.ts'
import {
  blocks,
  bullets,
  code,
  codeBlock,
  diffBlocks,
  fitted,
  folded,
  link,
  omitted,
  section,
  table,
  text,
} from './markdown.ts'
import { nextSteps } from './next-steps.ts'
import { count, duration } from './plain-text.ts'
import { syncPlanSection, type SyncPlanLimits } from './sync-plan.ts'
import { timeline } from './timeline.ts'
import { treeSection, type TreeLimits } from './tree.ts'
import { verdictLine } from './verdict-line.ts'

/** How many items of each list are shown, and how many characters of the long texts. */
interface Limits extends TreeLimits, SyncPlanLimits {
  readonly manifests: number
  readonly unchanged: number
  readonly diff: number
  readonly changes: number
  readonly operators: number
  readonly warnings: number
  readonly notices: number
  readonly problems: number
  readonly message: number
}

/** The limits that are lowered, one entry after another, while the page is too large. */
const CUTS: readonly Partial<Limits>[] = [
  {},
  { manifests: 0, unchanged: 0 },
  { diff: 5000, treeOutline: 0 },
  { diff: 1000, treeRows: 50, treeNote: 300 },
  { diff: 0 },
  { changes: 50, notices: 20, treeRows: 20 },
  { changes: 10, upgrades: 20, operators: 20, warnings: 10, notices: 5, treeRows: 5 },
  { changes: 0, operators: 0, warnings: 3, notices: 0, treeRows: 0, message: 1000 },
  { problems: 20, upgrades: 5 },
  { problems: 3, warnings: 0 },
]
const WIDEST_LIMITS: Limits = {
  manifests: 300_000,
  unchanged: 500,
  diff: 50_000,
  changes: 500,
  upgrades: 200,
  operators: 200,
  warnings: 100,
  notices: 100,
  treeRows: 200,
  treeOutline: 2000,
  treeNote: 1000,
  problems: 100,
  message: 4000,
}
const LIMITS = CUTS.map((_, index) =>
  CUTS.slice(0, index + 1).reduce<Limits>((limits, cut) => ({ ...limits, ...cut }), WIDEST_LIMITS),
)
const ELSEWHERE = 'the log'

/** The job summary or the pull-request comment, in at most `bytes` (60,000 or more). Redact the arguments first. */
export function renderSummary(result: Result, bytes: number, manifests = ''): string {
  return fitted(bytes, LIMITS, (limits) =>
    blocks(
      headline(result),
      problems(result, limits),
      warnings(result, limits),
      notices(result, limits),
      facts(result),
      treeSection(result.tree ?? [], limits),
      operators(result, limits),
      changes(result, limits),
      syncPlanSection(result.syncPlan, limits),
      section('Manifests', manifests && manifestsBlock(manifests, limits)),
      section('Timeline', result.mode === 'dry-run' ? '' : timeline(result.phases)),
      section('What to do next', bullets(nextSteps(result))),
    ),
  )
}

function headline(result: Result): string {
  const { icon, title, detail } = verdictLine(result)
  const { name } = result.cluster
  return blocks(
    `## ${icon} ${title}${name ? `: ${code(name)}` : ''}`,
    `${detail} It took ${duration(result.durationMs)}.`,
    result.argocdUrl ? `**Argo CD:** ${link(result.argocdUrl)}` : '',
  )
}

function problems({ problems }: Result, limits: Limits): string {
  const shown = problems
    .slice(0, limits.problems)
    .map((problem) =>
      blocks(
        `#### ${code(problem.code)} ${text(problem.object)}`,
        bullets([`**Cause:** ${text(problem.cause, limits.message)}`, `**Fix:** ${text(problem.fix, limits.message)}`]),
      ),
    )
  return section('Problems', ...shown, omitted(problems, limits.problems, ELSEWHERE))
}

function warnings({ warnings }: Result, limits: Limits): string {
  const shown = warnings.slice(0, limits.warnings).map((warning) => `⚠️ ${text(warning, limits.message)}`)
  return section('Warnings', bullets(shown), omitted(warnings, limits.warnings, ELSEWHERE))
}

function notices({ notices }: Result, limits: Limits): string {
  const shown = notices.slice(0, limits.notices).map((notice) => text(notice, limits.message))
  return section('Notices', bullets(shown), omitted(notices, limits.notices, ELSEWHERE))
}

function facts({ cluster, overlay, source, sync, consoleUrl, consoleStatus, ssoStatus, mode }: Result): string {
  const traits = [cluster.openshiftVersion, cluster.platform, cluster.hosted && 'hosted control plane']
  const commit = sync?.revision ? ` at ${code(sync.revision.slice(0, 7))}${sync.confirmed ? '' : ' (unconfirmed)'}` : ''
  const known = Object.entries({
    'API server': cluster.apiUrl && code(cluster.apiUrl),
    Console: [consoleUrl && code(consoleUrl), consoleStatus !== 'skipped' && consoleStatus].filter(Boolean).join(', '),
    OpenShift: text(traits.filter(Boolean).join(', ')),
    Overlay: overlay && code(overlay),
    Source: source && `${code(source.repo)} at ${code(source.revision)}, path ${code(source.path)}`,
    Sync: sync && `${text(sync.status, 40)}, ${text(sync.health, 40)}${commit}`,
    [mode === 'plan' ? 'Entra sign-in after an apply' : 'Entra sign-in']: ssoStatus,
  })
  return section('Cluster', bullets(known.flatMap(([label, value]) => (value ? [`**${label}:** ${value}`] : []))))
}

function operators({ operators }: Result, limits: Limits): string {
  const rows = operators
    .slice(0, limits.operators)
    .map((operator) => [
      `${text(operator.package)}${operator.requiredBy ? ` (for ${text(operator.requiredBy)})` : ''}`,
      text(operator.namespace),
      code(operator.channel),
      versionOf(operator),
      phaseOf(operator),
    ])
  return section(
    'Operators',
    table(['Operator', 'Namespace', 'Channel', 'Version', 'Phase'], rows),
    omitted(operators, limits.operators, ELSEWHERE),
  )
}

function versionOf({ version, waitingVersion, waitingCsv }: OperatorStatus): string {
  const waiting = waitingVersion || waitingCsv
  return `${text(version)}${waiting ? ` (${text(waiting)} waits for approval)` : ''}`.trim()
}

function phaseOf({ phase, healthIgnored }: OperatorStatus): string {
  if (healthIgnored) return `${text(phase || 'none yet')} (health ignored)`
  return phase === 'Succeeded' ? '✅ Succeeded' : text(phase || 'none yet')
}

function changes({ changes, mode }: Result, limits: Limits): string {
  const writes = changes.filter(isWrite)
  const groups = Map.groupBy(
    changes.filter((change) => !isWrite(change)),
    ({ action, note }) => (note === NOTES.ownedByGit ? 'owned by git, and left to it' : action),
  )
  const list = (items: readonly Change[], most: number): string => {
    const rows = items.slice(0, most).map((change) => [text(change.object), resultOf(change, mode, limits)])
    return blocks(table(['Object', 'Result'], rows), omitted(items, most, ELSEWHERE))
  }
  const diffs = diffBlocks(writes.slice(0, limits.changes), limits.diff)
  const written = list(writes, limits.changes)
  return section(
    mode === 'verify' && writes.length > 0 ? 'Drift' : 'Changes',
    mode === 'apply' && writes.length > 10 ? folded(`${count(writes.length, 'object')} changed`, written) : written,
    diffs.length > 10 ? folded('The diff of each object', blocks(...diffs)) : blocks(...diffs),
    limits.diff === 0 && writes.some(({ diff }) => diff) ? `_The diffs are in ${ELSEWHERE}._` : '',
    ...[...groups].map(([label, items]) =>
      folded(`${count(items.length, 'object')} ${label}`, list(items, limits.unchanged)),
    ),
  )
}

function resultOf(change: Change, mode: Result['mode'], limits: Limits): string {
  if (change.drift) return text(change.drift, limits.message)
  return isWrite(change) && mode !== 'apply' ? `would be ${outcome(change)}` : outcome(change)
}

function outcome({ action, note }: Change): string {
  return note ? `${action} (${text(note)})` : action
}

function manifestsBlock(manifests: string, limits: Limits): string {
  return manifests.length > limits.manifests
    ? `_Too long to show here: they are in ${ELSEWHERE}, and in the file that \`manifests-path\` names._`
    : folded('Show the YAML', codeBlock('yaml', manifests))
}
