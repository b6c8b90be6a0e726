import { keyOf, refOf, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Root, Tracking } from '../../run/state.ts'

export type Claim = 'ours' | 'owned by git' | 'not in git' | 'left to the sync'

/** Decides whether the action or git owns an object. After the first sync we only restore what git lists. */
export class Ownership {
  readonly isHandedOver: boolean
  readonly #listed: ReadonlySet<string>
  readonly #leftovers: ReadonlySet<string>
  readonly #tracking: Tracking

  /** The tracking on `liveObjects` shows an earlier hand-over even when the root has been deleted. */
  constructor(root: Root | undefined, tracking: Tracking, liveObjects: readonly KubeObject[]) {
    this.#listed = new Set(root?.inventory.map(keyOf))
    this.#leftovers = new Set(root?.leftovers.map(keyOf))
    this.#tracking = tracking
    this.isHandedOver = root?.hasSynced === true || liveObjects.some((object) => tracking.isTrackedByRoot(object))
  }

  lists(ref: Ref): boolean {
    // Kustomize may give a namespace to a kind that has none.
    return this.#listed.has(keyOf(ref)) || this.#listed.has(keyOf({ ...ref, namespace: undefined }))
  }

  /** Whether a live object is part of what the root syncs. Its tracking decides only while there is no list. */
  syncs(live: KubeObject): boolean {
    if (this.#listed.size > 0) return this.lists(refOf(live))
    return this.#tracking.isTrackedByRoot(live) && !this.#leftovers.has(keyOf(live))
  }

  claim(manifest: Manifest, live: KubeObject | undefined): Claim {
    if (live && (this.lists(refOf(live)) || this.#tracking.isTracked(live))) return 'owned by git'
    return !this.isHandedOver || this.lists(refOf(manifest)) ? 'ours' : 'not in git'
  }
}
