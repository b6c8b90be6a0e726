import pLimit from 'p-limit'
import { Failure, messageOf } from '../core/problem.ts'
import { ApiError } from './api-error.ts'
import { backoffMs, unanswered, type Link } from './retry.ts'
import { send, type HttpReply, type HttpRequest } from './transport.ts'

const PARALLEL_REQUESTS = 16
const ATTEMPTS = 3
/** The API counts as hanging when it has answered nothing for this long. */
const SILENCE_MS = 5_000
const REST_MS = 30_000

/**
 * An aggregated API that a run can do without, such as OLM's package server. Its requests have their own slots and few
 * attempts. Once it hangs they all end, and for a while later ones fail at once.
 */
export class OptionalApi {
  readonly #link: Omit<Link, 'limit'>
  readonly #limit = pLimit(PARALLEL_REQUESTS)
  #answeredAt = 0
  #restsUntil = 0

  constructor(link: Omit<Link, 'limit'>) {
    this.#link = link
  }

  async send(object: string, request: HttpRequest): Promise<HttpReply> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#limit(() => this.#sendOnce(object, request))
      } catch (error) {
        const isFinal = error instanceof ApiError ? !error.isTransient : performance.now() < this.#restsUntil
        if (isFinal || attempt === ATTEMPTS || this.#link.deadline.signal.aborted) throw error
        await this.#link.deadline.sleep(backoffMs(attempt - 1), object)
      }
    }
  }

  async #sendOnce(object: string, request: HttpRequest): Promise<HttpReply> {
    const { connection, deadline, log } = this.#link
    const startedAt = performance.now()
    if (startedAt < this.#restsUntil) throw unanswered(object, 'it did not answer a moment ago')
    // Grace periods may take half of a short timeout, so this wait takes less.
    const timeout = AbortSignal.timeout(Math.ceil(deadline.patience(2 * SILENCE_MS) / 2))
    const reply = await send(connection, request, AbortSignal.any([deadline.signal, timeout])).catch(
      (error: unknown) => {
        if (error instanceof Failure) throw error
        if (deadline.signal.aborted) throw deadline.interruption(object, 'the API server had not answered')
        // If other requests were answered meanwhile, only this one was lost.
        if (timeout.aborted && this.#answeredAt < startedAt) this.#restsUntil = performance.now() + REST_MS
        throw unanswered(object, messageOf(error))
      },
    )
    this.#answeredAt = performance.now()
    log.debug(`${request.method} ${request.path}: ${reply.status}`)
    if (reply.status < 200 || reply.status >= 300) throw new ApiError(object, request, reply)
    return reply
  }
}
