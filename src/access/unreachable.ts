import { Failure, messageOf } from '../core/problem.ts'
import { HICCUP_MS, RetryableError } from '../core/retry.ts'
import { TunnelRefused } from './agent.ts'
import type { Proxy } from './proxy.ts'

const SILENCE_MS = 10_000
const RESTART_MS = 30_000
/** The internal load balancer of a private API may start to answer minutes after Azure calls the cluster ready. */
const PRIVATE_START_MS = 5 * 60_000

const CERTIFICATE_ERROR = /CERT|UNABLE_TO_|INVALID_CA|INVALID_PURPOSE|^EPROTO$|^ERR_SSL_|^ERR_TLS_/
const CLOSED_EARLY = /before secure TLS connection|Socket closed|before receiving CONNECT response/

const PRIVATE_CLUSTER_HELP = [
  'The ways into a private cluster (see docs/cluster-access.md):',
  "- a runner in its VNet, or in a peered one: a route is enough, as public DNS has the API's private address;",
  '- a tunnel in an earlier step, `ssh -f -N -D 1080 user@jump-host`, with `api-proxy-url: socks5://127.0.0.1:1080`;',
  '- sshuttle in an earlier step: `sshuttle --daemon --dns -r user@jump-host <VNet range>`.',
].join('\n')

/** The network path to an API server: its URL, any proxy, and whether the API is public or private. */
export interface NetworkPath {
  readonly server: string
  readonly proxy?: Proxy
  readonly visibility?: string
  /** The kubeconfig's tls-server-name. */
  readonly serverName?: string
  /** Whether the kubeconfig names the authorities to trust. */
  readonly hasOwnCa?: boolean
}

/** Tells apart why a request got no answer: DNS, route, TLS, allowed addresses, or the proxy. */
export function explainUnreachable(error: unknown, { server, proxy, visibility }: NetworkPath): Failure {
  const message = messageOf(error)
  // The SOCKS client keeps the code only in its message.
  const code = (error as { code?: string }).code ?? /\bE[A-Z_]{4,}\b/.exec(message)?.[0] ?? ''
  const object = `API server ${server}`
  const retryable = (cause: string, fix: string, graceMs: number): Failure =>
    new RetryableError({ code: 'API_UNREACHABLE', object, cause, fix }, graceMs)
  const isPrivate = visibility?.toLowerCase() === 'private'
  const unlessStarting = (graceMs: number): number => (isPrivate ? PRIVATE_START_MS : graceMs)

  if (CERTIFICATE_ERROR.test(code)) return new Failure({ code: 'API_TLS', object, ...explainTls(code, message) })
  if (proxy) return retryable(...explainProxy(error, code, proxy, unlessStarting))

  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') {
    const fix =
      "Check the name, and that the runner's resolver passes on private addresses. " +
      `An older private cluster has no public record, and needs a private DNS zone with one.\n${PRIVATE_CLUSTER_HELP}`
    return retryable(`DNS: its name does not resolve on this runner (${code})`, fix, unlessStarting(HICCUP_MS))
  }
  if (code === 'ENETUNREACH' || code === 'EHOSTUNREACH') {
    // A missing network is the runner's own lack, where a missing host may be yet to come.
    const graceMs = code === 'ENETUNREACH' ? HICCUP_MS : unlessStarting(HICCUP_MS)
    return retryable(`route: this runner has no route to its address (${code})`, PRIVATE_CLUSTER_HELP, graceMs)
  }
  if (code === 'ETIMEDOUT' && isPrivate) {
    return retryable('route: the API is private, and nothing answers from here', PRIVATE_CLUSTER_HELP, PRIVATE_START_MS)
  }
  if (code === 'ETIMEDOUT') {
    const cause = "allowed addresses: nothing answers, as when a firewall drops this runner's packets"
    const fix =
      "Add the runner's outgoing address to the cluster's authorized CIDRs, or use a runner or an api-proxy-url " +
      `whose address is among them. If the API is private, there is no route to it.\n${PRIVATE_CLUSTER_HELP}`
    return retryable(cause, fix, SILENCE_MS)
  }
  if (code === 'ECONNREFUSED') {
    const fix = `Check the port, and that the control plane, or the tunnel to it, is up.\n${PRIVATE_CLUSTER_HELP}`
    return retryable('nothing listens at its address (ECONNREFUSED)', fix, unlessStarting(RESTART_MS))
  }
  const fix = `Check that the control plane is up, and that no firewall cuts the connection.\n${PRIVATE_CLUSTER_HELP}`
  return retryable(`the connection broke: ${message}`, fix, unlessStarting(RESTART_MS))
}

function explainProxy(
  error: unknown,
  code: string,
  { description }: Proxy,
  unlessStarting: (graceMs: number) => number,
): [string, string, number] {
  const message = messageOf(error)
  const status = error instanceof TunnelRefused ? error.status : undefined
  const farSide =
    "Check that the proxy's host resolves the API's name and has a route to it, and that the API allows its address."
  const bypass = description.includes('HTTPS_PROXY') ? " To go around it, add the API's host to NO_PROXY." : ''

  if (status === 407 || /Authentication failed|no accepted auth/i.test(message)) {
    return [
      `${description} did not accept our credentials`,
      'Put them in its URL: scheme://user:password@host:port.',
      0,
    ]
  }
  if ((status && status < 500 && status !== 429) || message.includes('NotAllowed')) {
    const fix = `Allow tunnels to this host and port there; many proxies allow only port 443.${bypass}`
    return [`${description} does not allow this destination${status ? ` (${status})` : ''}`, fix, 0]
  }
  if (['ENOTFOUND', 'EAI_AGAIN', 'ECONNREFUSED', 'ENETUNREACH', 'EHOSTUNREACH'].includes(code)) {
    const fix = `Check its address. If it is an \`ssh -D\` tunnel, start it in an earlier step of this job.${bypass}`
    return [`${description} cannot be reached (${code})`, fix, HICCUP_MS]
  }
  // `ssh -D` reports a failure on the far side only by closing the connection.
  if (status || code === 'ETIMEDOUT' || CLOSED_EARLY.test(message) || message.includes('rejected connection')) {
    const fix = `${farSide}${bypass}\n${PRIVATE_CLUSTER_HELP}`
    return [`${description} did not get through to it: ${message}`, fix, unlessStarting(SILENCE_MS)]
  }
  return [`the connection through ${description} broke: ${message}`, `${farSide}${bypass}`, unlessStarting(RESTART_MS)]
}

function explainTls(code: string, message: string): { cause: string; fix: string } {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const fix = 'Use a name that the certificate lists, as the server or as tls-server-name in the kubeconfig.'
    return { cause: `TLS: its certificate is for another name (${message})`, fix }
  }
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID') {
    return { cause: `TLS: ${message}`, fix: "Check the runner's clock and the API server's certificate." }
  }
  if (code === 'EPROTO' || code.startsWith('ERR_')) {
    const fix = 'Check the port of the server, and the scheme of any proxy: most proxies are http://.'
    return { cause: `TLS: the handshake failed (${code})`, fix }
  }
  return {
    cause: `TLS: its certificate is not from an authority that may vouch for it (${code})`,
    fix: "Check the API server's certificate and its chain. If a proxy inspects TLS, exempt the API's host.",
  }
}
