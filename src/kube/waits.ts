import { setTimeout as sleep } from 'node:timers/promises'
import type { Deadline } from '../core/deadline.ts'
import { GracePeriods } from '../core/grace.ts'
import { failOn, Failure, type Problem } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'
import type { Verdict } from '../core/verdict.ts'
import { WaitLog, type WaitReporter, type WaitState } from '../core/wait-log.ts'
import type { KubeClient } from './client.ts'
import type { KubeObject, Query, Reader, Ref } from './objects.ts'
import { Watches, type Read } from './watches.ts'

// The pause lets a burst of events cause one read.
const SHORTEST_ROUND_MS = 50
// A wait on hundreds of objects is woken all the time, and would otherwise keep the API server busy with its lists.
const PAUSE_PER_OBJECT_MS = 2
// Of one wait's problems, the log names this many.
const MOST_PROBLEMS = 5
const UNANSWERED = 'the API server has not answered yet'

type Pending = Extract<Verdict, { state: 'waiting' | 'suspect' }>

/** The one way to wait on a cluster. Level-triggered: a verdict only ever comes from a fresh read. */
export class Waits {
  readonly #kube: KubeClient
  readonly #context: RunContext
  #watches: Watches
  #waitLog: WaitLog
  /** By the object of each wait that was stopped: what looked broken at its last look. */
  #unresolved = new Map<string, Problem[]>()
  #signal: AbortSignal

  constructor(kube: KubeClient, context: RunContext) {
    this.#kube = kube
    this.#context = context
    this.#watches = new Watches(kube)
    this.#waitLog = new WaitLog(context.log)
    this.#signal = context.deadline.signal
  }

