import { failOn, Failure, together } from '../core/problem.ts'
import { refuseOtherEngines } from '../engines/engines.ts'
import { overlayOnCluster } from '../features/overlay/load.ts'
import { previousSource } from '../features/source/previous.ts'
import { KINDS } from '../kube/kinds.ts'
import { describe, isKind } from '../kube/objects.ts'
import { isReadyWorker } from '../kube/readiness.ts'
import type { Run } from '../run/run.ts'
import type { ClusterState, Overlay } from '../run/state.ts'
import type { Connected } from './connect.ts'
import type { Plan } from './plan.ts'
import type { Session } from './session.ts'

/** Only reads. Throws everything that can be known to fail, together. */
export async function preflight(session: Session, connected: Connected, plan: Plan): Promise<void> {
  const { run, cluster, azure, accessReview } = connected
  try {
    const decisions = overlayOnCluster(session, cluster, previousSource({ ...run, cluster })).then((overlay) =>
      plan.decide({ ...run, overlay: readablePart(run, overlay), cluster, azure }),
    )
    const rights = accessReview.then(({ problem }) => failOn([problem]))
    await together([rights, Promise.try(checkWorkers, cluster), refuseOtherEngines(run), decisions])
  } catch (error) {
    if (!(error instanceof Failure) || !error.problems.some(({ code }) => code === 'RIGHTS_MISSING')) throw error
    // The review names all missing rights, so a refused read adds nothing.
    failOn(error.problems.filter(({ code }) => code !== 'API_FORBIDDEN'))
  }
}

function readablePart({ policy, changes }: Run, overlay: Overlay): Overlay {
  if (policy.readsSecrets) return overlay
  const secrets = overlay.objects.filter((object) => isKind(object, KINDS.secret))
  for (const secret of secrets) changes.leaveOut("the overlay's Secrets", describe(secret))
  return { ...overlay, objects: overlay.objects.filter((object) => !secrets.includes(object)) }
}

function checkWorkers({ nodes }: ClusterState): void {
  if (nodes.some(isReadyWorker)) return
  const cause =
    nodes.length === 0 ? 'it has no nodes' : `none of its ${nodes.length} nodes is a ready, schedulable worker`
  const fix = 'Create a node pool, or wait until it has a ready node. Then run again.'
  throw new Failure({ code: 'NO_WORKERS', object: 'the cluster', cause, fix })
}
