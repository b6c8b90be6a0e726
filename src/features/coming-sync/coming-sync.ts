import { BatchReader } from '../../kube/batch-reader.ts'
import type { KubeClient } from '../../kube/client.ts'
import type { Resource } from '../../kube/kinds.ts'
import { keyOf, refOf, type KubeObject, type Manifest } from '../../kube/objects.ts'
import type { RenderedSync, Unchecked } from '../rendering/rendering.ts'
import type { SyncModel, SyncObject } from './sync-model.ts'

/** An object of the coming sync, with what the cluster knows of its kind. */
export interface TargetObject extends SyncObject {
  /** It is missing for a kind that neither the cluster, nor a CRD or an operator of the commit is known to have. */
  readonly resource?: Resource
  readonly isServed: boolean
}

interface Parts<Model> {
  readonly model: Model
  readonly syncs: readonly RenderedSync[]
  readonly targets: readonly TargetObject[]
  readonly unchecked: readonly Unchecked[]
  /** What the run itself applies before the sync. */
  readonly firstInstall: readonly Manifest[]
  /** Whether the engine has begun this sync by itself. */
  readonly isUnderWay: boolean
}

/** What the engine is about to apply, for the root and its rendered children. Each live object is read at most once. */
export class ComingSync<Model extends SyncModel = SyncModel> {
  readonly model: Model
  readonly syncs: readonly RenderedSync[]
  /** Without the objects that the engine skips. */
  readonly targets: readonly TargetObject[]
  readonly unchecked: readonly Unchecked[]
  readonly firstInstall: readonly Manifest[]
  readonly isUnderWay: boolean
  /** All that the run and the sync will apply. */
  readonly manifests: readonly Manifest[]
  readonly #inGit: ReadonlySet<string>
  readonly #firstInstallByKey: ReadonlyMap<string, Manifest>
  readonly #live: BatchReader

  constructor(kube: KubeClient, { model, syncs, targets, unchecked, firstInstall, isUnderWay }: Parts<Model>) {
    this.model = model
    this.syncs = syncs
    this.targets = targets.filter(({ treatment }) => treatment !== 'skipped')
    this.unchecked = unchecked
    this.firstInstall = firstInstall
    this.isUnderWay = isUnderWay
    this.manifests = [...this.targets.map(({ manifest }) => manifest), ...firstInstall]
    this.#inGit = new Set(targets.map(({ manifest }) => keyOf(manifest)))
    this.#firstInstallByKey = new Map(firstInstall.map((manifest) => [keyOf(manifest), manifest]))
    this.#live = new BatchReader(kube)
  }

  holds(key: string): boolean {
    return this.#inGit.has(key)
  }

  /** The form in which the run itself applies the target, if it does. */
  installedFirst({ manifest }: TargetObject): Manifest | undefined {
    return this.#firstInstallByKey.get(keyOf(manifest))
  }

  async liveOf({ manifest, isServed }: TargetObject): Promise<KubeObject | undefined> {
    return isServed ? this.#live.get(refOf(manifest)) : undefined
  }
}
