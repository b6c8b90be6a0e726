import { listOf, type Problem } from '../core/problem.ts'
import { isWrite, NOTES, type Change, type Result } from '../core/result.ts'
import type { Log } from '../core/run-context.ts'
import { MISSING } from './drift.ts'
import type { ModePolicy } from './mode-policy.ts'

/** The reasons to skip an object that every run meets again. */
const ROUTINE_NOTES = [NOTES.ownedByGit, 'not in git', 'left to the sync', NOTES.notCompared, NOTES.notRead]

/** Logs what a run changes or would change, and keeps one entry per object for the result: its first real change. */
export class ChangeLog {
  readonly #result: Pick<Result, 'changes' | 'changed'>
  readonly #policy: ModePolicy
  readonly #log: Log
  readonly #positions = new Map<string, number>()
  readonly #explanations = new Map<string, string | undefined>()
  readonly #leftOut = new Set<string>()
  readonly #unread = new Set<string>()
  /** How many of the entries `logRoutine` has covered. */
  #covered = 0
  readonly #firstChange = new AbortController()
  /** Aborts when the first real change is recorded. */
  readonly firstChange = this.#firstChange.signal

  constructor(result: Pick<Result, 'changes' | 'changed'>, policy: ModePolicy, log: Log) {
    this.#result = result
    this.#policy = policy
    this.#log = log
  }

  record(given: Change): Change {
    const { changes } = this.#result
    const change = this.#policy.audits && isWrite(given) ? { ...given, drift: this.#driftOf(given) } : given
    const position = this.#positions.get(change.object) ?? changes.length
    const earlier = changes[position]
    if (earlier && !isWrite(change)) return change
    if (!earlier || !isWrite(earlier)) changes[position] = change
    this.#positions.set(change.object, position)
    if (isWrite(change)) {
      this.#result.changed = true
      this.#firstChange.abort()
    }
    this.#log[routineOf(change) ? 'debug' : 'info'](this.#lineFor(change))
    return change
  }

  /** Says in the user's terms what it means if a change of `object` follows. An audit reports that as its drift. */
  explain(object: string, drift: string | undefined): void {
    this.#explanations.set(object, drift)
  }

  /** Notes a comparison that takes a Secret which the run may not read. `object` is that Secret, if its name is known. */
  leaveOut(comparison: string, object?: string): void {
    this.#leftOut.add(comparison)
    if (object) this.record({ object, action: 'skipped', note: NOTES.notCompared })
  }

  /** Notes an object whose health is not checked, because the credential may not read it. */
  leaveUnread(object: string): void {
    if (!this.#unread.has(object)) this.record({ object, action: 'skipped', note: NOTES.notRead })
    this.#unread.add(object)
  }

  hasCreated(object: string): boolean {
    return this.#result.changes[this.#positions.get(object) ?? -1]?.action === 'created'
  }

  hasChanged(object: string): boolean {
    const change = this.#result.changes[this.#positions.get(object) ?? -1]
    return change !== undefined && isWrite(change)
  }

  /** Logs one line for the routine entries since the last call. */
  logRoutine(): void {
    const routines = this.#result.changes.slice(this.#covered).flatMap((change) => routineOf(change) ?? [])
    this.#covered = this.#result.changes.length
    const counts = [...Map.groupBy(routines, (routine) => routine)].map(([routine, all]) => `${all.length} ${routine}`)
    if (counts.length > 0) this.#log.info(`Objects left as they are: ${counts.join(', ')}`)
  }

  /** Gives one notice for all the objects that were not read, and one for all the comparisons that were left out. */
  logLeftOut(): void {
    if (this.#unread.size > 0) {
      this.#log.notice(
        `Not checked, because the credential may not read them: ${listOf([...this.#unread].sort())}. The ClusterRole aro-gitops-bootstrap-verify, in the action's gitops/verify, has the rights.`,
      )
    }
    if (this.#leftOut.size === 0) return
    this.#log.notice(
      `Not checked, because the credential may not read Secrets: ${[...this.#leftOut].sort().join('; ')}.`,
    )
  }

  /** The changes as problems, for a run that expects none. */
  drift(): Problem[] {
    const fix = 'Run in mode apply, or change the inputs to match the cluster.'
    return this.#result.changes.flatMap(({ object, drift }) =>
      drift ? { code: 'DRIFT', object, cause: drift, fix } : [],
    )
  }

  #driftOf({ object, action, drift }: Change): string {
    const otherwise = action === 'created' ? MISSING : 'it is not as the inputs ask'
    return this.#explanations.get(object) || drift || otherwise
  }

  #lineFor(change: Change): string {
    const { object, action, note, diff, drift } = change
    const verb = isWrite(change) && !this.#policy.writes ? `would be ${action}` : action
    const line = `${object}: ${drift ?? `${verb}${note ? ` (${note})` : ''}`}`
    return diff ? `${line}\n${diff}` : line
  }
}

/** Why the entry is not worth a line of its own, if it is not. */
function routineOf({ action, note }: Change): string | undefined {
  if (action === 'unchanged') return action
  return action === 'skipped' ? ROUTINE_NOTES.find((routine) => routine === note) : undefined
}
