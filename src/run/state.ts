import type { GitSource } from '../core/result.ts'
import type { Settings } from '../core/settings.ts'
import type { RangeRules } from '../git/range-rules.ts'
import type { KubeClient } from '../kube/client.ts'
import type { ConfigMap, Node } from '../kube/kinds.ts'
import type { KubeObject, Manifest, Reader, Ref } from '../kube/objects.ts'
import type { Sync } from './sync.ts'

/** What a run is to install, as far as that is known without a cluster. */
export interface DesiredState {
  readonly settings: Settings
  readonly engine: EngineTraits
  readonly overlay: Overlay
}

/** What several features need to know about the cluster, as the run found it. */
export interface ClusterState {
  readonly openshiftVersion?: string
  /** Whether the control plane runs outside the cluster. It is unknown if the cluster does not say. */
  readonly isHosted?: boolean
  /** What Azure has told, if it issued the credential: the API's visibility, and the vault of the etcd key. */
  readonly apiVisibility?: 'public' | 'private'
  readonly etcdVaultUri?: string
  readonly nodes: readonly Node[]
  /** What an earlier run recorded about this cluster. */
  readonly metadata?: ConfigMap
  readonly root?: Root
}

/** What we install before git takes over. */
export interface Overlay {
  readonly name: string
  /** Where a repository laid out like ours keeps its overlays. */
  readonly sourceRoot: string
  readonly objects: readonly Manifest[]
  /** The objects that only the engine may apply, such as hooks. */
  readonly reserved: readonly Manifest[]
  /** What installs the engine's operator, if `objects` do not. */
  readonly fallback: readonly Manifest[]
}

/** What a feature may know about the GitOps engine. It holds for Argo CD and Flux alike. */
export interface EngineTraits extends Tracking {
  readonly title: string
  readonly namespace: string
  readonly operatorPackage: string
  /** The folder of the action that holds the engine's `bootstrap`, `base` and `overlays`. */
  readonly tree: string
  /** Whether the root takes Kustomize patches for a folder without a kustomization too. */
  readonly patchesAnyFolder: boolean
  /** The object that syncs the overlay. */
  readonly root: Ref
  readonly ranges: RangeRules
  /** Whether the engine reads a repository whose host redirects it to another URL. */
  readonly followsRedirects: boolean
  /** Whether only the engine may apply this object of the overlay. */
  reserves(object: KubeObject): boolean
  /** Those of the root's objects that the engine applies in an order or a manner of its own. */
  needingSync(objects: readonly Manifest[]): Manifest[]
  /** How the root will be rendered once it points at `source`. */
  rootSync(kube: KubeClient, source: GitSource): Promise<Sync>
  /** Whether the engine already has a credential for the repository. */
  holdsCredential(read: Reader, repo: string): Promise<boolean>
}

/** Which objects are the engine's. */
export interface Tracking {
  /** Whether git owns the object. Until the cluster has been read, the engine's mark alone decides. */
  isTracked(object: KubeObject): boolean
  /** Whether the object has the root's mark, which stays after it has left git. */
  isTrackedByRoot(object: KubeObject): boolean
}

/** What the engine's root object says, in terms that hold for any engine. */
export interface Root {
  /** Of the root object. It changes with every write to its spec or its status. */
  readonly resourceVersion?: string
  readonly source?: GitSource
  /** The Kustomize patches that the root adds to git's: ours and other people's. */
  readonly patches?: readonly RootPatch[]
  /** What git holds for this cluster. */
  readonly inventory: readonly Ref[]
  /** What has left git but stays on the cluster, since we never prune. */
  readonly leftovers: readonly Ref[]
  readonly hasSynced: boolean
  /** Whether the engine calls it ready. Argo CD has no such verdict. */
  readonly isReady?: boolean
  /** The commit that the operators' objects on the cluster come from. Its other objects may still wait for them. */
  readonly appliedCommit?: string
  /** Whether some of that commit's other objects are still to be applied, such as after a failed sync. */
  readonly isBehind: boolean
  /** Why we cannot point the root at another source. */
  readonly lock?: string
}

/** A Kustomize patch, as both engines take it. */
export interface RootPatch {
  readonly patch?: string
  readonly target?: {
    readonly group?: string
    readonly kind?: string
    readonly name?: string
    readonly namespace?: string
  }
}
