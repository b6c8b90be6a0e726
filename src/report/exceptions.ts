import { NOTES, type OperatorStatus, type Result } from '../core/result.ts'
import { count } from './plain-text.ts'

/** The statuses of Argo CD that a headline may repeat. Any other text from the cluster is untrusted. */
const STATUSES = ['OutOfSync', 'Progressing', 'Suspended', 'Degraded', 'Missing']

/** What a successful run does not vouch for, as clauses without untrusted text. */
export interface Exceptions {
  readonly operators: readonly string[]
  readonly sync: readonly string[]
  readonly others: readonly string[]
}

export function exceptionsOf({ operators, sync, tree = [], changes }: Result): Exceptions {
  const children = tree.filter(({ parent }) => parent !== undefined)
  const ignored = children.filter(({ state }) => state !== 'ready')
  const chosen = children.filter(
    ({ state, sync = 'Synced', health = 'Healthy', note }) =>
      state === 'ready' && (note !== undefined || sync !== 'Synced' || health !== 'Healthy'),
  )
  const rootStatuses = [sync?.status, sync?.health]
    .filter((status) => status !== 'Synced' && status !== 'Healthy')
    .map((status) => STATUSES.find((known) => known === status) ?? 'Unknown')
  const held = operators.filter(({ waitingCsv }) => waitingCsv)
  const skipped = changes.filter(({ action }) => action === 'skipped')
  const isPartial = skipped.some(({ note }) => note === NOTES.notCompared)
  const unread = skipped.filter(({ note }) => note === NOTES.notRead)
  return {
    operators: clause(operators.filter(isIgnored), 'operator', 'whose health is ignored'),
    sync: [
      ...(rootStatuses.length > 0 ? [`the root, which is ${[...new Set(rootStatuses)].join(' and ')}`] : []),
      ...clause(ignored, 'object', 'of the tree whose failure is ignored'),
      ...clause(chosen, 'object', 'of the tree with a notice'),
    ],
    others: [
      ...clause(held, 'upgrade', 'waiting for approval'),
      ...clause(unread, 'object', 'that the credential may not read'),
      ...(isPartial ? ['the comparisons that need a Secret'] : []),
    ],
  }
}

/** In a run that has succeeded, only `ignore-health` can have excused an operator in another phase. */
function isIgnored({ healthIgnored, phase }: OperatorStatus): boolean {
  return healthIgnored === true || phase !== 'Succeeded'
}

function clause({ length }: readonly unknown[], noun: string, rest: string): string[] {
  return length > 0 ? [`${count(length, noun)} ${rest}`] : []
}
