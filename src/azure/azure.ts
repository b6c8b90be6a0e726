import { getOrInsert } from '../core/get-or-insert.ts'
import { retry } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import type { AzureSettings } from '../core/settings.ts'
import { ResourceManager } from './arm.ts'
import { AroCluster } from './aro-cluster.ts'
import { checkSecret, type ConfidentialClient, type SecretCheck } from './client-secret.ts'
import { Identity } from './identity.ts'
import { readSecret } from './key-vault.ts'

const ONE_READ_MS = 10_000

export interface Azure {
  /** Reads a Key Vault secret. The caller masks the value, because only the caller knows which fields are secret. */
  readSecret(vaultUri: string, name: string): Promise<string>
  /** Like `readSecret`, but makes one short attempt, for a caller that can do without the value. */
  readSecretOnce(vaultUri: string, name: string): Promise<string>
  /** True when a client ID is known, or an earlier step signed the Azure CLI in. */
  hasIdentity(): Promise<boolean>
  cluster(resourceId: string, longestWaitMs?: number): AroCluster
  /** Whether Entra takes the secret of this client. It needs no identity, and asks once for each secret. */
  checkSecret(client: ConfidentialClient): Promise<SecretCheck>
}

/** Creates the Azure client. The SDKs are loaded, and sign in, only when it is first used. */
export function createAzure(settings: AzureSettings & { tenantId?: string }, context: RunContext): Azure {
  const identity = new Identity(settings, context)
  const arm = new ResourceManager(identity, context)
  const checks = new Map<string, Promise<SecretCheck>>()
  return {
    readSecret: (vaultUri, name) => retry(context, () => readSecret({ vaultUri, name }, identity, context.deadline)),
    readSecretOnce: (vaultUri, name) => readSecret({ vaultUri, name }, identity, context.deadline, ONE_READ_MS),
    hasIdentity: async () => settings.clientId !== undefined || arm.canSignIn(),
    cluster: (resourceId, longestWaitMs) => new AroCluster(resourceId, arm, context, longestWaitMs),
    checkSecret(client) {
      return getOrInsert(checks, client.clientSecret, () => checkSecret(client, context))
    },
  }
}
