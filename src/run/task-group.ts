import { together } from '../core/problem.ts'

/** After `stop` aborts, a task is to look at the cluster once more and then end. */
type Work = (stop: AbortSignal) => Promise<unknown>

/**
 * Named tasks that run side by side while the sequence moves on, such as the operators' installs.
 * A failure lets the other tasks go on, apart from the dependent ones, and `join` throws the problems of all.
 */
export class TaskGroup {
  /** The latest task of each name. */
  readonly #tasks = new Map<string, Promise<unknown>>()
  readonly #running = new Set<Promise<unknown>>()
  readonly #dependents: Promise<unknown>[] = []
  readonly #runningDependents = new Set<Promise<unknown>>()
  /** In the order in which they failed, so that a cause comes before its effects. */
  readonly #failed: Promise<unknown>[] = []
  readonly #firstFailure = Promise.withResolvers<undefined>()
  readonly #leaving = new AbortController()
  readonly #optional: Promise<unknown>[] = []
  readonly #runningOptional = new Set<Promise<unknown>>()
  readonly #ended = new AbortController()

  /** A task follows any earlier task of its name, and is skipped if that one failed. Resolves when it has ended. */
  async start(name: string, work: Work): Promise<void> {
    const earlier = this.#tasks.get(name) ?? Promise.resolve()
    const task = earlier.then(() => work(this.#leaving.signal))
    this.#tasks.set(name, task)
    const ended = task.catch(() => {
      this.#failed.push(task)
      this.#firstFailure.resolve(undefined)
    })
    this.#running.add(ended)
    await ended
    this.#running.delete(ended)
  }

  /** Starts a task that waits for what the others bring. It is stopped once one has failed and the rest have ended. */
  startDependent(name: string, work: Work): void {
    const stop = new AbortController()
    void this.#firstFailure.promise.then(() => this.idle()).then(() => stop.abort())
    const task = Promise.try(work, stop.signal)
    this.#tasks.set(name, task)
    this.#dependents.push(task)
    this.#runningDependents.add(task)
    void task.catch(() => this.#firstFailure.resolve(undefined)).finally(() => this.#runningDependents.delete(task))
  }

  /** Starts a task that nothing waits for. It is stopped once all the others have ended. */
  startOptional(work: Work): void {
    const task = Promise.try(work, this.#ended.signal)
    this.#optional.push(task)
    this.#runningOptional.add(task)
    void task.catch(() => undefined).finally(() => this.#runningOptional.delete(task))
  }

  /** Whether a task runs besides the dependent task `name`. */
  isBusyBesides(name: string): boolean {
    if (this.#running.size > 0 || this.#runningOptional.size > 0) return true
    return [...this.#runningDependents].some((task) => task !== this.#tasks.get(name))
  }

  /** Resolves when the task has ended, and rejects with its failure. */
  async outcome(name: string): Promise<void> {
    await this.#tasks.get(name)
  }

  /** Like `outcome`, for a caller that leaves the failure to `join`. */
  async succeeds(name: string): Promise<boolean> {
    const [{ status }] = await Promise.allSettled([this.outcome(name)])
    return status === 'fulfilled'
  }

  /** Resolves when no task is running, apart from dependent ones. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running)
  }

  /** Lets the dependent tasks end, and then stops the others. */
  async leave(): Promise<void> {
    await Promise.allSettled(this.#dependents)
    this.#leaving.abort()
  }

  /** Waits for the caller's own `work` and for every task, those that start meanwhile too, and throws all problems. */
  async join(work: Promise<unknown> = Promise.resolve()): Promise<void> {
    await work.catch(() => this.#firstFailure.resolve(undefined))
    await Promise.allSettled(this.#dependents)
    await this.idle()
    this.#ended.abort()
    // An optional task may start another with its last look, and the loop reaches that one too.
    for (const task of this.#optional) await task.catch(() => undefined)
    await together([...this.#failed, ...this.#dependents, ...this.#optional, work])
  }
}
