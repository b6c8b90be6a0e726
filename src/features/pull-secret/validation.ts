import type { VaultSecret } from '../../azure/key-vault-errors.ts'
import { Failure, type Problem } from '../../core/problem.ts'
import type { RunContext } from '../../core/run-context.ts'
import { shellWord } from '../../core/shell.ts'
import type { Secret } from '../../kube/kinds.ts'
import { describe, secretValue } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Metadata } from '../metadata/metadata.ts'
import { parseDockerConfig, parseLiveDockerConfig, type DockerConfigReading } from './docker-config.ts'
import { authsOf, DOCKER_CONFIG_KEY, PULL_SECRET } from './merge.ts'

export const RED_HAT_REGISTRY = 'registry.redhat.io'
export const NO_RED_HAT_ENTRY = `no entry for ${RED_HAT_REGISTRY}, where the operators come from`

/** Parses a pull secret that may be written, and masks its credentials. */
export function readPullSecret(run: RunContext, text: string): DockerConfigReading {
  return masked(run, parseDockerConfig(text))
}

/** Parses the pull secret that the cluster has, and masks its credentials. */
export function readLivePullSecret(run: RunContext, live: Secret | undefined): DockerConfigReading {
  return masked(run, parseLiveDockerConfig(secretValue(live, DOCKER_CONFIG_KEY) ?? ''))
}

function masked({ log }: RunContext, reading: DockerConfigReading): DockerConfigReading {
  for (const secret of reading.secrets) log.mask(secret)
  return reading
}

/** Returns a problem if the cluster ignores the pull secret that it has. */
export function unusable(live: DockerConfigReading, isRefreshed = true): Problem | undefined {
  if (live.valid && live.plain) return undefined
  return {
    code: 'PULL_SECRET_INVALID',
    object: describe(PULL_SECRET),
    cause: `the cluster ignores its ${DOCKER_CONFIG_KEY}: ${live.valid ? 'it is not plain JSON' : live.cause}`,
    fix: isRefreshed
      ? 'Store the pull secret in Key Vault as plain JSON, or correct the name of its secret. Then run in mode apply, with wait: true.'
      : 'Give a valid one as pull-secret, or delete this Secret so that it is read from Key Vault.',
  }
}

export function pullSecretInVault({ keyVaultUri, pullSecretKeyVaultSecretName }: Metadata): VaultSecret {
  const alternative = 'Or pass the pull-secret input.'
  return { vaultUri: keyVaultUri, name: pullSecretKeyVaultSecretName, file: 'pull-secret.json', alternative }
}

export function placeInVault({ pullSecretKeyVaultSecretName }: Metadata): string {
  return `Key Vault secret ${pullSecretKeyVaultSecretName}`
}

export function invalidInVault(metadata: Metadata, cause: string): Problem {
  const { keyVaultName, pullSecretKeyVaultSecretName: name } = metadata
  const fix = `Check pull-secret-key-vault-secret-name, or store the pull secret as Red Hat gives it: az keyvault secret set --vault-name ${shellWord(keyVaultName)} --name ${shellWord(name)} --file pull-secret.txt`
  return { code: 'PULL_SECRET_INVALID', object: placeInVault(metadata), cause, fix }
}

/**
 * Refuses a vault secret that must not replace the `live` pull secret. Returns whether it could be read and is fit to
 * be copied: the runner need not have access to the vault, since External Secrets has an identity of its own.
 */
export async function checkReplacement(run: Preflight, metadata: Metadata, live: Secret | undefined): Promise<boolean> {
  let text: string
  try {
    text = (await run.azure.readSecretOnce(pullSecretInVault(metadata))).value
  } catch (error) {
    if (!(error instanceof Failure) || run.deadline.signal.aborted) throw error
    run.log.info(`${placeInVault(metadata)} is not checked before External Secrets copies it. ${error.message}`)
    return false
  }
  const stored = readPullSecret(run, text)
  if (!stored.valid) throw new Failure(invalidInVault(metadata, stored.cause))
  if (RED_HAT_REGISTRY in authsOf(live) && !stored.hasRedHatRegistry) {
    throw new Failure(invalidInVault(metadata, `it has ${NO_RED_HAT_ENTRY}, and would replace one that has`))
  }
  return stored.plain
}
