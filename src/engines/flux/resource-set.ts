import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { describe } from '../../kube/objects.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import type { Applier } from './kustomization.ts'
import { currentCondition, isReady, notReady, ownFailure } from './objects.ts'
import { hasOpenRequest } from './reconcile-request.ts'
import { STALE_GRACE_MS, stillInstalling, UNHEALTHY_GRACE_MS } from './sync-problems.ts'

/** Ready only if the Flux Operator has generated and applied the objects of the current spec. */
export function resourceSetVerdict(set: Applier, isInstalling: boolean): Verdict {
  if (isReady(set) && !hasOpenRequest(set)) return ready
  const { reason, message = '' } = (hasOpenRequest(set) ? undefined : notReady(set)) ?? {}
  if (reason === 'DependencyNotReady') return waiting(safeMessage(message))
  if (!reason || !ownFailure(set)) return waiting('the Flux Operator is applying it')

  const { namespace, name } = set.metadata
  const fix = `Correct its templates or inputs in git. For the whole message: oc describe resourceset -n ${namespace} ${name}`
  const cause = `${reason}: ${safeMessage(message, set)}`
  const problem = { code: 'SYNC_FAILED', object: describe(set), cause, fix } as const
  // The object that fails the check is a node too, and is named first.
  if (message.includes('health check failed'))
    return suspect({ ...problem, code: 'SYNC_UNHEALTHY' }, UNHEALTHY_GRACE_MS)
  // An input provider that another Kustomization has yet to bring stalls it too.
  if (isInstalling) return stillInstalling(cause)
  return currentCondition(set, 'Stalled')?.status === 'True' ? failed(problem) : suspect(problem, STALE_GRACE_MS)
}
