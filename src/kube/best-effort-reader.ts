import { Deadline } from '../core/deadline.ts'
import { messageOf } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'
import { KubeClient } from './client.ts'
import type { Connection } from './connection.ts'
import { describe, type KubeObject, type Query, type Ref } from './objects.ts'

// There may be over a hundred reads, and a tunnel makes each of them slow.
const LONGEST_MS = 60_000
const SILENCE_MS = 10_000

/** Reads for as long as the API keeps answering, however slowly. A read that fails is noted, and gives nothing. */
export class BestEffortReader {
  readonly unreadable = new Set<string>()
  readonly #kube: KubeClient
  readonly #end: AbortSignal
  readonly #silence = new AbortController()
  readonly #timer = setTimeout(() => this.#silence.abort(), SILENCE_MS).unref()

  /** The reader has a time of its own, even if `deadline` has passed. A cancellation still ends it. */
  constructor(connection: Connection, { deadline, log }: RunContext) {
    this.#end = AbortSignal.any([deadline.renewed(LONGEST_MS).signal, this.#silence.signal])
    this.#kube = new KubeClient(connection, { deadline: new Deadline(LONGEST_MS, this.#end), log })
  }

  async list<T extends KubeObject>(query: Query): Promise<T[]> {
    const object = `${query.kind} objects${query.namespace ? ` in ${query.namespace}` : ''}`
    return (await this.#attempt(object, this.#kube.list<T>(query))) ?? []
  }

  logs(pod: Ref, container: string, options: { readonly previous: boolean }): Promise<string | undefined> {
    return this.#attempt(describe(pod), this.#kube.logs(pod, container, options))
  }

  async #attempt<T>(object: string, read: Promise<T>): Promise<T | undefined> {
    try {
      return await read
    } catch (error) {
      const why = this.#silence.signal.aborted
        ? `the API server answered nothing for ${SILENCE_MS / 1000} s`
        : 'the time ran out'
      this.unreadable.add(this.#end.aborted ? `${object}: ${why}` : messageOf(error))
      return undefined
    } finally {
      this.#timer.refresh()
    }
  }
}
