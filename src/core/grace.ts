import type { Deadline } from './deadline.ts'
import { Failure, type Problem } from './problem.ts'

/** Times the problems that may still heal. Each becomes a failure once it has outlasted its grace period. */
export class GracePeriods {
  readonly #deadline: Deadline
  readonly #periods = new Map<string, { startedAt: number; lengthMs: number }>()
  #latest: Problem | undefined

  constructor(deadline: Deadline) {
    this.#deadline = deadline
  }

  /** Ends every period but those named, since only a problem that lasts without a break uses up its own. */
  keepOnly(keys: ReadonlySet<string>): void {
    for (const key of this.#periods.keys()) if (!keys.has(key)) this.#periods.delete(key)
    this.#latest = undefined
  }

  /**
   * Starts the period named `key` unless it is running, and throws `problem` if it is over. A problem may turn out to
   * need longer than it first seemed to, so the longest `graceMs` counts.
   */
  note(key: string, problem: Problem, graceMs: number): { leftMs: number; lengthMs: number } {
    const now = performance.now()
    const { startedAt = now, lengthMs: earlierMs = 0 } = this.#periods.get(key) ?? {}
    const lengthMs = Math.max(earlierMs, this.#deadline.patience(graceMs))
    this.#periods.set(key, { startedAt, lengthMs })
    if (now >= startedAt + lengthMs) throw new Failure(problem)
    this.#latest = problem
    return { leftMs: Math.ceil(startedAt + lengthMs - now), lengthMs }
  }

  /** Whether `note` would throw. */
  isOver(key: string, graceMs: number): boolean {
    const period = this.#periods.get(key)
    if (!period) return false
    return performance.now() >= period.startedAt + Math.max(period.lengthMs, this.#deadline.patience(graceMs))
  }

  clear(): void {
    this.keepOnly(new Set())
  }

  /** Adds the latest problem to a timeout, since what looked broken says more than the timeout does. */
  explain(error: unknown): unknown {
    const isTimeout = error instanceof Failure && error.problems[0]?.code === 'TIMEOUT'
    return isTimeout && this.#latest ? new Failure(this.#latest, ...error.problems) : error
  }
}
