import type { Verdict } from '../../../core/verdict.ts'
import type { Deployment, Job, Pod } from '../../../kube/kinds.ts'
import type { Condition, KubeObject } from '../../../kube/objects.ts'
import type { CatalogSource, PackageManifest } from './catalog.ts'
import type { ClusterServiceVersion } from './csv.ts'
import type { OperatorGroup } from './operator-group.ts'
import { isSameSubscription, type Subscription } from './subscription.ts'

export interface InstallPlan extends KubeObject {
  spec: { approved?: boolean; clusterServiceVersionNames?: string[] }
  status?: {
    phase?: string
    message?: string
    conditions?: Condition[]
    plan?: { resolving?: string; resource?: { kind?: string } }[]
  }
}

/** One reading of one operator's objects. The optional parts are read only at the stage where they can matter. */
export interface Observation {
  readonly subscription: Subscription
  /** The CSV that `currentCSV` names or, while the operator is held, the installed one. */
  readonly csv?: ClusterServiceVersion
  /** An upgrade to `currentCSV` waits for approval. */
  readonly isHeld?: boolean
  /** Those of the CSV's Deployments that exist. */
  readonly deployments?: readonly Deployment[]
  /** The package in every catalog that has it. Undefined when the package server does not answer. */
  readonly offers?: readonly PackageManifest[]
  readonly namespace?: KubeObject
  readonly groups?: readonly OperatorGroup[]
  /** The plan that installs `currentCSV`. */
  readonly plan?: InstallPlan
  readonly pods?: readonly Pod[]
  readonly unpacking?: { readonly jobs: readonly Job[]; readonly pods: readonly Pod[] }
  /** The Subscription's own catalog and the one that OLM blames, as far as they exist. */
  readonly catalogs?: readonly { readonly source: CatalogSource; readonly pods: readonly Pod[] }[]
  readonly neighbourhood?: Neighbourhood
  /** Where the operator's dependencies are, if it has any. */
  readonly peers?: Peers
}

/** The operators of one namespace. */
export interface Peers {
  readonly subscriptions: readonly Subscription[]
  readonly csvs: readonly ClusterServiceVersion[]
}

/** OLM resolves and approves a namespace as a whole. */
export interface Neighbourhood extends Peers {
  readonly plans: readonly InstallPlan[]
  /** The catalog and package of the neighbour that OLM blames. */
  readonly blamedSupply?: Supply
}

export interface Supply {
  readonly catalog?: CatalogSource
  readonly offers?: readonly PackageManifest[]
}

export interface Policy {
  /** Every operator that the run is responsible for. */
  readonly ours: readonly Subscription[]
  /** Those of `ours` whose health is ignored. */
  readonly ignored: readonly Subscription[]
  readonly approveInstallPlans: boolean
  readonly openshiftVersion?: string
  /** Whether a timestamp of the cluster is less than `ms` old. A short timeout cuts `ms` down, like a grace period. */
  isWithin(timestamp: string | undefined, ms: number): boolean
}

/** Whether a problem of this operator fails the run. */
export function isAwaited(subscription: Subscription, { ours, ignored }: Policy): boolean {
  const isIt = (other: Subscription): boolean => isSameSubscription(other, subscription)
  return ours.some(isIt) && !ignored.some(isIt)
}

export type Remedy =
  /** `situation` changes when another resolution could end differently. */
  | { readonly action: 'nudge'; readonly situation: string }
  | { readonly action: 'retry-unpack'; readonly jobs: readonly Job[] }
  | { readonly action: 'approve'; readonly plan: InstallPlan }
  | { readonly action: 'resubscribe' }

export interface Assessment {
  /** The verdict that counts if the remedy may not be used, or has been used already. */
  readonly verdict: Verdict
  readonly remedy?: Remedy
  /** Only an operator that is ready has warnings and notices. */
  readonly warnings?: readonly string[]
  readonly notices?: readonly string[]
}

/** How long OLM may look broken before we believe it. docs/how-it-works.md has the same table. */
export const OLM_GRACE_MS = {
  /** A catalog that is starting looks like one that never will, and its image is large. */
  catalog: 600_000,
  /** A busy OLM takes about a minute to resolve a namespace again. */
  resolution: 120_000,
  /** OLM keeps checking a CSV that has failed or lacks something. */
  csv: 180_000,
  /** A status may lag this long behind an object that OLM is about to update or replace. */
  statusLag: 30_000,
  /** OLM has taken over two minutes to look at a CSV again after its OperatorGroups were mended. */
  mendedGroups: 600_000,
}