  /** Returns the same waits, except that they look once more and then end when `stop` aborts. */
  stoppedBy(stop: AbortSignal): Waits {
    const waits = new Waits(this.#kube, this.#context)
    waits.#watches = this.#watches
    waits.#waitLog = this.#waitLog
    waits.#unresolved = this.#unresolved
    waits.#signal = AbortSignal.any([this.#signal, stop])
    return waits
  }

  /** Returns the problems whose grace period a stop has cut short, by the object that was waited for. */
  unresolved(): ReadonlyMap<string, readonly Problem[]> {
    return this.#unresolved
  }

  /**
   * Calls `check` again whenever something that it read changes, until it is ready or has failed.
   * A check of several objects may give a verdict for each. Returns false if the wait was stopped first.
   */
  async until(object: string, check: (read: Reader) => Promise<Verdict | readonly Verdict[]>): Promise<boolean> {
    const progress = new Progress(object, this.#context.deadline, this.#waitLog.open(object, UNANSWERED))
    this.#unresolved.delete(object)
    try {
      for (;;) {
        const isLastLook = this.#signal.aborted
        const round = new Round(this.#kube)
        const verdicts = [await check(round)].flat()
        if (isLastLook) this.#unresolved.set(object, verdicts.flatMap(suspectedProblem))
        failOn(verdicts.map((verdict) => (verdict.state === 'failed' ? verdict.problem : undefined)))
        const pending = verdicts.filter((verdict) => verdict.state === 'waiting' || verdict.state === 'suspect')
        if (pending.length === 0) return true
        this.#context.deadline.signal.throwIfAborted()
        if (isLastLook) return false
        const wakeInMs = Math.min(progress.note(pending), ...pending.map(({ recheckMs = Infinity }) => recheckMs))
        const wake = AbortSignal.any([this.#signal, ...(wakeInMs < Infinity ? [AbortSignal.timeout(wakeInMs)] : [])])
        if (!wake.aborted) await this.#watches.nextChange(progress, round.reads, round.startedAt, wake)
        await sleep(Math.max(0, round.startedAt + round.shortestMs() - performance.now()))
      }
    } catch (error) {
      if (this.#context.deadline.signal.aborted) throw progress.interruption()
      // The failure is logged now, because other waits may go on for minutes before the run reports it.
      if (error instanceof Failure) this.#context.log.info(`Gave up on ${error.message}`)
      throw error
    } finally {
      progress.end()
      this.#watches.release(progress)
    }
  }
}

/** A Reader that remembers what it was asked, so that exactly that can be watched. */
class Round implements Reader {
  readonly startedAt = performance.now()
  readonly reads: Read[] = []
  readonly #kube: KubeClient

  constructor(kube: KubeClient) {
    this.#kube = kube
  }

  async get<T extends KubeObject>(ref: Ref): Promise<T | undefined> {
    const { apiVersion, kind, namespace, name } = ref
    const query = { apiVersion, kind, namespace, fieldSelector: `metadata.name=${name}` }
    const [object] = await this.#remember(query, async () => {
      const found = await this.#kube.get<T>(ref)
      return found ? [found] : []
    })
    return object
  }

  list<T extends KubeObject>(query: Query): Promise<T[]> {
    return this.#remember(query, () => this.#kube.list<T>(query))
  }

  shortestMs(): number {
    const objects = this.reads.reduce((sum, { seen }) => sum + seen.length, 0)
    return Math.max(SHORTEST_ROUND_MS, objects * PAUSE_PER_OBJECT_MS)
  }

  async #remember<T extends KubeObject>(query: Query, repeat: () => Promise<T[]>): Promise<T[]> {
    const seen = await repeat()
    this.reads.push({ query, seen, repeat })
    return seen
  }
}

/** Times the grace periods of one wait, and tells the log what it is waiting for. */
class Progress {
  readonly #object: string
  readonly #deadline: Deadline
  readonly #reporter: WaitReporter
  readonly #periods: GracePeriods
  #reason: string | undefined

  constructor(object: string, deadline: Deadline, reporter: WaitReporter) {
    this.#object = object
    this.#deadline = deadline
    this.#reporter = reporter
    this.#periods = new GracePeriods(deadline)
  }

  /** Returns how long it is until a suspect's grace period ends. Throws the problems of those that have ended. */
  note(pending: readonly Pending[]): number {
    const suspects = pending.filter((verdict) => verdict.state === 'suspect')
    this.#periods.keepOnly(new Set(suspects.map(({ problem }) => graceKey(problem))))
    const overdue = suspects.filter(({ problem, graceMs }) => this.#periods.isOver(graceKey(problem), graceMs))
    failOn(overdue.map(({ problem }) => problem))

    const timed = suspects.map(({ problem, graceMs }) => {
      const problemKey = graceKey(problem)
      const { leftMs, lengthMs } = this.#periods.note(problemKey, problem, graceMs)
      const subject = problem.object === this.#object ? '' : `${problem.object}: `
      return { leftMs, state: { reason: `${subject}${problem.cause}`, problemKey, graceMs: lengthMs } }
    })
    const problems = timed.slice(0, MOST_PROBLEMS).map(({ state }): WaitState => state)
    const routine = pending.filter((verdict) => verdict.state === 'waiting')
    const steps = routine.slice(0, 1).map(({ reason }) => ({ reason: andOthers(reason, routine) }))
    this.#reporter.update([...problems, ...steps])
    this.#reason = andOthers(problems[0]?.reason ?? routine[0]?.reason ?? '', pending)
    return Math.min(...timed.map(({ leftMs }) => leftMs))
  }

  interruption(): unknown {
    return this.#periods.explain(this.#deadline.interruption(this.#object, this.#reason))
  }

  end(): void {
    this.#reporter.end()
  }
}

function andOthers(reason: string, { length }: readonly Pending[]): string {
  return length > 1 ? `${reason} (and ${length - 1} more)` : reason
}

function suspectedProblem(verdict: Verdict): Problem[] {
  return verdict.state === 'suspect' ? [verdict.problem] : []
}

function graceKey({ code, object }: Problem): string {
  return `${code} ${object}`
}
