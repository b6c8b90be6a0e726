import { together } from '../../core/problem.ts'
import { failed, ready, suspect } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type Node, type Pod, type Secret } from '../../kube/kinds.ts'
import { describe, writtenAt, type Reader } from '../../kube/objects.ts'
import { isStuckOnImagePull, podsOfWorkload, podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import { GLOBAL_NAMESPACE } from '../operators/olm/catalog.ts'
import {
  authsOf,
  hasMergeController,
  mergeVerdict,
  PULL_SECRET,
  readMergeState,
  runsSyncer,
  type MergeState,
} from './merge.ts'
import { NO_RED_HAT_ENTRY, readLivePullSecret, RED_HAT_REGISTRY, unusable } from './validation.ts'

/** External Secrets reads the vault within seconds of being asked. */
const REPLACEMENT_GRACE_MS = 30_000
const object = describe(PULL_SECRET)
const CATALOG_PODS = { ...KINDS.pod, namespace: GLOBAL_NAMESPACE }

/** What preflight has seen of the pull secret's way to the nodes. */
export interface RolloutState {
  readonly found: MergeState
  readonly nodes: readonly Node[]
  readonly mayHaveStuckCatalogs: boolean
}

/** Waits until the nodes have the pull secret, or says why they never will. `isNew`: this run has written it. */
export async function awaitNodes(run: Run, state: RolloutState, isNew: boolean): Promise<void> {
  const { found, nodes } = state
  if (!reachesNodes(run, found, nodes)) return
  const isThere = !isNew && mergeVerdict(found, nodes).state === 'ready'
  if (isThere && !state.mayHaveStuckCatalogs) return
  const { merged } = isThere ? found : await awaitRollout(run)
  await restartStuckCatalogs(run, isNew ? undefined : merged)
}

/** Preflight asks this beside its other reads, which spares a healthy cluster a round trip later. */
export async function checkForStuckCatalogs(read: Reader): Promise<boolean> {
  const pods = await read.list<Pod>(CATALOG_PODS).catch(unlessForbidden)
  return pods?.some(isStuckOnImagePull) ?? true
}

/** Whether the cluster carries a pull secret to any node. It logs why not. */
export function reachesNodes({ log }: Run, found: MergeState, nodes: readonly Node[]): boolean {
  if (!hasMergeController(found)) {
    log.notice(`This cluster has no controller that merges ${object}, so its nodes pull with the cluster's own.`)
    return false
  }
  if (nodes.some(runsSyncer)) return true
  log.warning(`No node is labelled for the pull-secret syncer, so none gets ${object}.`)
  return false
}

/** For a pull secret that External Secrets may have replaced: waits until it is usable and the nodes have it. */
export async function awaitReplacement(run: Run, before: MergeState, nodes: readonly Node[]): Promise<void> {
  // The run has put none there, and nothing would use one.
  if (!before.additional && !hasMergeController(before)) return
  const isUsable = await run.waits.until(object, async (read) => {
    const live = readLivePullSecret(run, await read.get<Secret>(PULL_SECRET))
    const problem = unusable(live)
    if (problem) return suspect(problem, REPLACEMENT_GRACE_MS)
    if (live.valid && !live.hasRedHatRegistry && RED_HAT_REGISTRY in authsOf(before.additional)) {
      const fix = 'Check pull-secret-key-vault-secret-name and the value in the vault, then run again.'
      return failed({ code: 'PULL_SECRET_INVALID', object, cause: `it now has ${NO_RED_HAT_ENTRY}`, fix })
    }
    return ready
  })
  if (isUsable && hasMergeController(before) && nodes.some(runsSyncer)) await awaitRollout(run)
}

/** Waits until the control plane has merged the pull secret and the nodes have it. Returns the last state. */
async function awaitRollout({ waits }: Run): Promise<MergeState> {
  let now: MergeState = {}
  await waits.until(object, async (read) => {
    const [state, nodes] = await Promise.all([readMergeState(read), read.list<Node>(KINDS.node)])
    now = state
    const verdict = mergeVerdict(now, nodes)
    if (verdict.state === 'ready' || !now.syncer) return verdict
    return podTrouble(await read.list(podsOfWorkload(now.syncer))) ?? verdict
  })
  return now
}

/** The kubelet backs off for up to five minutes, so a catalog that failed to pull without the secret starts anew. */
async function restartStuckCatalogs({ kube, writer, changes }: Run, merged: Secret | undefined): Promise<void> {
  // A pod that is younger than the merge is stuck for another reason.
  const mergedAt = merged && writtenAt(merged)
  const pods = await kube.list<Pod>(CATALOG_PODS)
  const stuck = pods.filter((pod) => {
    const { ownerReferences, deletionTimestamp, creationTimestamp = '' } = pod.metadata
    return (
      isStuckOnImagePull(pod) && ownerReferences && !deletionTimestamp && (!mergedAt || creationTimestamp <= mergedAt)
    )
  })
  for (const pod of stuck) changes.explain(describe(pod), 'it is stuck on an image pull from before the pull secret')
  await together(stuck.map((pod) => writer.remove(pod, 'restarted, as it was stuck on an image pull')))
}
