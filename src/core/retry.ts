import type { Deadline } from './deadline.ts'
import { GracePeriods } from './grace.ts'
import { Failure, type Problem } from './problem.ts'
import type { RunContext } from './run-context.ts'
import { WaitLog, type WaitReporter } from './wait-log.ts'

const FIRST_PAUSE_MS = 200
const LONGEST_PAUSE_MS = 3_000

/** How long a new role or federated credential may take to reach all of Azure. */
export const PROPAGATION_MS = 120_000
/** How long a service may be busy or restarting. */
export const OUTAGE_MS = 120_000
/** How long a network path must fail before it counts as broken. */
export const HICCUP_MS = 5_000

/** A failure that may heal. It becomes final once it has lasted `graceMs`, or without that at the deadline. */
export class RetryableError extends Failure {
  readonly problem: Problem
  readonly graceMs: number | undefined

  constructor(problem: Problem, graceMs?: number) {
    super(problem)
    this.problem = problem
    this.graceMs = graceMs
  }
}

/** Repeats `attempt` while it throws a RetryableError, and says why from the first time on. */
export async function retry<T>({ deadline, log }: RunContext, attempt: () => Promise<T>): Promise<T> {
  const periods = new GracePeriods(deadline)
  let reporter: WaitReporter | undefined

  const pause = async ({ problem, graceMs }: RetryableError, longestMs: number): Promise<void> => {
    const { code, object, cause } = problem
    const problemKey = `${code} ${graceMs}`
    if (graceMs === undefined) periods.clear()
    const grace = graceMs === undefined ? undefined : periods.note(problemKey, problem, graceMs)
    reporter ??= new WaitLog(log).open(object)
    reporter.update([{ reason: cause, problemKey, graceMs: grace?.lengthMs, isRefusal: true }])
    await deadline.sleep(Math.min(longestMs, grace?.leftMs ?? Infinity), object, cause)
  }

  try {
    for (let count = 0; ; count++) {
      try {
        return await attempt()
      } catch (error) {
        if (!(error instanceof RetryableError)) throw error
        await pause(error, Math.min(FIRST_PAUSE_MS * 2 ** count, LONGEST_PAUSE_MS))
      }
    }
  } catch (error) {
    throw periods.explain(error)
  } finally {
    reporter?.end()
  }
}

/** Gives up on `work` after `ms` or at the deadline, even if it ignores its signal. */
export async function withTimeout<T>(
  ms: number,
  deadline: Deadline,
  object: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timeout = Promise.withResolvers<never>()
  const controller = new AbortController()
  const timer = setTimeout(() => {
    timeout.reject(Object.assign(new Error(`no answer in ${ms / 1000} s`), { code: 'ETIMEDOUT' }))
    controller.abort()
  }, ms)
  try {
    const attempt = work(AbortSignal.any([deadline.signal, controller.signal]))
    return await deadline.race(Promise.race([timeout.promise, attempt]), object, 'it had not answered')
  } finally {
    clearTimeout(timer)
  }
}
