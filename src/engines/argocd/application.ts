import { join } from 'node:path'
import type { GitSource } from '../../core/result.ts'
import { hasPatches, ownPatches, withPatches } from '../../features/operator-choices/patches.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import {
  groupOf,
  keyOf,
  type Condition,
  type KubeObject,
  type Manifest,
  type Reader,
  type Ref,
} from '../../kube/objects.ts'
import { readManifest } from '../../manifests/plain-tree.ts'
import type { Root, RootPatch, Tracking } from '../../run/state.ts'

export const ARGOCD_NAMESPACE = 'openshift-gitops'
export const ROOT_APPLICATION: Ref = { ...KINDS.application, namespace: ARGOCD_NAMESPACE, name: 'cluster-config' }
export const TRACKING_ID = 'argocd.argoproj.io/tracking-id'
export const REFRESH_ANNOTATION = 'argocd.argoproj.io/refresh'

export interface Source {
  repoURL?: string
  targetRevision?: string
  path?: string
  kustomize?: { patches?: RootPatch[] }
}

/** Argo CD has a singular and a plural field wherever an Application may have several sources. */
export interface Sources {
  source?: Source
  sources?: Source[]
}

export interface Revisions {
  revision?: string
  revisions?: string[]
}

export interface ManagedResource {
  group?: string
  version?: string
  kind: string
  namespace?: string
  name: string
  status?: string
  hook?: boolean
  requiresPruning?: boolean
  health?: { status?: string; message?: string }
}

export interface SyncedResource extends ManagedResource {
  hookType?: string
  hookPhase?: string
  message?: string
}

export interface OperationState {
  phase?: string
  message?: string
  startedAt?: string
  /** On a running operation: when its last attempt failed. */
  finishedAt?: string
  retryCount?: number
  operation?: { sync?: { dryRun?: boolean }; retry?: { limit?: number; refresh?: boolean } }
  syncResult?: Sources & Revisions & { resources?: SyncedResource[] }
}

export interface Application extends KubeObject {
  spec?: Sources & {
    project?: string
    destination?: { server?: string; name?: string; namespace?: string }
    syncPolicy?: {
      automated?: { enabled?: boolean; prune?: boolean; selfHeal?: boolean }
      syncOptions?: string[]
      retry?: object
    }
  }
  operation?: object
  status?: {
    sync?: Revisions & { status?: string; comparedTo?: Sources }
    reconciledAt?: string
    controllerNamespace?: string
    health?: { status?: string }
    conditions?: Condition[]
    resources?: ManagedResource[]
    history?: unknown[]
    operationState?: OperationState
  }
}

export function readRootTemplate(actionRoot: string): Manifest {
  return readManifest(join(actionRoot, 'gitops', 'argocd', 'root-application.yaml'))
}

/** The template from gitops/argocd, pointed at a source. `ours` are the patches that hold the cluster's choices. */
export function rootApplication(
  template: Manifest,
  { repo, revision, path }: GitSource,
  ours: readonly RootPatch[],
  live?: Application,
): Manifest {
  const patches = withPatches(live?.spec?.source?.kustomize?.patches, ours)
  const source = { repoURL: repo, targetRevision: revision, path, kustomize: patches && { patches } }
  // Argo CD drops `prune: false`, its default, at every sync. That is no difference to put right.
  const isImplied = live?.spec?.syncPolicy?.automated && live.spec.syncPolicy.automated.prune === undefined
  return merged(template, { spec: { source, syncPolicy: isImplied ? { automated: { prune: null } } : undefined } })
}

export function sourceOf(source: Source | undefined): GitSource | undefined {
  if (!source?.repoURL) return undefined
  return { repo: source.repoURL, revision: source.targetRevision || 'HEAD', path: source.path || '.' }
}

export function isRoot({ metadata: { name, namespace } }: Application): boolean {
  return name === ROOT_APPLICATION.name && namespace === ROOT_APPLICATION.namespace
}

/** The `oc` command that merge-patches an Application. */
export function patchCommand({ metadata: { name, namespace } }: Application, patch: object): string {
  return `oc patch applications.argoproj.io ${name} -n ${namespace} --type merge -p '${JSON.stringify(patch)}'`
}

