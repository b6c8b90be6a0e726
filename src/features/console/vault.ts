// Reads the console's client secret from Key Vault, where Terraform has stored it.
import { describeSecret, type VaultSecret } from '../../azure/key-vault-errors.ts'
import { NO_ID_TOKEN, NoIdentity } from '../../azure/sign-in-errors.ts'
import { Failure, type Problem } from '../../core/problem.ts'
import type { Preflight } from '../../run/feature.ts'
import { knownMetadata } from '../metadata/metadata.ts'
import { notReady } from './problems.ts'

const EXPIRY_WARNING_MS = 30 * 24 * 3_600_000

export type VaultReading =
  | { readonly place: string; readonly value: string }
  /** `isSetUp` is false for a run that has no vault or no Azure identity, and so was not meant to read it. */
  | { readonly problem: Problem; readonly isSetUp: boolean }

/** Only a run that `insists` waits for a new role to propagate. */
export async function readFromVault(preflight: Preflight, name: string, insists: boolean): Promise<VaultReading> {
  const { azure, cluster, deadline, log } = preflight
  const vaultUri = knownMetadata(preflight).keyVaultUri || cluster.etcdVaultUri
  if (!vaultUri) {
    return { problem: notReady(`no vault is given that holds ${name}`, 'Give key-vault-name.'), isSetUp: false }
  }

  const secret: VaultSecret = { vaultUri, name, file: 'client-secret.txt', alternative: 'Or set sso to off.' }
  const place = describeSecret(secret)
  try {
    const stored = await (insists ? azure.readSecret(secret) : azure.readSecretOnce(secret))
    const value = stored.value.trim()
    if (!value)
      return { problem: notReady(`${place} is empty`, "Store the console's client secret there."), isSetUp: true }
    log.mask(value)
    warnOfExpiry(preflight, place, stored.expiresOn)
    return { place, value }
  } catch (error) {
    const problem = error instanceof Failure ? error.problems[0] : undefined
    if (!problem || deadline.signal.aborted) throw error
    return { problem, isSetUp: !(error instanceof NoIdentity || problem === NO_ID_TOKEN) }
  }
}

function warnOfExpiry({ log }: Preflight, place: string, expiresOn: Date | undefined): void {
  if (!expiresOn || expiresOn.getTime() - Date.now() > EXPIRY_WARNING_MS) return
  const verb = expiresOn.getTime() > Date.now() ? 'expires' : 'expired'
  log.warning(
    `${place} ${verb} on ${expiresOn.toISOString().slice(0, 10)}. Add a new client secret in Entra, store it there, and run in mode apply.`,
  )
}
