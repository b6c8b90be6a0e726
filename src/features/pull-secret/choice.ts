import { isDeepStrictEqual } from 'node:util'
import { vaultNameOf } from '../../azure/vault-name.ts'
import { failOn, Failure, type Problem } from '../../core/problem.ts'
import type { Node } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import { isOurs, type ExternalSecret } from '../external-secrets/wiring.ts'
import { knownMetadata, type Metadata } from '../metadata/metadata.ts'
import type { DockerConfigReading } from './docker-config.ts'
import { authsOf, hasMergeController, PULL_SECRET, runsSyncer, type MergeState } from './merge.ts'
import {
  invalidInVault,
  NO_RED_HAT_ENTRY,
  placeInVault,
  pullSecretInVault,
  readLivePullSecret,
  readPullSecret,
  RED_HAT_REGISTRY,
  unusable,
} from './validation.ts'

/**
 * `json` is what has to be written. `External Secrets` is to replace a Secret that the cluster cannot use.
 * `unread` is for a run that may not read Secrets. One `isExpected` if an apply would have a source for it.
 */
export type PullSecretChoice =
  | { readonly from: 'input' | 'vault' | 'encoded vault'; readonly json: string }
  | { readonly from: 'cluster' | 'nowhere' }
  | { readonly from: 'unread'; readonly isExpected: boolean }
  | { readonly from: 'External Secrets'; readonly problem: Problem }

const object = describe(PULL_SECRET)

export async function choosePullSecret(
  preflight: Preflight,
  found: MergeState,
  manager: ExternalSecret | undefined,
): Promise<{ choice: PullSecretChoice; isRefreshed: boolean }> {
  const { settings, policy, engine, cluster } = preflight
  const metadata = knownMetadata(preflight)
  const isMetadataInGit = cluster.metadata !== undefined && engine.isTracked(cluster.metadata)
  // A pull secret that once came from an input must not be replaced from the vault because one run lacks that input.
  const wasGiven = metadata.pullSecretRefresh === 'false' && (found.additional !== undefined || !policy.readsSecrets)
  const mayRefresh = isMetadataInGit
    ? !metadata.pullSecretRefresh
    : !settings.pullSecret && !wasGiven && (!manager || isOurs(manager))
  if (settings.pullSecret && metadata.esoClientId && mayRefresh) throw refreshedByGit()
  if (!policy.readsSecrets) {
    const isExpected = Boolean(settings.pullSecret || metadata.keyVaultUri)
    return { choice: { from: 'unread', isExpected }, isRefreshed: mayRefresh }
  }

  const live = found.additional && readLivePullSecret(preflight, found.additional)
  const problem = live && unusable(live)
  // Refusing a broken Secret would keep out the very run that corrects what External Secrets reads.
  const awaitsRefresh =
    mayRefresh && manager && isOurs(manager) && !policy.audits && policy.badHealth !== 'is not checked'
  if (problem && awaitsRefresh) return { choice: { from: 'External Secrets', problem }, isRefreshed: true }
  const choice = await choose(preflight, metadata, { live, found, manager })
  // External Secrets is not set to fetch what nothing would use either, unless it is set up for that already.
  const isUnused = choice.from === 'nowhere' && Boolean(metadata.keyVaultUri) && !manager && !isMetadataInGit
  // External Secrets would copy an encoded value as it is, over the decoded one.
  return { choice, isRefreshed: mayRefresh && !isUnused && choice.from !== 'encoded vault' }
}

/** An input wins; else a Secret that is there stays, with no call to Azure; else Key Vault is read, if anything would use it. */
async function choose(
  run: Preflight,
  metadata: Metadata,
  { live, found, manager }: { live?: DockerConfigReading; found: MergeState; manager?: ExternalSecret },
): Promise<PullSecretChoice> {
  const { settings, cluster, log } = run
  if (settings.pullSecret && !live && cluster.isHosted === false && !hasMergeController(found)) {
    log.notice(`The pull secret is not written, as this cluster has no controller that merges ${object}.`)
    return { from: 'nowhere' }
  }
  if (settings.pullSecret) return fromInput(run, settings.pullSecret, live, manager)
  if (live) return fromCluster(run, live, manager)
  if (metadata.keyVaultUri) {
    if (hasMergeController(found)) return fromVault(run, metadata)
    log.info(`Key Vault is not asked for the pull secret, as this cluster has no controller that merges ${object}.`)
  }
  if (!needsPullSecret(found)) return { from: 'nowhere' }
  if (cluster.etcdVaultUri) return fromEtcdVault(run, metadata, cluster.etcdVaultUri)
  throw new Failure({
    code: 'PULL_SECRET_MISSING',
    object,
    cause: `the nodes have no credential for ${RED_HAT_REGISTRY}, and neither a pull secret nor a vault is given`,
    fix: 'Give cluster outputs that name the Key Vault, or key-vault-name, or pull-secret.',
  })
}

