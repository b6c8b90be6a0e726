import { Failure, type Problem } from '../core/problem.ts'
import { OUTAGE_MS, retry, RetryableError, withTimeout } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import { isUnknownIssuer } from '../core/unknown-issuer.ts'
import { ApiError } from '../kube/api-error.ts'
import type { Connection } from '../kube/connection.ts'
import { sendWith, withCredential, type HttpReply } from '../kube/transport.ts'
import { createAgent } from './agent.ts'
import { explainUnreachable, type NetworkPath } from './unreachable.ts'
import { explainUntrusted } from './untrusted.ts'

// GET /api is the smallest request that succeeds for every signed-in user and for no anonymous one.
const REQUEST = { method: 'GET', path: '/api' } as const
const ATTEMPT_MS = 5_000

export class CredentialRejected extends Failure {}

export interface Probe extends RunContext {
  readonly network: NetworkPath
}

/** Checks that the API answers and accepts the credential. A rejection is retried for `graceMs`. */
export function checkCredential(probe: Probe, connection: Connection, source: string, graceMs: number): Promise<void> {
  const object = `API server ${probe.network.server}`
  return retry(probe, async () => {
    const reply = await sendProbe(probe, connection)
    if (reply.status === 200 && reply.body.includes('APIVersions')) return

    const isAnonymous = reply.status === 403 && reply.body.includes('system:anonymous')
    if (reply.status === 401 || isAnonymous) {
      const problem: Problem = {
        code: 'API_UNAUTHORIZED',
        object: source,
        cause: isAnonymous ? `it has no credential that ${object} knows` : `${object} rejected its credential`,
        fix: 'Get a new one: an ARO admin credential lasts 24 hours. With cluster-id and azure-client-id, and no kubeconfig, each run gets its own.',
      }
      throw graceMs > 0 ? new RetryableError(problem, graceMs) : new CredentialRejected(problem)
    }

    const refusal = new ApiError(object, REQUEST, reply)
    if (refusal.isTransient && refusal.problems[0]) throw new RetryableError(refusal.problems[0], OUTAGE_MS)
    if (reply.status === 403 && refusal.reason) throw refusal
    throw new Failure({
      code: 'API_UNREACHABLE',
      object,
      cause: `what answers there is not a Kubernetes API (HTTP ${reply.status})`,
      fix: "Use the cluster's API URL, not the console's, and check for a gateway that filters by address.",
    })
  })
}

/** Checks only that the API server can be reached. No credential is sent, so its certificate is not verified. */
export async function checkReachable(probe: Probe): Promise<void> {
  const { server, proxy } = probe.network
  const agent = await createAgent(server, { rejectUnauthorized: false }, proxy)
  const connection = { server, prepare: () => Promise.resolve({ agent, headers: {} }) }
  await retry(probe, () => sendProbe(probe, connection)).finally(() => agent.destroy())
}

function sendProbe({ network, deadline }: Probe, connection: Connection): Promise<HttpReply> {
  // The timeout starts once the credential is there, so that a slow exec plugin does not count against it.
  return withCredential(connection, (prepared) =>
    withTimeout(ATTEMPT_MS, deadline, `API server ${network.server}`, (signal) =>
      sendWith(connection.server, prepared, REQUEST, signal),
    ).catch(async (error: unknown) => {
      if (error instanceof Failure) throw error
      throw isUnknownIssuer(error) ? await explainUntrusted(network) : explainUnreachable(error, network)
    }),
  )
}
