import type { PipelineResponse } from '@azure/core-rest-pipeline'
import { Failure, messageOf, type ErrorCode, type Problem } from '../core/problem.ts'
import { HICCUP_MS, OUTAGE_MS, PROPAGATION_MS, RetryableError } from '../core/retry.ts'
import { refusalOf } from './refusal.ts'
import { vaultNameOf } from './vault-name.ts'

export interface VaultSecret {
  readonly vaultUri: string
  readonly name: string
  /** For the fixes: the file from which the user would store it, and a sentence on how to do without the vault. */
  readonly file: string
  readonly alternative: string
}

export function describeSecret({ vaultUri, name }: VaultSecret): string {
  return `Key Vault secret ${vaultNameOf(vaultUri)}/${name}`
}

/** Explains why a secret could not be read. `assignee` is the identity that the fix grants access to. */
export function vaultFailure(
  error: unknown,
  reply: PipelineResponse | undefined,
  secret: VaultSecret,
  assignee: string,
): Failure {
  const object = describeSecret(secret)
  const vault = vaultNameOf(secret.vaultUri)
  const which = `--vault-name ${vault} --name ${secret.name}`
  const problem = (code: ErrorCode, cause: string, fix: string): Problem => ({ code, object, cause, fix })
  const unreachable = (cause: string): Failure => {
    const fix = `Check key-vault-name, and that the runner can resolve and reach ${secret.vaultUri}. ${secret.alternative}`
    return new RetryableError(problem('KEY_VAULT_UNREACHABLE', cause, fix), HICCUP_MS)
  }

  if (!reply) return unreachable(`the vault did not answer: ${messageOf(error)}`)
  const { status } = reply
  if (status < 300) return unreachable('the answer is not a Key Vault secret')
  const { codes, message } = refusalOf(reply.bodyAsText)
  if (codes.length === 0) return unreachable(`something other than the vault, such as a proxy, answered ${status}`)

  if (status === 429 || status >= 500) {
    const cause = `the vault answered ${status}: ${message}`
    return new RetryableError(problem('KEY_VAULT_UNREACHABLE', cause, 'Run again later.'), OUTAGE_MS)
  }
  if (status === 404) {
    const fix = `Store it: az keyvault secret set ${which} --file ${secret.file} --output none\n${secret.alternative}`
    return new Failure(problem('KEY_VAULT_SECRET_MISSING', 'the vault has no such secret', fix))
  }
  if (codes.includes('SecretDisabled')) {
    const fix = `Enable it: az keyvault secret set-attributes ${which} --enabled true`
    return new Failure(problem('KEY_VAULT_SECRET_MISSING', 'the secret is disabled', fix))
  }
  if (codes.includes('ForbiddenByFirewall')) {
    const address = /Client address: ([\w.:]*\w)/.exec(message)?.[1] ?? '<address>'
    const fix =
      `Use a runner with an allowed address, or allow this one: ` +
      `az keyvault network-rule add --name ${vault} --ip-address ${address}\n${secret.alternative}`
    return new Failure(problem('KEY_VAULT_FORBIDDEN', "the vault's firewall does not allow the runner's address", fix))
  }
  if (codes.includes('ForbiddenByConnection')) {
    const cause = 'the vault has public access off, and the runner did not come through its private link'
    const fix = `Use a runner in a VNet with the vault's private endpoint and private DNS zone. ${secret.alternative}`
    return new Failure(problem('KEY_VAULT_FORBIDDEN', cause, fix))
  }
  if (codes.includes('AccessDenied') || codes.includes('ForbiddenByPolicy')) {
    const fix = `Add one: az keyvault set-policy --name ${vault} --spn ${assignee} --secret-permissions get`
    return new RetryableError(
      problem('KEY_VAULT_FORBIDDEN', 'no access policy lets the identity read it', fix),
      PROPAGATION_MS,
    )
  }
  if (codes.includes('ForbiddenByRbac') || (status === 403 && codes.length === 1)) {
    const fix =
      `Grant it: az role assignment create --assignee ${assignee} --role "Key Vault Secrets User" ` +
      `--scope "$(az keyvault show --name ${vault} --query id --output tsv)/secrets/${secret.name}"`
    const cause = 'the identity lacks the role Key Vault Secrets User, or the role has not propagated yet'
    return new RetryableError(problem('KEY_VAULT_FORBIDDEN', cause, fix), PROPAGATION_MS)
  }
  if (message.includes('AKV10032')) {
    const fix = "Set tenant-id to the vault's tenant, and sign in with an identity of that tenant."
    return new Failure(
      problem('KEY_VAULT_FORBIDDEN', 'the token is from another tenant than the vault (AKV10032)', fix),
    )
  }
  const cause = `the vault answered ${status} ${codes.join('/')}: ${message}`
  return new Failure(problem('KEY_VAULT_FORBIDDEN', cause, `Correct what the message names. ${secret.alternative}`))
}
