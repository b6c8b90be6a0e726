import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { Agent, request } from 'node:https'
import { text } from 'node:stream/consumers'
import { messageOf } from '../core/problem.ts'
import type { Log } from '../core/run-context.ts'
import type { GitCredential } from '../core/settings.ts'
import { trustedAuthorities } from '../core/trust.ts'
import { isUnknownIssuer } from '../core/unknown-issuer.ts'
import type { NoAnswer, Remote } from './remote.ts'
import { explainUntrusted } from './trust.ts'
import { enterpriseApiOf } from './url.ts'

const REFUSALS: Partial<Record<number, string>> = {
  401: "GitHub rejected the App's ID or private key",
  404: 'the GitHub App has no installation with that ID',
  422: 'the GitHub App may not read repository contents',
}

/** Exchanges a GitHub App's key for a short-lived token that can only read. */
export async function installationToken(
  app: Extract<GitCredential, { kind: 'app' }>,
  remote: Remote,
  signal: AbortSignal,
  log: Log,
): Promise<GitCredential | NoAnswer> {
  const { default: sign } = await import('universal-github-app-jwt')
  const jwt = await sign({ id: app.appId, privateKey: app.privateKey }).catch(() => undefined)
  if (!jwt) return { outcome: 'denied', detail: "the GitHub App's private key is not an RSA key in PEM format" }
  log.mask(jwt.token)

  const api = enterpriseApiOf(remote.repo) ?? 'https://api.github.com'
  try {
    const call = request(`${api}/app/installations/${app.installationId}/access_tokens`, {
      method: 'POST',
      headers: { authorization: `Bearer ${jwt.token}`, 'user-agent': 'aro-gitops-bootstrap' },
      agent: new Agent({ ca: remote.ca ?? trustedAuthorities(), proxyEnv: process.env }),
      signal,
    })
    call.end(JSON.stringify({ permissions: { contents: 'read' } }))
    const [reply] = (await once(call, 'response')) as [IncomingMessage]
    const body = await text(reply)
    const refusal = REFUSALS[reply.statusCode ?? 0]
    if (refusal) return { outcome: 'denied', detail: refusal }
    const token = /"token":\s*"([^"]+)"/.exec(body)?.[1]
    if (!token) return { outcome: 'unreachable', detail: `${api} answered ${reply.statusCode ?? 0} without a token` }
    log.mask(token)
    return { kind: 'token', username: 'x-access-token', token }
  } catch (error) {
    const detail = isUnknownIssuer(error) ? await explainUntrusted(api, remote) : `${api}: ${messageOf(error)}`
    return { outcome: 'unreachable', detail }
  }
}
