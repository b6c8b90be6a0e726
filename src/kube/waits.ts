import { setTimeout as sleep } from 'node:timers/promises'
import { GracePeriods } from '../core/grace.ts'
import { failOn, Failure, type Problem } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'
import type { Verdict } from '../core/verdict.ts'
import type { KubeClient } from './client.ts'
import type { KubeObject, Query, Reader, Ref } from './objects.ts'
import { Watches, type Read } from './watches.ts'

const HEARTBEAT_MS = 25_000
// The pause lets a burst of events cause one read.
const SHORTEST_ROUND_MS = 50
// A wait on hundreds of objects is woken all the time, and would otherwise keep the API server busy with its lists.
const PAUSE_PER_OBJECT_MS = 2

type Pending = Extract<Verdict, { state: 'waiting' | 'suspect' }>

/** The one way to wait on a cluster. Level-triggered: a verdict only ever comes from a fresh read. */
export class Waits {
  readonly #kube: KubeClient
  readonly #context: RunContext
  #watches: Watches
  #signal: AbortSignal

  constructor(kube: KubeClient, context: RunContext) {
    this.#kube = kube
    this.#context = context
    this.#watches = new Watches(kube)
    this.#signal = context.deadline.signal
  }

  /** Returns the same waits, except that they look once more and then end when `stop` aborts. */
  stoppedBy(stop: AbortSignal): Waits {
    const waits = new Waits(this.#kube, this.#context)
    waits.#watches = this.#watches
    waits.#signal = AbortSignal.any([this.#signal, stop])
    return waits
  }

  /**
   * Calls `check` again whenever something that it read changes, until it is ready or has failed.
   * A check of several objects may give a verdict for each. Returns false if the wait was stopped first.
   */
  async until(object: string, check: (read: Reader) => Promise<Verdict | readonly Verdict[]>): Promise<boolean> {
    const progress = new Progress(object, this.#context)
    try {
      for (;;) {
        const isLastLook = this.#signal.aborted
        const round = new Round(this.#kube)
        const verdicts = [await check(round)].flat()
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

/** Says what one wait is waiting for, and times its grace period. */
class Progress {
  readonly #object: string
  readonly #context: RunContext
  readonly #heartbeat: NodeJS.Timeout
  readonly #periods: GracePeriods
  #reason: string | undefined

  constructor(object: string, context: RunContext) {
    this.#object = object
    this.#context = context
    this.#periods = new GracePeriods(context.deadline)
    this.#heartbeat = setInterval(() => this.#say('Still waiting'), HEARTBEAT_MS)
  }

  /** Returns how long it is until a suspect's grace period ends. Throws the problems of those that have ended. */
  note(pending: readonly Pending[]): number {
    const suspects = pending.filter((verdict) => verdict.state === 'suspect')
    this.#periods.keepOnly(new Set(suspects.map(({ problem }) => graceKey(problem))))
    failOn(suspects.map(({ problem }) => problem).filter((problem) => this.#periods.isOver(graceKey(problem))))

    const timed = suspects.map(({ problem, graceMs }) => {
      const { leftMs, limit } = this.#periods.note(graceKey(problem), problem, graceMs)
      const subject = problem.object === this.#object ? '' : `${problem.object}: `
      return { leftMs, reason: `${subject}${problem.cause}${limit}` }
    })
    const reason = timed[0]?.reason ?? pending.find((verdict) => verdict.state === 'waiting')?.reason
    this.#update(`${reason}${pending.length > 1 ? ` (and ${pending.length - 1} more)` : ''}`)
    return Math.min(...timed.map(({ leftMs }) => leftMs))
  }

  interruption(): unknown {
    return this.#periods.explain(this.#context.deadline.interruption(this.#object, this.#reason))
  }

  end(): void {
    clearInterval(this.#heartbeat)
  }

  #update(reason: string): void {
    if (reason === this.#reason) return
    this.#reason = reason
    this.#heartbeat.refresh()
    this.#say('Waiting')
  }

  #say(verb: string): void {
    this.#context.log.info(`${verb} for ${this.#object}: ${this.#reason ?? 'the API server has not answered yet'}`)
  }
}

function graceKey({ code, object }: Problem): string {
  return `${code} ${object}`
}
