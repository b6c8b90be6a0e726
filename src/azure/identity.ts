import type { AccessToken } from '@azure/identity'
import { isGuid } from '../core/guid.ts'
import { Failure } from '../core/problem.ts'
import { withTimeout } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import type { AzureSettings } from '../core/settings.ts'
import { trustSystem } from '../core/trust.ts'
import { isUnknownIssuer } from '../core/unknown-issuer.ts'
import { cloudOfResource } from './clouds.ts'
import { ReplyRecorder } from './reply-recorder.ts'
import {
  cliFailure,
  exchangeFailure,
  idTokenFailure,
  NO_ID_TOKEN,
  NO_TENANT,
  otherTenant,
  TenantRefused,
  untrustedEntra,
} from './sign-in-errors.ts'

const STEP_TIMEOUT_MS = 20_000
const RENEW_EARLY_MS = 5 * 60_000

/** Gets Azure tokens: by GitHub OIDC when a client ID is known, and otherwise from the Azure CLI. */
export class Identity {
  readonly #settings: AzureSettings & { tenantId?: string }
  readonly #context: RunContext
  readonly #tokens = new Map<string, AccessToken>()

  constructor(settings: AzureSettings & { tenantId?: string }, context: RunContext) {
    this.#settings = settings
    this.#context = context
  }

  /** What to give `az role assignment create --assignee`. */
  get assignee(): string {
    return this.#settings.clientId ?? '<the identity of the Azure CLI>'
  }

  /** Whether a sign-in needs the resource to say which tenant it belongs to. */
  get lacksTenant(): boolean {
    const { clientId, tenantId, requestIdToken } = this.#settings
    return clientId !== undefined && requestIdToken !== undefined && tenantId === undefined
  }

  /** Gets a token, without retrying. `ownerTenantId` is the tenant that the resource says it belongs to. */
  async token(scope: string, ownerTenantId?: string): Promise<AccessToken> {
    const { clientId, tenantId = ownerTenantId } = this.#settings
    // Only Entra knows which ID a domain stands for. The vault itself refuses a token of another tenant.
    if (tenantId && isGuid(tenantId) && ownerTenantId && tenantId.toLowerCase() !== ownerTenantId.toLowerCase()) {
      throw new Failure(otherTenant(tenantId, ownerTenantId))
    }
    const known = this.#tokens.get(scope)
    if (known && known.expiresOnTimestamp - RENEW_EARLY_MS > Date.now()) return known

    const token = await (clientId ? this.#fromOidc(scope, clientId, tenantId) : this.#fromCli(scope, tenantId))
    this.#context.log.mask(token.token)
    if (this.#tokens.size === 0) {
      this.#context.log.info(
        `Signed in to Azure ${clientId ? `as ${clientId}, with GitHub OIDC` : 'through the Azure CLI'}`,
      )
    }
    this.#tokens.set(scope, token)
    return token
  }

  async #fromOidc(scope: string, clientId: string, tenantId: string | undefined): Promise<AccessToken> {
    const { requestIdToken } = this.#settings
    if (!requestIdToken) throw new Failure(NO_ID_TOKEN)
    if (!tenantId) throw new Failure(NO_TENANT)
    const { signInHosts, audience } = cloudOfResource(scope)
    const authorityHost = `https://${signInHosts[0]}`
    trustSystem()

    // Each exchange gets a new GitHub OIDC token, because such a token lasts only five minutes.
    const [idToken, { ClientAssertionCredential }] = await Promise.all([
      this.#withTimeout(() => requestIdToken(audience), idTokenFailure),
      import('@azure/identity'),
    ])
    const recorder = new ReplyRecorder()
    const credential = new ClientAssertionCredential(tenantId, clientId, () => Promise.resolve(idToken), {
      authorityHost,
      disableInstanceDiscovery: true,
      ...recorder.options,
    })
    return this.#withTimeout(
      (abortSignal) => credential.getToken(scope, { abortSignal }),
      (error) =>
        isUnknownIssuer(recorder.fault)
          ? untrustedEntra(authorityHost)
          : exchangeFailure(recorder.fault ?? error, recorder.reply, { clientId, tenantId, idToken }),
    )
  }

  async #fromCli(scope: string, tenantId: string | undefined): Promise<AccessToken> {
    const { AzureCliCredential } = await import('@azure/identity')
    const options = { tenantId, processTimeoutInMs: STEP_TIMEOUT_MS }
    try {
      return await this.#withTimeout(() => new AzureCliCredential(options).getToken(scope), cliFailure)
    } catch (error) {
      if (tenantId && error instanceof TenantRefused) return this.#fromCli(scope, undefined)
      throw error
    }
  }

  #withTimeout<T>(
    work: (signal: AbortSignal) => Promise<T>,
    explain: (error: unknown) => Failure | Promise<Failure>,
  ): Promise<T> {
    return withTimeout(STEP_TIMEOUT_MS, this.#context.deadline, 'the Azure sign-in', work).catch(
      async (error: unknown) => {
        throw error instanceof Failure ? error : await explain(error)
      },
    )
  }
}
