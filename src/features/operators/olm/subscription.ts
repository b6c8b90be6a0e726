import type { V1EnvVar, V1Toleration } from '@kubernetes/client-node'
import { KINDS } from '../../../kube/kinds.ts'
import { conditionOf, isKind, type Condition, type KubeObject } from '../../../kube/objects.ts'

export interface Subscription extends KubeObject {
  spec: {
    /** The package. */
    name: string
    /** The package's default channel when left out. */
    channel?: string
    source: string
    sourceNamespace: string
    startingCSV?: string
    installPlanApproval?: string
    config?: { nodeSelector?: Record<string, string>; tolerations?: V1Toleration[]; env?: V1EnvVar[] }
  }
  status?: {
    /** The version that OLM has chosen. */
    currentCSV?: string
    /** This field means only that a CSV of this name has existed, not that it runs. */
    installedCSV?: string
    installPlanRef?: { name: string }
    conditions?: Condition[]
  }
}

type ConditionType = 'ResolutionFailed' | 'BundleUnpacking' | 'BundleUnpackFailed' | 'InstallPlanFailed'

/** Returns the message of a true condition. Such conditions lag, outlive their cause, and may be about a neighbour. */
export function conditionMessage(subscription: Subscription, type: ConditionType): string | undefined {
  const condition = conditionOf(subscription.status?.conditions, type)
  return condition?.status === 'True' ? (condition.message ?? '') : undefined
}

export function awaitsApproval({ status }: Subscription): boolean {
  const pending = conditionOf(status?.conditions, 'InstallPlanPending')
  return pending?.status === 'True' && pending.reason === 'RequiresApproval'
}

/** Whether OLM made the Subscription itself, for another operator's dependency. */
export function isGenerated({ metadata }: Subscription): boolean {
  return metadata.annotations?.['olm.generated-by'] !== undefined
}

export function isSameSubscription(a: Subscription, b: Subscription): boolean {
  return a.metadata.name === b.metadata.name && a.metadata.namespace === b.metadata.namespace
}

export function subscribesTo(object: KubeObject, packageName: string): boolean {
  return isKind(object, KINDS.subscription) && (object as Partial<Subscription>).spec?.name === packageName
}

export function subscriptionsTo(name: string, objects: readonly KubeObject[]): Subscription[] {
  return objects.filter((object): object is Subscription => subscribesTo(object, name))
}

/** An object from git may lack any field. */
export function isSubscription(object: KubeObject): object is Subscription {
  const { name, source, sourceNamespace } = (object as Partial<Subscription>).spec ?? {}
  const required = [name, source, sourceNamespace, object.metadata.namespace]
  return isKind(object, KINDS.subscription) && required.every((field) => typeof field === 'string')
}

/** Whether both ask for the same package, channel and first version from the same catalog. */
export function isSameChoice(a: Subscription, b: Subscription): boolean {
  const fields = ['name', 'channel', 'source', 'sourceNamespace', 'startingCSV'] as const
  return fields.every((field) => a.spec[field] === b.spec[field])
}

export function inNamespaceOf<T extends KubeObject>(object: KubeObject, candidates: readonly T[]): T[] {
  return candidates.filter(({ metadata }) => metadata.namespace === object.metadata.namespace)
}

/** Builds an `oc` command. The API group is spelled out where another group has a kind of the same name. */
export function ocCommand(verb: string, { kind, metadata }: KubeObject): string {
  const resource = { Subscription: 'subscription.operators.coreos.com', ClusterServiceVersion: 'csv' }[kind]
  return `oc ${verb} ${resource ?? kind.toLowerCase()} ${metadata.name} -n ${metadata.namespace}`
}

export const CHECK_OLM =
  'To check OLM: oc get clusteroperator operator-lifecycle-manager operator-lifecycle-manager-catalog'

export const WHERE_TO_EDIT =
  'Make the change in the repository that the cluster syncs, or override git with the input operator-channels or skip-operators.'
