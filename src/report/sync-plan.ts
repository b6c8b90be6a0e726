import { isSyncWrite, type Change, type OperatorUpgrade, type SyncChange, type SyncPlan } from '../core/result.ts'
import type { Log } from '../core/run-context.ts'
import { blocks, bullets, code, diffBlocks, folded, omitted, section, table, text } from './markdown.ts'
import { count } from './plain-text.ts'

const TITLE = 'What the sync will change'
const NOTHING = 'No object that was compared will change.'
const ELSEWHERE = 'the log'
/** What cannot be undone comes first, so that a list which is cut short keeps it. */
const ORDER: readonly SyncChange['action'][] = ['pruned', 'changed', 'created', 'run', 'left over', 'adopted']

export interface SyncPlanLimits {
  readonly diff: number
  readonly changes: number
  readonly upgrades: number
  readonly notices: number
}

export function syncPlanSection(plan: SyncPlan | undefined, limits: SyncPlanLimits): string {
  if (!plan) return ''
  const { upgrades, unchecked } = plan
  const changes = inOrderOfRisk(plan.changes)
  const shown = changes.slice(0, limits.changes)
  const rows = shown.map((change) => [text(change.object), text(outcomeOf(change), 1000), text(change.owner)])
  const diffs = diffBlocks(shown, limits.diff)
  const gaps = unchecked.slice(0, limits.notices).map(({ object, reason }) => `${text(object)}: ${text(reason, 1000)}`)
  return section(
    TITLE,
    upgrades.length > 0 ? '⚠️ **Operator upgrades, which are not reversible**' : '',
    table(['Operator', 'Channel', 'Installed', 'After the sync'], upgrades.slice(0, limits.upgrades).map(upgradeRow)),
    omitted(upgrades, limits.upgrades, ELSEWHERE),
    changes.length > 0 ? table(['Object', 'Will be', 'Synced by'], rows) : NOTHING,
    omitted(changes, limits.changes, ELSEWHERE),
    diffs.length > 10 ? folded('The diff of each object', blocks(...diffs)) : blocks(...diffs),
    limits.diff === 0 && changes.some(({ diff }) => diff) ? `_The diffs are in ${ELSEWHERE}._` : '',
    unchecked.length > 0 ? '**Not checked**' : '',
    bullets(gaps),
    omitted(unchecked, limits.notices, ELSEWHERE),
  )
}

export function logSyncPlan({ upgrades, changes, unchecked }: SyncPlan, log: Log): Promise<void> {
  const lines = [
    ...upgrades.map(
      (upgrade) => `Operator ${upgrade.package}: upgraded from ${upgrade.from} to ${goalOf(upgrade)}. Not reversible.`,
    ),
    ...inOrderOfRisk(changes).map((change) =>
      [`${change.object}: will be ${outcomeOf(change)}`, change.diff ?? []].flat().join('\n'),
    ),
    ...(changes.length === 0 ? [NOTHING] : []),
    ...unchecked.map(({ object, reason }) => `Not checked: ${object}: ${reason}`),
  ]
  return log.group(TITLE, () => Promise.try(() => log.info(lines.join('\n'))))
}

/** What the headline says about the sync. It holds no untrusted text. */
export function syncPlanSentences({ upgrades, changes, unchecked }: SyncPlan): string[] {
  const writes = changes.filter(isSyncWrite).length
  const upgrading =
    upgrades.length > 0 ? ` and upgrade ${count(upgrades.length, 'operator')}, which is not reversible` : ''
  return [
    ...(writes > 0 || upgrading ? [`The sync would change ${count(writes, 'object')}${upgrading}.`] : []),
    ...(unchecked.length > 0 ? [`${count(unchecked.length, 'part')} of the sync went unchecked.`] : []),
  ]
}

export function inOrderOfRisk(changes: readonly SyncChange[]): SyncChange[] {
  return changes.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action))
}

export function outcomeOf({ action, note }: Change | SyncChange): string {
  return note ? `${action} (${note})` : action
}

function upgradeRow(upgrade: OperatorUpgrade): string[] {
  return [text(upgrade.package, 100), code(upgrade.channel, 100), text(upgrade.from, 100), text(goalOf(upgrade), 100)]
}

export function goalOf({ to, needsApproval }: OperatorUpgrade): string {
  return `${to ?? 'any newer version that its catalog has'}${needsApproval ? ', once approved' : ''}`
}
