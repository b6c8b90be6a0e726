import { KINDS, type DaemonSet, type Deployment, type Job, type StatefulSet } from '../../kube/kinds.ts'
import { conditionOf, groupOf, isKind, type Condition, type Kind, type KubeObject } from '../../kube/objects.ts'
import { isRolledOut } from '../../kube/readiness.ts'

/** The health of an applied object, by the rules of Flux's own health check. */
export interface Health {
  readonly state: 'current' | 'progressing' | 'failed'
  readonly reason?: string
}

interface WithStatus extends KubeObject {
  spec?: { suspend?: boolean; paused?: boolean }
  status?: { observedGeneration?: unknown; phase?: string; conditions?: Condition[] }
}

const CURRENT: Health = { state: 'current' }
const WORKLOADS = [KINDS.deployment, KINDS.statefulSet, KINDS.daemonSet, KINDS.job, KINDS.cronJob]
const ROLLOUTS = ['Deployment', 'DeploymentConfig', 'Rollout']
/** These are healthy once they are applied. Flux awaits a CRD as part of applying it. */
const WITHOUT_HEALTH = [KINDS.configMap, KINDS.secret, KINDS.serviceAccount, KINDS.namespace, KINDS.crd]

export function isWorkload(kind: Kind): boolean {
  return WORKLOADS.some((workload) => isKind(kind, workload))
}

export function hasHealth(kind: Kind): boolean {
  return groupOf(kind) !== groupOf(KINDS.role) && !WITHOUT_HEALTH.some((other) => isKind(kind, other))
}

/** Says so if the user has stopped the object on purpose. */
export function pauseOf({ kind, spec }: WithStatus): string | undefined {
  if (spec?.suspend === true) return 'it is suspended'
  return spec?.paused === true && ROLLOUTS.includes(kind) ? 'its rollout is paused' : undefined
}

export function healthOf(object: WithStatus): Health {
  const { metadata, status } = object
  if (metadata.deletionTimestamp) return progressing('it is being deleted')
  if (typeof status?.observedGeneration === 'number' && status.observedGeneration !== metadata.generation) {
    return progressing('its controller has not yet acted on its spec')
  }
  const conditions = Array.isArray(status?.conditions) ? status.conditions : []
  const [reconciling, stalled] = ['Reconciling', 'Stalled'].map((type) => conditionOf(conditions, type))
  if (reconciling?.status === 'True') return progressing(textOf(reconciling))
  if (stalled?.status === 'True') return { state: 'failed', reason: textOf(stalled) }

  if (isKind(object, KINDS.deployment)) return deploymentHealth(object as Deployment)
  if (isKind(object, KINDS.statefulSet)) return statefulSetHealth(object as StatefulSet)
  if (isKind(object, KINDS.daemonSet)) return daemonSetHealth(object as DaemonSet)
  if (isKind(object, KINDS.job)) return jobHealth(object)
  if (object.kind === 'PersistentVolumeClaim' && status?.phase !== 'Bound') return progressing('it is not bound')
  if (isKind(object, KINDS.pod) && ['Succeeded', 'Failed'].includes(status?.phase ?? '')) return CURRENT
  const readiness = conditionOf(conditions, 'Ready')
  if (readiness) return readiness.status === 'True' ? CURRENT : progressing(textOf(readiness))
  return isKind(object, KINDS.pod) ? progressing('it has not started') : CURRENT
}

function deploymentHealth(deployment: Deployment): Health {
  const { spec, status } = deployment
  const progress = conditionOf(status?.conditions, 'Progressing')
  if (progress?.reason === 'ProgressDeadlineExceeded') return { state: 'failed', reason: textOf(progress) }
  const available = Math.min(status?.availableReplicas ?? 0, status?.updatedReplicas ?? 0)
  // A paused Deployment has another reason, so Flux never calls it healthy.
  const isDone = isRolledOut(deployment) && !spec?.paused
  return isDone ? CURRENT : rollingOut(available, spec?.replicas ?? 1)
}

function statefulSetHealth({ spec, status = {} }: StatefulSet): Health {
  const { replicas = 1, updateStrategy } = spec ?? {}
  const { readyReplicas = 0, updatedReplicas = 0 } = status
  if (updateStrategy?.type === 'OnDelete') return CURRENT
  const isUpdated = updatedReplicas >= replicas - (updateStrategy?.rollingUpdate?.partition ?? 0)
  const isDone = isUpdated && readyReplicas >= replicas && (status.replicas ?? 0) <= replicas
  return isDone ? CURRENT : rollingOut(Math.min(readyReplicas, updatedReplicas), replicas)
}

function daemonSetHealth({ spec, status = {} }: DaemonSet): Health {
  const { desiredNumberScheduled = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = status
  const isByHand = spec?.updateStrategy?.type === 'OnDelete'
  const done = isByHand ? numberAvailable : Math.min(updatedNumberScheduled, numberAvailable)
  const isDone = status.observedGeneration !== undefined && done >= desiredNumberScheduled
  return isDone ? CURRENT : rollingOut(done, desiredNumberScheduled)
}

function jobHealth({ spec, status }: Job): Health {
  const [complete, failure] = ['Complete', 'Failed'].map((type) => conditionOf(status?.conditions, type))
  if (spec?.suspend || complete?.status === 'True') return CURRENT
  return failure?.status === 'True' ? { state: 'failed', reason: textOf(failure) } : progressing('it has not finished')
}

function rollingOut(done: number, wanted: number): Health {
  return progressing(`its rollout has not ended: ${done} of ${wanted} pods are up to date and ready`)
}

function progressing(reason: string): Health {
  return { state: 'progressing', reason }
}

function textOf({ type, status, reason, message }: Condition): string {
  return [message, reason].find(Boolean) ?? `${type} is ${status}`
}
