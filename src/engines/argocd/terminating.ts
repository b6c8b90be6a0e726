import { failed, suspect, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isTerminating } from '../../kube/namespaces.ts'
import { describe, type Reader } from '../../kube/objects.ts'
import type { Application } from './application.ts'
import { isForThisCluster } from './branches.ts'
import { terminatingNamespaceIn } from './operation.ts'
import { isSyncing } from './status.ts'
import { howToRetry, SYNC_GRACE_MS } from './sync-problems.ts'

/** A sync's result still blames a namespace after its deletion has ended. From then on, only another attempt helps. */
export async function unlessNamespaceHasGone(
  read: Reader,
  application: Application,
  verdict: Verdict,
): Promise<Verdict> {
  const name = terminatingNamespaceIn(application.status?.operationState ?? {})
  const isBlamed = verdict.state === 'failed' && verdict.problem.code === 'NAMESPACE_TERMINATING'
  if (!name || !isBlamed || !isForThisCluster(application)) return verdict
  const hasGone = await read.get({ ...KINDS.namespace, name }).then((live) => !isTerminating(live), unlessForbidden)
  if (!hasGone) return verdict

  const cause = `its sync failed while the namespace ${name} was being deleted, and has not been tried since`
  const fix = `Make sure that git creates that namespace, or no longer uses it. ${howToRetry(application)}`
  const problem = { code: 'SYNC_FAILED', object: describe(application), cause, fix } as const
  return isSyncing(application) ? suspect(problem, SYNC_GRACE_MS.longestPause) : failed(problem)
}
