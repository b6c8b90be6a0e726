import { posix } from 'node:path'
import { KINDS } from '../../kube/kinds.ts'
import { conditionOf, type Kind, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Root, RootPatch } from '../../run/state.ts'
import {
  commitOf,
  currentCondition,
  FLUX_NAMESPACE,
  isObserved,
  isReady,
  notReady,
  type FluxObject,
  type FluxStatus,
  type Reference,
} from './objects.ts'
import { hasOpenRequest } from './reconcile-request.ts'
import { AGE_KEY_SECRET } from './secrets.ts'
import { revisionOf, ROOT_SOURCE, type GitRepository } from './source.ts'

export const ROOT_KUSTOMIZATION: Ref = { ...KINDS.kustomization, namespace: FLUX_NAMESPACE, name: 'cluster-config' }

interface InventoryEntry {
  id: string
  v: string
}

/** What a Kustomization, a HelmRelease and a ResourceSet, which all apply objects, have in common. */
export interface Applier extends FluxObject {
  spec?: { suspend?: boolean; kubeConfig?: object; dependsOn?: (Reference & { readyExpr?: string })[] }
  status?: FluxStatus & {
    lastAppliedRevision?: string
    lastAttemptedRevision?: string
    inventory?: { entries?: InventoryEntry[] }
  }
}

export interface Kustomization extends Applier {
  spec?: Applier['spec'] & {
    path?: string
    patches?: RootPatch[]
    decryption?: object
    sourceRef?: Reference
    wait?: boolean
    healthChecks?: (Reference & { apiVersion?: string; kind: string })[]
    healthCheckExprs?: Kind[]
  }
}

/** The root Kustomization has no `postBuild`, which would blank every `${NAME}` in the scripts and dashboards of the overlay. */
export function rootKustomization(path: string, hasKey: boolean, patches?: readonly RootPatch[]): Manifest {
  const { apiVersion, kind, name, namespace } = ROOT_KUSTOMIZATION
  const spec = {
    sourceRef: { kind: ROOT_SOURCE.kind, name: ROOT_SOURCE.name },
    path,
    ...(patches && { patches }),
    // Neither a commit nor the deletion of this object can uninstall an operator.
    prune: false,
    deletionPolicy: 'Orphan',
    wait: true,
    timeout: '5m',
    interval: '10m',
    retryInterval: '30s',
    // Decryption is on even without a key. Flux then refuses a SOPS file, where it would otherwise apply the ciphertext.
    decryption: { provider: 'sops', ...(hasKey && { secretRef: { name: AGE_KEY_SECRET.name } }) },
  }
  return { apiVersion, kind, metadata: { name, namespace }, spec }
}

export function rootOf(root: Kustomization, repository: GitRepository | undefined): Root {
  const { spec, status } = root
  const { url, ref } = repository?.spec ?? {}
  // Flux calls a commit applied only once it is healthy, which a broken operator can prevent.
  const isDone =
    conditionOf(status?.conditions, 'Ready')?.status === 'False' || revisionBeingChecked(root) !== undefined
  const commit = commitOf(isDone ? status?.lastAttemptedRevision : status?.lastAppliedRevision)
  // Until Flux has fetched a changed source, what it has applied comes from the earlier one.
  const isOfSource = repository && isObserved(repository) && commit === commitOf(repository.status?.artifact?.revision)
  // Nor does the status say anything about changed patches until Flux has tried them.
  const isOfSpec = isObserved(root) || isCheckingHealth(root) || notReady(root) !== undefined
  const inventory = inventoryOf(root)
  return {
    resourceVersion: root.metadata.resourceVersion,
    source: url ? { repo: url, revision: revisionOf(ref), path: posix.normalize(spec?.path ?? '.') } : undefined,
    patches: spec?.patches,
    isReady: isReady(root),
    appliedCommit: isOfSource && isOfSpec ? commit : undefined,
    isBehind: commit !== commitOf(status?.lastAppliedRevision),
    inventory,
    // Flux forgets an object that has left git.
    leftovers: [],
    hasSynced: inventory.length > 0 || status?.lastAppliedRevision !== undefined,
  }
}

export function inventoryOf({ status }: Applier): Ref[] {
  return (status?.inventory?.entries ?? []).map(refOfEntry)
}

/** The revision whose health check is running. A cancelled check leaves its condition until the next one starts. */
export function revisionBeingChecked({ status }: Kustomization): string | undefined {
  const { status: state, message = '' } = conditionOf(status?.conditions, 'Healthy') ?? {}
  const revision = state === 'Unknown' ? /for revision (\S+)/.exec(message)?.[1] : undefined
  return revision === status?.lastAttemptedRevision ? revision : undefined
}

export function isCheckingHealth(kustomization: Kustomization): boolean {
  const isCurrent = !notReady(kustomization) && currentCondition(kustomization, 'Healthy') !== undefined
  return isCurrent && revisionBeingChecked(kustomization) !== undefined
}

/** The message of a health check that has failed. It names the objects that were not healthy. */
export function healthFailure(kustomization: Kustomization): string | undefined {
  const { reason, message } = notReady(kustomization) ?? {}
  return reason === 'HealthCheckFailed' ? message : undefined
}

/** Whether the current spec is applied at `revision`, whatever the health of its objects. */
export function hasApplied(kustomization: Kustomization, revision: string | undefined): boolean {
  const { lastAppliedRevision, lastAttemptedRevision } = kustomization.status ?? {}
  if (isReady(kustomization)) return lastAppliedRevision === revision && !hasOpenRequest(kustomization)
  const hasReachedCheck = isCheckingHealth(kustomization) || healthFailure(kustomization) !== undefined
  return hasReachedCheck && lastAttemptedRevision === revision
}

/** The objects that Flux's own health check waits for. */
export function checkedBy(kustomization: Kustomization): Ref[] {
  const { wait, healthChecks = [] } = kustomization.spec ?? {}
  if (wait) return inventoryOf(kustomization)
  return healthChecks.map(({ apiVersion = 'apps/v1', ...rest }) => ({ apiVersion, ...rest }))
}

/** An ID reads `namespace_name_group_kind`, with `__` for a colon in the name. */
function refOfEntry({ id, v }: InventoryEntry): Ref {
  const [, namespace, name = '', group, kind = ''] = /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(id) ?? []
  return {
    apiVersion: group ? `${group}/${v}` : v,
    kind,
    namespace: namespace || undefined,
    name: name.replaceAll('__', ':'),
  }
}
