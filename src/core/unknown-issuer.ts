// Explains a certificate that no trusted authority has issued. Node's error does not say who has.
import { once } from 'node:events'
import type { Agent as HttpAgent } from 'node:http'
import { Agent, request } from 'node:https'
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls'
import type { Problem } from './problem.ts'
import { HICCUP_MS } from './retry.ts'

const UNKNOWN_ISSUER =
  /^(UNABLE_TO_GET_ISSUER_CERT(_LOCALLY)?|UNABLE_TO_VERIFY_LEAF_SIGNATURE|SELF_SIGNED_CERT_IN_CHAIN|DEPTH_ZERO_SELF_SIGNED_CERT|CERT_SIGNATURE_FAILURE|CERT_UNTRUSTED)$/

export const TRUST_ON_RUNNER =
  "If you trust the issuer, set SSL_CERT_FILE to a PEM file with its certificate, or add that to the runner's system store."

export function isUnknownIssuer(error: unknown): boolean {
  return UNKNOWN_ISSUER.test((error as { code?: string } | undefined)?.code ?? '')
}

/** The predicate of a cause. `truster` is whoever chose the authorities, such as `the runner`. */
export function notTrustedBy(truster: string, issuer: string | undefined): string {
  return `is not from an authority that ${truster} trusts${issuer ? `: the issuer is ${issuer}` : ''}`
}

/** The cause and the fix for a server that is reached as HTTPS_PROXY says, and judged by the runner's authorities. */
export async function explainUnknownIssuer(url: string): Promise<Pick<Problem, 'cause' | 'fix'>> {
  const cause = `TLS: the certificate of ${new URL(url).host} ${notTrustedBy('the runner', await issuerAt(url))}`
  return { cause, fix: TRUST_ON_RUNNER }
}

/**
 * Returns who issued the top of the server's chain, which is the authority to trust; undefined if the handshake fails.
 * The connection is not verified, so nothing is sent on it.
 */
export async function issuerAt(
  url: string,
  agent: HttpAgent = new Agent({ proxyEnv: process.env }),
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(HICCUP_MS)
  const unsent = request(url, { agent, rejectUnauthorized: false }).on('error', () => undefined)
  try {
    const [socket] = (await once(unsent, 'socket', { signal })) as [TLSSocket]
    // Some agents hand the socket over before its handshake, and others after it.
    if (!socket.getFinished()) await once(socket, 'secureConnect', { signal })
    const { issuer } = topOf(socket.getPeerCertificate(true))
    return Object.entries(issuer)
      .map(([field, value]) => `${field}=${String(value)}`)
      .join(', ')
  } catch {
    return undefined
  } finally {
    unsent.destroy()
    agent.destroy()
  }
}

function topOf(certificate: DetailedPeerCertificate): DetailedPeerCertificate {
  // A root is its own issuer, and a chain that lacks its root just ends.
  const next = certificate.issuerCertificate as DetailedPeerCertificate | undefined
  return next && next !== certificate ? topOf(next) : certificate
}
