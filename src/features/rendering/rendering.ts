import type { GitSource } from '../../core/result.ts'
import type { Manifest, Ref } from '../../kube/objects.ts'

/** What the engine will apply for the root or for one child. */
export interface RenderedSync {
  /** The Application or Kustomization. */
  readonly owner: Ref
  /** The path from the root to the owner's parent. It is empty for the root. */
  readonly ancestors: readonly Ref[]
  readonly source: GitSource
  readonly format: 'kustomize' | 'plain' | 'helm'
  /** Hooks and SOPS files are among them, as they are in git. */
  readonly objects: readonly Manifest[]
  /** The namespace that the engine gives to a namespaced object without one. */
  readonly namespace?: string
  /** Whether the engine deletes what has left git. */
  readonly prunes: boolean
  /** Whether `ignore-health` covers the owner or one of its ancestors. */
  readonly isIgnored: boolean
}

/** A part of the tree that the runner could not render. */
export interface Unchecked {
  readonly object: string
  readonly reason: string
  readonly format?: RenderedSync['format']
}

/** What the engine will sync at the target commit, as far as the runner can tell. */
export interface Rendering {
  /** It is missing when the runner cannot render it, and `unchecked` then says why. */
  readonly root?: RenderedSync
  /** The automated children for this cluster that stay in the root's repository, parents first. */
  readonly children: readonly RenderedSync[]
  readonly unchecked: readonly Unchecked[]
}
