import type { Problem } from './problem.ts'

export type Status = 'succeeded' | 'failed' | 'cancelled'

export interface Change {
  /** Such as `Subscription openshift-operators/web-terminal`. */
  readonly object: string
  readonly action: 'created' | 'configured' | 'unchanged' | 'skipped'
  /** Why, such as `owned by git` or `not validated`. */
  readonly note?: string
  /** A unified diff, in `plan` and `verify`. Of a Secret it shows only which keys change. */
  readonly diff?: string
  /** What differs, in the user's terms, such as `the console's secret was rotated`. */
  readonly drift?: string
}

/** The notes of skipped objects that the report tells apart. */
export const NOTES = { ownedByGit: 'owned by git', notCompared: 'not compared', notRead: 'not read' } as const

export function isWrite({ action }: Change): boolean {
  return action === 'created' || action === 'configured'
}

/** What the engine will do to one object. */
export interface SyncChange {
  readonly object: string
  /** The Application or Kustomization that does it. */
  readonly owner: string
  /** `adopted` gets only the engine's tracking mark. `left over` has left git and stays. `run` is a hook. */
  readonly action: 'created' | 'changed' | 'adopted' | 'pruned' | 'left over' | 'run'
  readonly note?: string
  /** A unified diff against the live object, without secret values. */
  readonly diff?: string
}

export function isSyncWrite({ action }: SyncChange): boolean {
  return action !== 'left over'
}

/** An upgrade that the sync sets off. OLM never downgrades. */
export interface OperatorUpgrade {
  readonly package: string
  readonly namespace: string
  readonly channel: string
  readonly from: string
  /** The newest version of the channel. It is unknown for a catalog that does not serve it yet. */
  readonly to?: string
  readonly needsApproval: boolean
}

/** The second part of a plan. It leaves out what `changes` lists already. */
export interface SyncPlan {
  readonly upgrades: readonly OperatorUpgrade[]
  readonly changes: readonly SyncChange[]
  readonly unchecked: readonly { readonly object: string; readonly reason: string }[]
}

/** One entry of the `operators` output. What is not known yet is an empty string. */
export interface OperatorStatus {
  readonly package: string
  readonly namespace: string
  readonly channel: string
  readonly csv: string
  readonly version: string
  readonly phase: string
  /** The upgrade that waits for Manual approval. Both are absent or empty when none waits. */
  readonly waitingCsv?: string
  readonly waitingVersion?: string
  /** For a dependency that OLM has brought: the package that needs it. */
  readonly requiredBy?: string
  /** `ignore-health` or its annotation covers it, so the run does not vouch for it. */
  readonly healthIgnored?: boolean
}

export interface PhaseTiming {
  readonly name: string
  /** Since the start of the run. */
  readonly startMs: number
  readonly durationMs: number
  readonly status: Status
}

/** Where the engine syncs from. */
export interface GitSource {
  readonly repo: string
  readonly revision: string
  readonly path: string
}

/** One object of the tree that the root syncs: an Application, ApplicationSet, Kustomization, HelmRelease or source. */
export interface TreeEntry {
  /** Such as `Application openshift-gitops/logging`. */
  readonly object: string
  /** The `object` of the entry that brings this one. The root has none. */
  readonly parent?: string
  /** `failing` looks broken or is broken. `ignored` is not ready, and `ignore-health` or its annotation excuses that. */
  readonly state: 'ready' | 'waiting' | 'failing' | 'ignored'
  /** In Argo CD's words under either engine. A kind that has no such status has neither. */
  readonly sync?: string
  readonly health?: string
  readonly revision?: string
  /** Why it is not ready, or what the user chose for it, such as a suspension. */
  readonly note?: string
}

/** All that a run found and did. It is the format of the result file, so a field is never removed or redefined. */
export interface Result {
  readonly schemaVersion: 1
  status: Status
  mode: 'apply' | 'plan' | 'verify' | 'dry-run'
  engine: 'argocd' | 'flux'
  /** False when `wait: false` ended the run before anything was proved healthy, and in `plan` and `dry-run`. */
  converged: boolean
  changed: boolean
  readonly startedAt: string
  durationMs: number
  readonly cluster: { name?: string; apiUrl?: string; openshiftVersion?: string; platform?: string; hosted?: boolean }
  overlay?: string
  source?: GitSource
  consoleUrl?: string
  /** Whether people can sign in to the console through external authentication. */
  consoleStatus?: 'available' | 'unavailable' | 'unknown' | 'skipped'
  argocdUrl?: string
  ssoStatus?: 'configured' | 'skipped' | 'off'
  /** In Argo CD's words under either engine. `confirmed`: the runner saw that commit at the revision itself. */
  sync?: { status: string; health: string; revision?: string; confirmed: boolean }
  /** As last seen, with each parent before its children. */
  tree?: TreeEntry[]
  operators: OperatorStatus[]
  readonly changes: Change[]
  /** In `plan`, unless the cluster is at the target commit. */
  syncPlan?: SyncPlan
  readonly phases: PhaseTiming[]
  readonly problems: Problem[]
  readonly warnings: string[]
  /** What the user chose or should know, and needs no mending. */
  readonly notices: string[]
}

/** What a run hands to the report besides the Result. Each part becomes a file, with an output for its path. */
export interface Attachments {
  /** Prints the manifests. Each of their texts is redacted by itself, since redacting the whole would break the YAML. */
  manifests?: (redact: (text: string) => string) => string
  /** Any JSON value; it is redacted before it is written. */
  diagnostics?: unknown
  /** With its credentials. */
  kubeconfig?: string
}

export function emptyResult(startedAt: Date): Result {
  return {
    schemaVersion: 1,
    status: 'failed',
    mode: 'apply',
    engine: 'argocd',
    converged: false,
    changed: false,
    startedAt: startedAt.toISOString(),
    durationMs: 0,
    cluster: {},
    operators: [],
    changes: [],
    phases: [],
    problems: [],
    warnings: [],
    notices: [],
  }
}
