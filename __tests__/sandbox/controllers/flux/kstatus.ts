// How Flux's health check judges an object: the rules of kstatus, and Flux's own for Jobs.
import { conditionOf, isTrue } from '../../api/objects.ts'
import { isRolledOut } from '../deployments.ts'

export function statusOf(live) {
  if (!live) return 'NotFound'
  const { kind, metadata, spec, status } = live
  if (kind === 'Job') {
    if (spec.suspend || isTrue(live, 'Complete')) return 'Current'
    return isTrue(live, 'Failed') ? 'Failed' : 'InProgress'
  }
  if (metadata.deletionTimestamp) return 'Terminating'
  // The API server shows Flux's objects with this default until they have a status.
  const byDefault = live.apiVersion.includes('toolkit.fluxcd.io') ? { observedGeneration: -1 } : {}
  const { observedGeneration = metadata.generation } = status ?? byDefault
  if (observedGeneration !== metadata.generation || isTrue(live, 'Reconciling')) return 'InProgress'
  if (isTrue(live, 'Stalled') || conditionOf(live, 'Progressing')?.reason === 'ProgressDeadlineExceeded')
    return 'Failed'
  if (kind === 'Deployment')
    return !spec.paused && (spec.replicas === 0 || isRolledOut(live)) ? 'Current' : 'InProgress'
  if (kind === 'PersistentVolumeClaim') return status?.phase === 'Bound' ? 'Current' : 'InProgress'
  return conditionOf(live, 'Ready') && !isTrue(live, 'Ready') ? 'InProgress' : 'Current'
}
