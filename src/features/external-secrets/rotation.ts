import { isDeepStrictEqual } from 'node:util'
import { Failure } from '../../core/problem.ts'
import type { Settings } from '../../core/settings.ts'
import type { Secret } from '../../kube/kinds.ts'
import { secretValue } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Metadata } from '../metadata/metadata.ts'
import { DOCKER_CONFIG_KEY } from '../pull-secret/merge.ts'
import {
  NO_RED_HAT_ENTRY,
  placeInVault,
  pullSecretInVault,
  readLivePullSecret,
  readPullSecret,
} from '../pull-secret/validation.ts'

/**
 * Whether the vault holds a newer pull secret than the cluster, which External Secrets would notice within an hour.
 * Only a run that is signed in to Azure anyway asks, once, and it can do without an answer.
 */
export async function isRotated(run: Preflight, metadata: Metadata, live: Secret | undefined): Promise<boolean> {
  const { settings, policy, azure, log } = run
  if (!comesThroughAzure(settings) || !policy.nudges || policy.badHealth === 'is not checked') return false

  const place = placeInVault(metadata)
  let text: string
  try {
    text = (await azure.readSecretOnce(pullSecretInVault(metadata))).value
  } catch (error) {
    if (!(error instanceof Failure)) throw error
    log.info(`${place} is not compared with the cluster's pull secret. ${error.message}`)
    return false
  }
  if (text === secretValue(live, DOCKER_CONFIG_KEY)) return false
  const stored = readPullSecret(run, text)
  const current = readLivePullSecret(run, live)
  if (!stored.valid || !stored.plain) {
    const why = stored.valid ? 'it is not plain JSON' : stored.cause
    log.warning(`${place} cannot replace the cluster's pull secret: ${why}. Store it as Red Hat gives it.`)
    return false
  }
  if (current.valid && current.hasRedHatRegistry && !stored.hasRedHatRegistry) {
    log.warning(`${place} has ${NO_RED_HAT_ENTRY}. Correct it before External Secrets copies it at its next refresh.`)
    return false
  }
  return !current.valid || !isDeepStrictEqual(stored.auths, current.auths)
}

/** Whether the run has got its credential for the cluster from Azure, with the workflow's own identity. */
function comesThroughAzure({ access, azure, cluster }: Settings): boolean {
  const hasKubeconfig = access.kubeconfig !== undefined || access.environmentKubeconfigs.length > 0
  return !hasKubeconfig && azure.clientId !== undefined && cluster.id !== undefined
}
