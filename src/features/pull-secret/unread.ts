// What a run that may not read Secrets can still tell about the pull secret, from the DaemonSet that carries it.
import type { Problem } from '../../core/problem.ts'
import { ready, suspect } from '../../core/verdict.ts'
import { KINDS, type DaemonSet, type Node } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import { podsOfWorkload, podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import { mountsMerge, PULL_SECRET, SYNCER, syncerVerdict, type MergeState } from './merge.ts'
import { reachesNodes } from './rollout.ts'

/** The control plane merges a new pull secret within seconds, and an apply has waited for that. */
const MERGE_GRACE_MS = 30_000
const object = describe(PULL_SECRET)

const NOT_MERGED: Problem = {
  code: 'PULL_SECRET_MISSING',
  object,
  cause: `${describe(SYNCER)} carries none to the nodes, so it is missing or the cluster ignores it`,
  fix: 'Run in mode apply, which restores it or names what is wrong with it.',
}

/** Waits until every node has a merged pull secret, whichever that is. `isExpected`: an apply would leave one. */
export async function awaitSyncer(
  run: Run,
  found: MergeState,
  nodes: readonly Node[],
  isExpected: boolean,
): Promise<void> {
  run.changes.leaveOut("the pull secret's content", object)
  const isInUse = found.syncer !== undefined && mountsMerge(found.syncer)
  if (!(isExpected || isInUse) || !reachesNodes(run, found, nodes)) return
  if (found.syncer && isInUse && syncerVerdict(found.syncer, nodes).state === 'ready') return

  await run.waits.until(object, async (read) => {
    const [syncer, nodes] = await Promise.all([read.get<DaemonSet>(SYNCER), read.list<Node>(KINDS.node)])
    if (!syncer || !mountsMerge(syncer)) return suspect(NOT_MERGED, MERGE_GRACE_MS)
    const verdict = syncerVerdict(syncer, nodes)
    return verdict.state === 'ready' ? ready : (podTrouble(await read.list(podsOfWorkload(syncer))) ?? verdict)
  })
}
