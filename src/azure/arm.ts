import type { HttpClient, Pipeline, PipelineResponse } from '@azure/core-rest-pipeline'
import { Failure, messageOf, type ErrorCode } from '../core/problem.ts'
import { HICCUP_MS, OUTAGE_MS, PROPAGATION_MS, retry, RetryableError, withTimeout } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import { trustSystem } from '../core/trust.ts'
import { explainUnknownIssuer, isUnknownIssuer } from '../core/unknown-issuer.ts'
import { GOVERNMENT, PUBLIC } from './clouds.ts'
import type { Identity } from './identity.ts'
import { refusalOf } from './refusal.ts'
import { subscriptionOf } from './resource-id.ts'
import { howToGrant, type Role } from './roles.ts'
import { NoIdentity } from './sign-in-errors.ts'

const REQUEST_TIMEOUT_MS = 30_000

export interface ArmRequest {
  readonly method: 'GET' | 'POST'
  /** A path, or a URL that Resource Manager gave us. */
  readonly url: string
  readonly body?: object
  /** The error code and the object that a failure of this request is reported with. */
  readonly code: ErrorCode
  readonly object: string
  /** The role that the fix grants, if Azure refuses the request. */
  readonly role: Role
}

/** A client of Azure Resource Manager. It uses the SDK's HTTP pipeline, which supports proxies. */
export class ResourceManager {
  readonly #identity: Identity
  readonly #context: RunContext
  readonly #origin: string
  #ownerTenantId: string | undefined
  #http: { pipeline: Pipeline; client: HttpClient } | undefined
  #hasAnswered = false

  constructor(identity: Identity, context: RunContext, isGovernment = false) {
    this.#origin = (isGovernment ? GOVERNMENT : PUBLIC).resourceManager
    this.#identity = identity
    this.#context = context
  }

  async canSignIn(): Promise<boolean> {
    try {
      await this.#identity.token(`${this.#origin}/.default`)
      return true
    } catch (error) {
      if (error instanceof NoIdentity) return false
      throw error
    }
  }

  /** Retries on throttling, an outage or a role that is still propagating. Any other reply goes to the caller. */
  send(request: ArmRequest): Promise<PipelineResponse> {
    const { method, code, object, role } = request
    // A POST that got no clear answer may have started something, so it is never sent again.
    const retryIfGet = (cause: string, fix: string, graceMs: number): Failure =>
      method === 'GET'
        ? new RetryableError({ code, object, cause, fix }, graceMs)
        : new Failure({ code, object, cause, fix })
    const unreachable = (why: string): Failure => {
      const fix = `Check that the runner can reach ${this.#origin}, through HTTPS_PROXY if it needs a proxy, then run again.`
      return retryIfGet(`Azure did not answer: ${why}`, fix, this.#hasAnswered ? OUTAGE_MS : HICCUP_MS)
    }

    return retry(this.#context, async () => {
      const reply = await this.#attempt(request).catch(async (error: unknown) => {
        if (isUnknownIssuer(error)) throw new Failure({ code, object, ...(await explainUnknownIssuer(this.#origin)) })
        throw error instanceof Failure ? error : unreachable(messageOf(error))
      })
      const { status } = reply
      this.#hasAnswered ||= status < 400
      if (status < 400) return reply
      const { codes, message } = refusalOf(reply.bodyAsText)
      const cause = `Azure answered ${status}: ${message}`
      if (status === 429) throw new RetryableError({ code, object, cause, fix: 'Run again later.' }, OUTAGE_MS)
      if (status >= 500) throw retryIfGet(cause, 'Run again later.', OUTAGE_MS)
      if (codes.length === 0) throw unreachable(`something else, such as a proxy, answered ${status}`)
      if (!codes.includes('AuthorizationFailed')) return reply
      const fix = howToGrant(role, this.#identity.assignee)
      throw new RetryableError({ code, object, cause, fix }, PROPAGATION_MS)
    })
  }

  async #attempt(request: ArmRequest): Promise<PipelineResponse> {
    const { url, code, object } = request
    const { origin } = new URL(url, this.#origin)
    if (origin !== this.#origin) {
      const cause = `Azure pointed to ${origin}, which must not get our token`
      throw new Failure({ code, object, cause, fix: 'Check for a proxy that rewrites replies, or pass a kubeconfig.' })
    }
    if (this.#identity.lacksTenant) this.#ownerTenantId ??= await this.#askForTenant(request)
    const [{ token }] = await Promise.all([
      this.#identity.token(`${this.#origin}/.default`, this.#ownerTenantId),
      import('@azure/core-rest-pipeline'),
    ])
    return this.#exchange(request, { authorization: `Bearer ${token}` })
  }

  /** Resource Manager names a subscription's tenant when it refuses a request that has no token. */
  async #askForTenant(request: ArmRequest): Promise<string | undefined> {
    const url = `${subscriptionOf(request.role.scope)}?api-version=2022-12-01`
    const { headers } = await this.#exchange({ ...request, method: 'GET', url, body: undefined }, {})
    return /authorization_uri="[^"]*\/([\da-f-]{36})\/?"/i.exec(headers.get('www-authenticate') ?? '')?.[1]
  }

  async #exchange({ method, url, body, object }: ArmRequest, given: Record<string, string>): Promise<PipelineResponse> {
    const address = new URL(url, this.#origin)
    const sdk = await import('@azure/core-rest-pipeline')
    trustSystem()
    const { pipeline, client } = (this.#http ??= {
      pipeline: sdk.createPipelineFromOptions({ retryOptions: { maxRetries: 0 }, redirectOptions: { maxRetries: 0 } }),
      client: sdk.createDefaultHttpClient(),
    })
    const headers = sdk.createHttpHeaders({ ...given, 'content-type': 'application/json' })
    const request = { method, url: address.href, headers, body: body && JSON.stringify(body) }
    const reply = await withTimeout(REQUEST_TIMEOUT_MS, this.#context.deadline, object, (abortSignal) =>
      pipeline.sendRequest(client, sdk.createPipelineRequest({ ...request, abortSignal })),
    )
    this.#context.log.debug(`${method} ${address.origin}${address.pathname}: ${reply.status}`)
    return reply
  }
}
