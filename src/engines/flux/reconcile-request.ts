// Asks Flux to reconcile an object now, as `flux reconcile` does, and tells whether Flux has done so.
import { KINDS } from '../../kube/kinds.ts'
import type { Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { FluxObject } from './objects.ts'

const REQUEST_ANNOTATION = 'reconcile.fluxcd.io/requestedAt'

export async function reconcileNow({ writer }: Run, ref: Ref, note: string): Promise<void> {
  const patch = (): object => ({ metadata: { annotations: { [REQUEST_ANNOTATION]: new Date().toISOString() } } })
  await writer.requestReconcile(ref, patch, note)
}

/** An ExternalArtifact is written by another object's controller, and never acknowledges a request. */
export function takesRequests({ kind }: FluxObject): boolean {
  return kind !== KINDS.externalArtifact.kind
}

export function hasOpenRequest(object: FluxObject): boolean {
  const request = object.metadata.annotations?.[REQUEST_ANNOTATION]
  return takesRequests(object) && request !== undefined && request !== object.status?.lastHandledReconcileAt
}
