import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { conditionOf, keyOf, type KubeObject, type Reader } from '../../kube/objects.ts'
import type { Tracking } from '../../run/state.ts'
import { inventoryOf, ROOT_KUSTOMIZATION, type Kustomization } from './kustomization.ts'

export const NAME_LABEL = 'kustomize.toolkit.fluxcd.io/name'
export const NAMESPACE_LABEL = 'kustomize.toolkit.fluxcd.io/namespace'
export const FLUX_MANAGER = 'kustomize-controller'

/** Whether a Kustomization has ever applied the object. */
export function hasFluxLabels({ metadata }: KubeObject): boolean {
  return metadata.labels?.[NAME_LABEL] !== undefined
}

export function isTrackedByRoot({ metadata: { labels } }: KubeObject): boolean {
  return labels?.[NAME_LABEL] === ROOT_KUSTOMIZATION.name && labels[NAMESPACE_LABEL] === ROOT_KUSTOMIZATION.namespace
}

/** A credential that may not list every Kustomization has only the labels to go by. */
export async function readTracking(read: Reader): Promise<Tracking> {
  const kustomizations = await read.list<Kustomization>(KINDS.kustomization).catch(unlessForbidden)
  return kustomizations ? trackingBy(kustomizations) : { isTracked: hasFluxLabels, isTrackedByRoot }
}

/** Flux leaves its labels on an object that has left git, so the Kustomization that they name has to list it too. */
export function trackingBy(kustomizations: readonly Kustomization[]): Tracking {
  const isTracked = (object: KubeObject): boolean => {
    if (!hasFluxLabels(object)) return false
    const { [NAME_LABEL]: name, [NAMESPACE_LABEL]: namespace } = object.metadata.labels ?? {}
    const owner = kustomizations.find(({ metadata }) => metadata.name === name && metadata.namespace === namespace)
    // A deleted root is made again by this run, and then takes back its objects.
    if (!owner) return isTrackedByRoot(object)
    const isListed = inventoryOf(owner).some((ref) => keyOf(ref) === keyOf(object))
    return isListed || !owner.status?.inventory || isAppliedSince(object, owner)
  }
  return { isTracked, isTrackedByRoot }
}

/** An inventory says nothing about an object that Flux has applied since, such as in a sync that is under way. */
function isAppliedSince({ metadata }: KubeObject, { status }: Kustomization): boolean {
  const appliedAt = metadata.managedFields?.find(({ manager }) => manager === FLUX_MANAGER)?.time ?? ''
  return appliedAt >= (conditionOf(status?.conditions, 'Ready')?.lastTransitionTime ?? '')
}
