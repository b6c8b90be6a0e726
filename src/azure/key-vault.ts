import type { TokenCredential } from '@azure/identity'
import type { Deadline } from '../core/deadline.ts'
import { Failure } from '../core/problem.ts'
import { withTimeout } from '../core/retry.ts'
import { trustSystem } from '../core/trust.ts'
import { explainUnknownIssuer, isUnknownIssuer } from '../core/unknown-issuer.ts'
import type { Identity } from './identity.ts'
import { describeSecret, vaultFailure, type VaultSecret } from './key-vault-errors.ts'
import { ReplyRecorder } from './reply-recorder.ts'

// A read includes the sign-in, whose steps have timeouts of their own.
const READ_TIMEOUT_MS = 45_000

export interface StoredSecret {
  readonly value: string
  readonly expiresOn?: Date
}

/** One attempt. A failure that may heal is a RetryableError. */
export async function readSecret(
  secret: VaultSecret,
  identity: Identity,
  deadline: Deadline,
  timeoutMs = READ_TIMEOUT_MS,
): Promise<StoredSecret> {
  const { SecretClient } = await import('@azure/keyvault-secrets')
  trustSystem()
  const credential: TokenCredential = {
    getToken: (scopes, options) => identity.token([scopes].flat().join(' '), options?.tenantId),
  }
  const recorder = new ReplyRecorder()
  try {
    // Each attempt gets a new client, because a client whose sign-in failed sends its next request without a token.
    const client = new SecretClient(secret.vaultUri, credential, recorder.options)
    const { value = '', properties } = await withTimeout(timeoutMs, deadline, describeSecret(secret), (abortSignal) =>
      client.getSecret(secret.name, { abortSignal }),
    )
    return { value, expiresOn: properties.expiresOn }
  } catch (error) {
    if (isUnknownIssuer(recorder.fault)) {
      const explained = await explainUnknownIssuer(secret.vaultUri)
      throw new Failure({ code: 'KEY_VAULT_UNREACHABLE', object: describeSecret(secret), ...explained })
    }
    throw error instanceof Failure
      ? error
      : vaultFailure(recorder.fault ?? error, recorder.reply, secret, identity.assignee)
  }
}
