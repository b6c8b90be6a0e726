import type { LimitFunction } from 'p-limit'
import { Failure, messageOf } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'
import { ApiError } from './api-error.ts'
import type { Connection } from './connection.ts'
import { send, type HttpReply, type HttpRequest } from './transport.ts'

const GIVE_UP_MS = 5 * 60_000
// The timeouts start short, as a lost request is likelier than a slow one, and grow to allow for a slow webhook.
const ATTEMPT_TIMEOUTS_MS = [5_000, 10_000, 20_000]
const LONGEST_ATTEMPT_MS = 40_000
const LONGEST_PAUSE_MS = 5_000
const QUIET_ATTEMPTS = 2
const REPEAT_NOTICE_MS = 20_000

export interface Link extends RunContext {
  readonly connection: Connection
  /** A request holds its slot for one attempt only, so that requests which keep failing do not starve the others. */
  readonly limit: LimitFunction
}

/** The pause grows exponentially, with jitter so that parallel requests do not return in step. */
export function backoffMs(attempt: number): number {
  return Math.min(100 * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2)
}

/** Sends until the answer is a success or a refusal that no retry can change. */
export async function sendWithRetry(link: Link, object: string, request: HttpRequest): Promise<HttpReply> {
  const { connection, deadline, log, limit } = link
  const giveUpAt = performance.now() + deadline.patience(GIVE_UP_MS)
  let noticeAt = 0

  for (let attempt = 0; ; attempt++) {
    const timeoutMs = ATTEMPT_TIMEOUTS_MS[attempt] ?? LONGEST_ATTEMPT_MS
    let timeout: AbortSignal | undefined
    let pauseMs = backoffMs(attempt)
    let failure: Failure
    try {
      const reply = await limit(() => {
        timeout = AbortSignal.timeout(timeoutMs)
        return send(connection, request, AbortSignal.any([deadline.signal, timeout]))
      })
      log.debug(`${request.method} ${request.path}: ${reply.status}`)
      if (reply.status >= 200 && reply.status < 300) return reply
      const refusal = new ApiError(object, request, reply)
      if (!refusal.isTransient) throw refusal
      pauseMs += (Number(reply.headers['retry-after']) || 0) * 1000
      failure = refusal
    } catch (error) {
      if (error instanceof Failure) throw error
      if (deadline.signal.aborted) throw deadline.interruption(object, 'the API server had not answered')
      failure = unanswered(object, timeout?.aborted ? `no answer in ${timeoutMs / 1000} s` : messageOf(error))
    }

    const cause = failure.problems[0]?.cause
    if (attempt >= QUIET_ATTEMPTS && performance.now() > giveUpAt) throw failure
    if (attempt >= QUIET_ATTEMPTS && performance.now() > noticeAt) {
      log.info(`Retrying ${failure.message}`)
      noticeAt = performance.now() + REPEAT_NOTICE_MS
    }
    await deadline.sleep(pauseMs, object, cause)
  }
}

export function unanswered(object: string, why: string): Failure {
  return new Failure({
    code: 'API_UNAVAILABLE',
    object,
    cause: `the API server stopped answering (${why})`,
    fix: 'Check the control plane and the network path to it, then run again.',
  })
}
