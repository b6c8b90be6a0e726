import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind } from '../../kube/objects.ts'
import type { Applier } from './kustomization.ts'
import { currentCondition, isReady } from './objects.ts'
import { hasOpenRequest } from './reconcile-request.ts'

/**
 * A Kustomization or a ResourceSet stops being Ready at each interval, so a large tree is never Ready all at once.
 * Its status then looks just as it does in a retry after a failure, so only one that was seen Ready is believed.
 * Sources and HelmReleases stay Ready unless they have work to do.
 */
export class ReadinessMemory {
  /** By object: the state in which it was last Ready, unless it has failed since. */
  readonly #wasReady = new Map<string, string>()

  /** Whether the object is Ready, or only repeats the work with which it was Ready earlier in this run. */
  countsAsReady(live: Applier): boolean {
    const [object, state] = [describe(live), stateOf(live)]
    if (isReady(live)) this.#wasReady.set(object, state)
    else if (!isRepeating(live)) this.#wasReady.delete(object)
    return this.#wasReady.get(object) === state && !hasOpenRequest(live)
  }
}

/** Whether Flux is only reconciling the object again, or holds it back while it does that with a dependency. */
function isRepeating(live: Applier): boolean {
  const { status, reason } = currentCondition(live, 'Ready') ?? {}
  return status === 'Unknown' || (reason === 'DependencyNotReady' && isKind(live, KINDS.kustomization))
}

function stateOf({ metadata: { uid, generation }, status }: Applier): string {
  const { lastAppliedRevision, lastAttemptedRevision, lastHandledReconcileAt } = status ?? {}
  return [uid, generation, lastAppliedRevision, lastAttemptedRevision, lastHandledReconcileAt].join()
}
