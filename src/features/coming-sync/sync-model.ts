import type { KubeObject, Manifest, Ref } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { RenderedSync } from '../rendering/rendering.ts'

/** What a sync does with an object of git. A `hook` is run by a sync that has something else to change. */
export type Treatment = 'applied' | 'created if missing' | 'hook' | 'skipped'

/** An object of git, in the namespace that the engine gives it. */
export interface SyncObject {
  readonly sync: RenderedSync
  readonly manifest: Manifest
  readonly treatment: Treatment
}

/** What a sync makes of an object that exists. */
export interface Prediction {
  /** The object after the sync, with the tracking marks that it has now. */
  readonly after: KubeObject
  /** The object after a sync that another object has caused, if that differs. */
  readonly afterAnySync?: KubeObject
  /** Whether the engine adds its tracking mark, or replaces that of another owner. */
  readonly adopts: boolean
  /** Why the API server refused the dry run. `after` was then worked out on the runner. */
  readonly refusal?: string
  /** Why the engine may see less of a difference. */
  readonly doubt?: string
}

/** How one engine applies what it has rendered. */
export interface SyncModel {
  /** The sync's objects, and those that the engine adds by itself. */
  objectsOf(sync: RenderedSync): SyncObject[]
  /** Whether the object holds ciphertext that only the engine can read. */
  isEncrypted(manifest: Manifest): boolean
  predict(object: SyncObject, live: KubeObject): Promise<Prediction>
  /** What a live owner has applied. With `prunes`, that includes what earlier commits have left over. */
  inventoryOf(owner: KubeObject, prunes: boolean): Ref[]
  /** Whether a live object has opted out of pruning. */
  isKept(live: KubeObject): boolean
  /** What the engine deletes along with a live object, such as the objects of a child. */
  dependentsOf(live: KubeObject): Ref[]
}

/** Reads the engine's settings, as they will be for these syncs. */
export type ReadSyncModel<Model extends SyncModel> = (
  preflight: Preflight,
  syncs: readonly RenderedSync[],
) => Promise<Model>
