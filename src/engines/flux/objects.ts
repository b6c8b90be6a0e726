import { KINDS } from '../../kube/kinds.ts'
import { conditionOf, groupOf, isKind, type Condition, type Kind, type KubeObject } from '../../kube/objects.ts'

export const FLUX_NAMESPACE = 'flux-system'

const OPERATOR_SWITCH = 'fluxcd.controlplane.io/reconcile'
/** Only the conditions of these kinds say which generation they are about. */
const WITHOUT_OBSERVED_GENERATION = [KINDS.externalArtifact.kind, KINDS.resourceSet.kind]
/** Matches `reason: message` of an object that waits for its source, for a dependency or for its next attempt. */
const ONLY_WAITING =
  /^(HealthCheckCanceled|DependencyNotReady|SourceNotReady):|^ArtifactFailed: (Source .*artifact not found|(could not get Source object: )?\w+\.source\.toolkit\S* "[^"]*" not found)/

export interface FluxCondition extends Condition {
  observedGeneration?: number
}

export interface FluxStatus {
  conditions?: FluxCondition[]
  lastHandledReconcileAt?: string
  observedGeneration?: number
}

/** What the objects of Flux and of its operator have in common. */
export interface FluxObject extends KubeObject {
  spec?: { suspend?: boolean }
  status?: FluxStatus
}

/** How one of Flux's objects names another. Without a namespace, it means its own. */
export interface Reference {
  kind?: string
  name: string
  namespace?: string
}

export function isSource(kind: Kind): boolean {
  return groupOf(kind) === groupOf(KINDS.gitRepository)
}

/** Whether objects of this kind fetch or apply others, and so make up the tree. */
export function isFluxKind(kind: Kind): boolean {
  return isSource(kind) || [KINDS.kustomization, KINDS.helmRelease, KINDS.resourceSet].some((one) => isKind(kind, one))
}

/** The operator's kinds have an annotation in place of `spec.suspend`. */
export function isSuspended({ kind, metadata, spec }: FluxObject): boolean {
  if (kind !== KINDS.resourceSet.kind) return spec?.suspend === true
  return metadata.annotations?.[OPERATOR_SWITCH]?.toLowerCase() === 'disabled'
}

/** A condition, unless it speaks of an earlier spec. */
export function currentCondition({ metadata, status }: FluxObject, type: string): FluxCondition | undefined {
  const condition = conditionOf(status?.conditions, type)
  return condition?.observedGeneration === metadata.generation ? condition : undefined
}

/** Flux writes a status in two steps. Until the second, new conditions stand beside the revision of an earlier spec. */
export function isObserved(object: FluxObject): boolean {
  if (WITHOUT_OBSERVED_GENERATION.includes(object.kind)) return currentCondition(object, 'Ready') !== undefined
  return object.status?.observedGeneration === object.metadata.generation
}

export function isReady(object: FluxObject): boolean {
  return isObserved(object) && currentCondition(object, 'Ready')?.status === 'True'
}

export function notReady(object: FluxObject): Condition | undefined {
  const condition = currentCondition(object, 'Ready')
  return condition?.status === 'False' ? condition : undefined
}

/** Why an object is not Ready, unless it only waits for its source, for a dependency or for its next attempt. */
export function ownFailure(object: FluxObject): Condition | undefined {
  const condition = notReady(object)
  return ONLY_WAITING.test(`${condition?.reason}: ${condition?.message}`) ? undefined : condition
}

/** Flux writes a revision as `main@sha1:<commit>`, or as `sha1:<commit>` alone. */
export function commitOf(revision: string | undefined): string | undefined {
  return /(?:^|@)sha1:([\da-f]{40})$/.exec(revision ?? '')?.[1]
}