export function resourceRef({ group, version = 'v1', kind, namespace, name }: ManagedResource): Ref {
  return { apiVersion: group ? `${group}/${version}` : version, kind, namespace: namespace || undefined, name }
}

export async function readRoot(read: Reader): Promise<Root | undefined> {
  const application = await read.get<Application>(ROOT_APPLICATION)
  return application && rootOf(application)
}

export function rootOf(application: Application): Root {
  const { spec, status } = application
  // While Argo CD cannot read git, it lists all that it tracks as due for pruning.
  const isGuess = (resource: ManagedResource): boolean =>
    resource.requiresPruning === true && resource.status === 'Unknown'
  const resources = status?.resources?.filter((resource) => !resource.hook && !isGuess(resource)) ?? []
  const kept = resources.filter((resource) => !resource.requiresPruning)
  const ofOlm = kept.filter(({ group }) => group === groupOf(KINDS.subscription))
  // An older sync may be waiting for an operator. If that failed the run first, nothing would ever end that sync.
  const { phase, syncResult } = status?.operationState ?? {}
  const isHeldUp = phase === 'Running' && syncResult !== undefined && syncResult.revision !== status?.sync?.revision
  const patches = spec?.source?.kustomize?.patches
  const isOfPatches = hasPatches(status?.sync?.comparedTo?.source?.kustomize?.patches, ownPatches(patches))
  const isApplied =
    isOfPatches && !isHeldUp && kept.length > 0 && ofOlm.every((resource) => resource.status === 'Synced')
  const leftovers = resources.filter((resource) => resource.requiresPruning).map(resourceRef)
  const severalSources = spec?.sources?.length ? 'it syncs a list of sources' : undefined
  return {
    resourceVersion: application.metadata.resourceVersion,
    source: severalSources ? undefined : sourceOf(spec?.source),
    patches,
    appliedCommit: isApplied ? status?.sync?.revision : undefined,
    isBehind: kept.some((resource) => resource.status === 'OutOfSync'),
    lock: trackingWithout(leftovers).isTracked(application) ? 'it is itself owned by git' : severalSources,
    inventory: kept.map(resourceRef),
    leftovers,
    // The status lists resources as soon as git has been compared, which is before anything has been synced.
    hasSynced:
      Boolean(status?.history?.length) ||
      status?.sync?.status === 'Synced' ||
      status?.operationState?.phase === 'Succeeded',
  }
}

export async function readTracking(read: Reader): Promise<Tracking> {
  return trackingWithout((await readRoot(read))?.leftovers ?? [])
}

function trackingWithout(leftovers: readonly Ref[]): Tracking {
  const keys = new Set(leftovers.map(keyOf))
  return { isTracked: (object) => isTracked(object) && !keys.has(keyOf(object)), isTrackedByRoot }
}

/** Whether some Application claims the object. Helm sets the label too, so only our own name counts there. */
export function isTracked({ metadata: { annotations, labels } }: KubeObject): boolean {
  return Boolean(annotations?.[TRACKING_ID]) || labels?.['app.kubernetes.io/instance'] === ROOT_APPLICATION.name
}

export function isTrackedByRoot(object: KubeObject): boolean {
  return trackerOf(object) === ROOT_APPLICATION.name
}

/** The name of the Application that claims the object. Outside Argo CD's own namespace, that is `namespace_name`. */
export function trackerOf({ metadata: { annotations, labels } }: KubeObject): string | undefined {
  return annotations?.[TRACKING_ID]?.split(':')[0] ?? labels?.['app.kubernetes.io/instance']
}

/** Argo CD also runs Helm's hooks, all but `crd-install`. */
export function isHook({ metadata: { annotations = {} } }: KubeObject): boolean {
  return 'argocd.argoproj.io/hook' in annotations || (annotations['helm.sh/hook'] ?? 'crd-install') !== 'crd-install'
}

/** Argo CD ignores the spec's sync options and retries in an operation that we write, so they are copied in. */
export function syncOperation({ spec }: Application, revision: string | undefined): object {
  const { syncOptions, retry } = spec?.syncPolicy ?? {}
  return { initiatedBy: { username: 'aro-gitops-bootstrap' }, sync: { revision, syncOptions }, retry }
}
