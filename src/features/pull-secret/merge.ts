import { isDeepStrictEqual } from 'node:util'
import { fieldsOf, isMapping } from '../../core/json.ts'
import { ready, waiting, type Verdict } from '../../core/verdict.ts'
import { KINDS, type DaemonSet, type Node, type Secret } from '../../kube/kinds.ts'
import { secretData, secretValue, writtenAt, type Manifest, type Reader, type Ref } from '../../kube/objects.ts'
import { isNodeReady } from '../../kube/readiness.ts'

export const DOCKER_CONFIG_KEY = '.dockerconfigjson'
const SYNCER_NODE_LABEL = 'hypershift.openshift.io/nodepool-globalps-enabled'
const HASH_LABEL = 'hypershift.openshift.io/globalps-config-hash'
const FNV = { offset: 0x811c9dc5, prime: 0x01000193 }
const NOT_STARTED = waiting('it is merged, and the rollout to the nodes has not started yet')

const namespace = 'kube-system'
export const PULL_SECRET: Ref = { ...KINDS.secret, namespace, name: 'additional-pull-secret' }
const ORIGINAL: Ref = { ...KINDS.secret, namespace, name: 'original-pull-secret' }
const MERGED: Ref = { ...KINDS.secret, namespace, name: 'global-pull-secret' }
export const SYNCER: Ref = { ...KINDS.daemonSet, namespace, name: 'global-pull-secret-syncer' }

/** HyperShift's merge of our Secret with the cluster's own, and the DaemonSet that carries it to the nodes. */
export interface MergeState {
  readonly additional?: Secret
  readonly original?: Secret
  readonly merged?: Secret
  readonly syncer?: DaemonSet
}

export async function readMergeState(read: Reader): Promise<MergeState> {
  const [additional, original, merged, syncer] = await Promise.all([
    read.get<Secret>(PULL_SECRET),
    read.get<Secret>(ORIGINAL),
    read.get<Secret>(MERGED),
    read.get<DaemonSet>(SYNCER),
  ])
  return { additional, original, merged, syncer }
}

/** The original Secret and the DaemonSet exist wherever the controller runs: on hosted Azure and AWS clusters. */
export function hasMergeController({ original, syncer }: MergeState): boolean {
  return original !== undefined || syncer !== undefined
}

export function runsSyncer(node: Node): boolean {
  return node.metadata.labels?.[SYNCER_NODE_LABEL] === 'true'
}

/** The entries of a pull secret by registry; none if it cannot be read. */
export function authsOf(secret: Secret | undefined): Record<string, unknown> {
  const { auths } = fieldsOf(secretValue(secret, DOCKER_CONFIG_KEY))
  return isMapping(auths) ? auths : {}
}

/** The controller reports no status, so this compares each thing that it makes with what that is made from. */
export function mergeVerdict(state: MergeState, nodes: readonly Node[]): Verdict {
  const { merged, syncer } = state
  if (!merged || !isMerged(state)) return waiting('the control plane has not merged it into global-pull-secret yet')
  return syncer && followsMerge(syncer, merged) ? syncerVerdict(syncer, nodes) : NOT_STARTED
}

/** Whether every node runs the DaemonSet's current template. */
export function syncerVerdict({ metadata, status = {} }: DaemonSet, nodes: readonly Node[]): Verdict {
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0)) return NOT_STARTED
  // A node that is down gets the secret when it returns, and pulls nothing until then.
  const down = nodes.filter((node) => runsSyncer(node) && !isNodeReady(node)).length
  const desired = (status.desiredNumberScheduled ?? 0) - down
  const done = Math.min(status.updatedNumberScheduled ?? 0, status.numberAvailable ?? 0)
  return desired > 0 && done >= desired ? ready : waiting(`it is on ${done} of ${Math.max(desired, 0)} nodes`)
}

/** The template has this volume only while there is a merge. */
export function mountsMerge({ spec }: DaemonSet): boolean {
  return spec?.template?.spec?.volumes?.some(({ name }) => name === MERGED.name) ?? false
}

/** Registries that only the merge still has count too. For a registry that both sources have, the original wins. */
function isMerged(state: MergeState): boolean {
  const [wanted, original, merged] = [authsOf(state.additional), authsOf(state.original), authsOf(state.merged)]
  return Object.keys({ ...wanted, ...merged }).every(
    (registry) => registry in original || isDeepStrictEqual(merged[registry], wanted[registry]),
  )
}

/**
 * The controller writes the Secret, and then a template with the Secret's hash. HyperShift does not promise how it
 * hashes, so a template that is no older than the Secret counts too.
 */
function followsMerge(syncer: DaemonSet, merged: Secret): boolean {
  const [templateAt, mergedAt] = [writtenAt(syncer), writtenAt(merged)]
  const isLater = templateAt !== undefined && mergedAt !== undefined && templateAt >= mergedAt
  return mountsMerge(syncer) && (isLater || syncer.spec?.template?.metadata?.labels?.[HASH_LABEL] === hashOf(merged))
}

/** HyperShift's hash: 32 bits of FNV-1a, over the bytes as Go prints them. */
function hashOf({ data }: Secret): string {
  const printed = `[${Buffer.from(data?.[DOCKER_CONFIG_KEY] ?? '', 'base64').join(' ')}]`
  const hash = Buffer.from(printed).reduce((value, byte) => Math.imul(value ^ byte, FNV.prime), FNV.offset)
  return (hash >>> 0).toString(16).padStart(8, '0')
}

export function pullSecretManifest(json: string, type = 'kubernetes.io/dockerconfigjson'): Manifest {
  const { apiVersion, kind, name } = PULL_SECRET
  return { apiVersion, kind, metadata: { name, namespace }, type, data: secretData({ [DOCKER_CONFIG_KEY]: json }) }
}
