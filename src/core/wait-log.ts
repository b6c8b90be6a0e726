import { listOf } from './problem.ts'
import type { Log } from './run-context.ts'
import { shorten } from './shorten.ts'

/** Most states of a healthy run pass sooner than this, and so never reach the log. */
const QUIET_MS = 2_000
/** How often the log follows waits that only move from one routine step to the next. */
const PROGRESS_MS = 10_000
const HEARTBEAT_MS = 25_000
const TICK_MS = 250
/** A problem has lasted unusually long once it has used this much of its grace period. */
const UNUSUAL_SHARE = 1 / 3
const MOST_OBJECTS = 4
const MOST_REASONS = 5

/** One reason why a wait goes on. */
export interface WaitState {
  readonly reason: string
  /** Names the problem, if something looks broken. A state without one is routine. */
  readonly problemKey?: string
  readonly graceMs?: number
  /** It is an outside system's refusal, which is worth a line however soon it passes. */
  readonly isRefusal?: boolean
}

/** What one wait tells the log. */
export interface WaitReporter {
  update(states: readonly WaitState[]): void
  end(): void
}

interface Entry extends WaitState {
  readonly object: string
  readonly since: number
  /** It stands in for the first update, so only a heartbeat mentions it. */
  readonly isPlaceholder?: boolean
  /** What the log last said of it. */
  said?: string
}

/**
 * Says what several waits are waiting for. Routine states share one line, each problem has its own, and a grace
 * period is mentioned only once its problem has lasted unusually long. The debug log gets every state at once.
 */
export class WaitLog {
  readonly #log: Log
  readonly #waits = new Map<symbol, Entry[]>()
  #timer: NodeJS.Timeout | undefined
  #routineAt = 0
  #heartbeatAt = 0

  constructor(log: Log) {
    this.#log = log
  }

  /** Starts to report a wait. `unanswered` is what a heartbeat says of it before its first update. */
  open(object: string, unanswered = 'it has not answered yet'): WaitReporter {
    const id = Symbol(object)
    if (this.#waits.size === 0) {
      this.#heartbeatAt = performance.now()
      this.#timer = setInterval(() => this.#tick(), TICK_MS)
    }
    this.#waits.set(id, [{ object, reason: unanswered, since: performance.now(), isPlaceholder: true }])
    return {
      update: (states) => this.#update(id, object, states),
      end: () => {
        this.#waits.delete(id)
        if (this.#waits.size === 0) clearInterval(this.#timer)
      },
    }
  }

  #update(id: symbol, object: string, states: readonly WaitState[]): void {
    const entries = states.map((given): Entry => {
      const state = { ...given, reason: shorten(given.reason) }
      const earlier = this.#waits.get(id)?.find(({ problemKey }) => problemKey === state.problemKey)
      if (earlier?.reason !== state.reason) this.#log.debug(`Waiting for ${object}: ${state.reason}`)
      return { ...state, object, since: earlier?.since ?? performance.now(), said: earlier?.said }
    })
    this.#waits.set(id, entries)
    if (states.some(({ isRefusal }) => isRefusal)) this.#tick()
  }

  #tick(): void {
    const now = performance.now()
    const lasting = [...this.#waits.values()]
      .flat()
      .filter(({ since, isRefusal }) => isRefusal || now - since >= QUIET_MS)
    if (now - this.#heartbeatAt >= HEARTBEAT_MS) {
      this.#say('Still waiting', lasting, now)
      return
    }

    const news = lasting.filter((entry) => !entry.isPlaceholder && entry.said !== textOf(entry, now))
    const isRoutineDue =
      now - this.#routineAt >= PROGRESS_MS || news.some((entry) => isRoutine(entry) && entry.said === undefined)
    this.#say('Waiting', isRoutineDue ? news : news.filter((entry) => !isRoutine(entry)), now)
  }

  #say(verb: string, entries: readonly Entry[], now: number): void {
    if (entries.length === 0) return
    const clausesOf = (some: readonly Entry[]): string[] =>
      [...Map.groupBy(some, (entry) => textOf(entry, now))].map(([text, group]) => {
        const objects = group.map(({ object }) => object)
        return `${listOf(objects, MOST_OBJECTS)}: ${text}`
      })

    for (const clause of clausesOf(entries.filter((entry) => !isRoutine(entry)))) {
      this.#log.info(`${verb} for ${clause}`)
    }
    const routine = clausesOf(entries.filter(isRoutine))
    if (routine.length > 0) {
      const rest = routine.length > MOST_REASONS ? [`and ${routine.length - MOST_REASONS} more`] : []
      this.#log.info(`${verb} for ${[...routine.slice(0, MOST_REASONS), ...rest].join('; ')}`)
      this.#routineAt = now
    }
    for (const entry of entries) entry.said = textOf(entry, now)
    this.#heartbeatAt = now
  }
}

function isRoutine({ problemKey }: Entry): boolean {
  return problemKey === undefined
}

function textOf({ reason, since, graceMs = Infinity }: Entry, now: number): string {
  const isUnusual = now - since >= graceMs * UNUSUAL_SHARE
  return isUnusual ? `${reason} (a failure if it lasts ${Math.ceil(graceMs / 1000)} s)` : reason
}
