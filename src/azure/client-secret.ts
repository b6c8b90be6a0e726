import { fieldsOf } from '../core/json.ts'
import { messageOf } from '../core/problem.ts'
import { HICCUP_MS, withTimeout } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import { trustSystem } from '../core/trust.ts'
import { explainUnknownIssuer, isUnknownIssuer } from '../core/unknown-issuer.ts'
import { CLOUDS } from './clouds.ts'

/** The errors that a person's sign-in would meet too. Any other is about this request, such as a policy for apps. */
const REFUSALS = new Map([
  [7000215, 'it is not a secret of that application'],
  [7000222, 'it has expired'],
  [700016, 'the tenant has no such application'],
  [7000112, 'the application is disabled'],
])

/** An application that signs people in. */
export interface ConfidentialClient {
  readonly issuer: string
  readonly clientId: string
  readonly clientSecret: string
}

/** Without an answer from Entra, a secret is neither accepted nor refused. */
export interface SecretCheck {
  readonly isAccepted: boolean
  /** Why Entra refuses the secret. */
  readonly refusal?: string
}

export function isEntraIssuer(issuer: string): boolean {
  return tenantUrlOf(issuer) !== undefined
}

/** Returns undefined for anything but the v2.0 endpoint of Entra ID, because the client secret is sent to this URL. */
function tenantUrlOf(issuer: string): string | undefined {
  const [, tenantUrl, host = ''] = /^(https:\/\/([^/]+)\/[\w.-]+)\/v2\.0\/?$/.exec(issuer) ?? []
  return CLOUDS.some(({ signInHosts }) => signInHosts.includes(host)) ? tenantUrl : undefined
}

/**
 * Asks Entra for a token with the client's secret.
 * A runner need not be able to reach Entra, so there is one short attempt.
 */
export async function checkSecret(client: ConfidentialClient, { deadline, log }: RunContext): Promise<SecretCheck> {
  const tenantUrl = tenantUrlOf(client.issuer)
  try {
    if (!tenantUrl) throw new Error("the issuer is not Entra's v2.0 endpoint")
    const { status, code } = await withTimeout(HICCUP_MS, deadline, 'Entra ID', (signal) =>
      requestToken(tenantUrl, client, signal),
    )
    const reason = code && REFUSALS.get(code)
    if (reason) return { isAccepted: false, refusal: `${reason} (AADSTS${code})` }
    if (status !== 200) throw new Error(`Entra answered ${code ? `AADSTS${code}` : status}`)
    log.info('Entra accepts the client secret.')
    return { isAccepted: true }
  } catch (error) {
    if (deadline.signal.aborted) throw error
    const untrusted = tenantUrl && isUnknownIssuer(error) ? await explainUnknownIssuer(tenantUrl) : undefined
    const why = untrusted ? `${untrusted.cause}. ${untrusted.fix}` : `${messageOf(error)}.`
    log.info(`The client secret was not checked: ${why}`)
    return { isAccepted: false }
  }
}

async function requestToken(
  tenantUrl: string,
  { clientId, clientSecret }: ConfidentialClient,
  abortSignal: AbortSignal,
): Promise<{ status: number; code?: number }> {
  const sdk = await import('@azure/core-rest-pipeline')
  trustSystem()
  // The default pipeline would retry, and follow a redirect with the secret.
  const pipeline = sdk.createEmptyPipeline()
  pipeline.addPolicy(sdk.proxyPolicy())
  const form = { client_id: clientId, client_secret: clientSecret, scope: `${clientId}/.default` }
  const request = sdk.createPipelineRequest({
    method: 'POST',
    url: `${tenantUrl}/oauth2/v2.0/token`,
    headers: sdk.createHttpHeaders({ 'content-type': 'application/x-www-form-urlencoded' }),
    body: new URLSearchParams({ grant_type: 'client_credentials', ...form }).toString(),
    abortSignal,
  })
  const { status, bodyAsText } = await pipeline.sendRequest(sdk.createDefaultHttpClient(), request)
  const { error_codes: codes } = fieldsOf(bodyAsText)
  return { status, code: Array.isArray(codes) ? Number(codes[0]) : undefined }
}
