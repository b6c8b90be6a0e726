import type { Azure } from '../azure/azure.ts'
import type { Kind, Manifest, Query } from '../kube/objects.ts'
import type { Run } from './run.ts'
import type { ClusterState, DesiredState } from './state.ts'

/** A feature takes part in every phase of a run. `Decision` is what it finds out in preflight and acts on afterwards. */
export interface Feature<Decision = unknown> {
  /** What the feature does on the cluster. Preflight names every right that the credential lacks, but see `readsSecrets`. */
  rights?(desired: DesiredState): Right[]
  /** What `dry-run` prints: the objects that a first run would write, and any other change as text. */
  preview?(desired: DesiredState): { objects?: Manifest[]; notes?: string }
  /** What to record when a run fails. There is no decision if the feature failed its preflight. */
  diagnostics?(decision?: Decision): DiagnosticScope
  /** Runs in preflight, beside every other feature. It only reads, and throws all that can be known to fail. */
  decide(preflight: Preflight): Promise<Decision>
  /** Runs in the feature's phase, in every mode: the writer knows whether to write. */
  apply?(run: Run, decision: Decision): Promise<void> | void
  /** Runs in the last phase, beside every other feature. */
  awaitHealthy?(run: Run, decision: Decision): Promise<void>
  /** Runs once all features are healthy, if the run has written anything: a sync may have undone the feature's work. */
  recheck?(run: Run, decision: Decision): Promise<void>
}

export interface DiagnosticScope {
  /** The objects whose status is recorded. */
  readonly queries?: readonly Query[]
  /** The namespaces whose workloads, failing pods and events are recorded. */
  readonly namespaces?: readonly string[]
}

export interface Preflight extends Run, DesiredState {
  readonly cluster: ClusterState
  readonly azure: Azure
  /** The decision of another feature, which is made only once. */
  readonly decisionOf: <Decision>(feature: Feature<Decision>) => Promise<Decision>
}

/** Without a namespace or a name, a right covers all of them. */
export interface Right {
  readonly verb: string
  readonly kind: Kind
  readonly namespace?: string
  readonly name?: string
}

export const WRITE = ['get', 'create', 'patch']

export function rightsTo(verbs: readonly string[], kinds: readonly Kind[], namespace?: string): Right[] {
  return kinds.flatMap((kind) => verbs.map((verb) => ({ verb, kind, namespace })))
}
