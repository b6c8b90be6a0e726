import { getOrInsert } from '../core/get-or-insert.ts'
import { retry } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import type { AzureSettings, ClusterFacts } from '../core/settings.ts'
import { ResourceManager } from './arm.ts'
import { AroCluster } from './aro-cluster.ts'
import { checkSecret, type ConfidentialClient, type SecretCheck } from './client-secret.ts'
import { Identity } from './identity.ts'
import type { VaultSecret } from './key-vault-errors.ts'
import { readSecret, type StoredSecret } from './key-vault.ts'

const ONE_READ_MS = 10_000

export interface Azure {
  /** Reads a Key Vault secret. The caller masks the value, because only the caller knows which fields are secret. */
  readSecret(secret: VaultSecret): Promise<StoredSecret>
  /** Like `readSecret`, but makes one short attempt, for a caller that can do without the value. */
  readSecretOnce(secret: VaultSecret): Promise<StoredSecret>
  /** True when a client ID is known, or an earlier step signed the Azure CLI in. */
  hasIdentity(): Promise<boolean>
  cluster(resourceId: string, longestWaitMs?: number): AroCluster
  /** Whether Entra takes the secret of this client. It needs no identity, and asks once for each secret. */
  checkSecret(client: ConfidentialClient): Promise<SecretCheck>
}

/** Creates the Azure client. The SDKs are loaded, and sign in, only when it is first used. */
export function createAzure(
  settings: AzureSettings & Pick<ClusterFacts, 'tenantId' | 'isGovernment'>,
  context: RunContext,
): Azure {
  const identity = new Identity(settings, context)
  const arm = new ResourceManager(identity, context, settings.isGovernment)
  const checks = new Map<string, Promise<SecretCheck>>()
  return {
    readSecret: (secret) => retry(context, () => readSecret(secret, identity, context.deadline)),
    readSecretOnce: (secret) => readSecret(secret, identity, context.deadline, ONE_READ_MS),
    hasIdentity: async () => settings.clientId !== undefined || arm.canSignIn(),
    cluster: (resourceId, longestWaitMs) => new AroCluster(resourceId, arm, context, longestWaitMs),
    checkSecret(client) {
      return getOrInsert(checks, client.clientSecret, () => checkSecret(client, context))
    },
  }
}