function fromInput(
  run: Run,
  json: string,
  live: DockerConfigReading | undefined,
  manager?: ExternalSecret,
): PullSecretChoice {
  const given = readPullSecret(run, json)
  if (live?.valid && live.plain && given.valid && isDeepStrictEqual(live.auths, given.auths)) {
    if (manager && !isOurs(manager)) run.log.warning(`${describe(manager)} may replace the pull secret from the input.`)
    return { from: 'cluster' }
  }
  if (!manager) return { from: 'input', json }
  throw new Failure({
    code: 'PULL_SECRET_MANAGED',
    object,
    cause: `the input differs from it, and ${describe(manager)} would undo the change at once`,
    fix: 'Rotate the pull secret in Key Vault, and drop the input. To manage it by input instead, first delete that ExternalSecret.',
  })
}

/** Only metadata that git owns can still ask for a refresh when there is an input. */
function refreshedByGit(): Failure {
  return new Failure({
    code: 'PULL_SECRET_MANAGED',
    object,
    cause: 'the metadata in git has it refreshed from Key Vault, which would undo the input',
    fix: "Drop the input, or commit pullSecretRefresh: 'false' to the ConfigMap aro-platform-metadata.",
  })
}

function fromCluster({ log }: Run, live: DockerConfigReading, manager?: ExternalSecret): PullSecretChoice {
  failOn([unusable(live, manager !== undefined)])
  if (live.valid && !live.hasRedHatRegistry) log.warning(`${object} has ${NO_RED_HAT_ENTRY}.`)
  return { from: 'cluster' }
}

async function fromVault(
  run: Preflight,
  metadata: Metadata,
  secret = pullSecretInVault(metadata),
): Promise<PullSecretChoice> {
  const place = placeInVault(metadata)
  const { value } = await run.azure.readSecret(secret)
  const stored = readPullSecret(run, value)
  if (!stored.valid) throw new Failure(invalidInVault(metadata, stored.cause))
  run.log.info(`Read the pull secret from ${place}`)
  if (!stored.hasRedHatRegistry) run.log.warning(`${place} has ${NO_RED_HAT_ENTRY}.`)
  if (!stored.plain) {
    run.log.warning(
      `${place} is not plain JSON. External Secrets cannot decode it, so it is not set to refresh it. To have that, see docs/how-it-works.md#rotating-it.`,
    )
  }
  return { from: stored.plain ? 'vault' : 'encoded vault', json: stored.json }
}

/** The vault of the cluster's etcd key is only a guess, so it is not recorded. */
function fromEtcdVault(run: Preflight, metadata: Metadata, keyVaultUri: string): Promise<PullSecretChoice> {
  const guessed = { ...metadata, keyVaultUri, keyVaultName: vaultNameOf(keyVaultUri) }
  run.log.info(`No vault is given, so the pull secret is looked for in ${guessed.keyVaultName}, beside the etcd key.`)
  const alternative = 'Or name another vault in key-vault-name, or pass the pull-secret input.'
  return fromVault(run, guessed, { ...pullSecretInVault(guessed), alternative })
}

export function checkNodes(found: MergeState, nodes: readonly Node[]): void {
  if (!needsPullSecret(found) || nodes.length === 0 || nodes.some(runsSyncer)) return
  throw new Failure({
    code: 'PULL_SECRET_NO_NODES',
    object,
    cause: 'no node is labelled for the pull-secret syncer, which never runs on node pools that upgrade InPlace',
    fix: 'Add a node pool with the upgrade type Replace.',
  })
}

/** Whether the operators' images can only be pulled with a secret from us. */
function needsPullSecret(found: MergeState): boolean {
  return hasMergeController(found) && !(RED_HAT_REGISTRY in authsOf(found.original))
}
