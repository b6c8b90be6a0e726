import type { GitSource } from '../core/result.ts'
import type { KubeObject, Manifest } from '../kube/objects.ts'
import type { Rendered, RenderJob } from '../manifests/render-job.ts'

/** An Application or a Kustomization, in terms that hold for any engine: which folder it syncs, and how. */
export interface Sync {
  readonly owner: KubeObject
  readonly source: GitSource
  /** The namespace that the engine gives to a namespaced object without one. */
  readonly namespace?: string
  readonly prunes: boolean
  /** Renders the source's path, which exists in the job's checkout. It throws CannotRender or InvalidSource. */
  render(job: RenderJob): Promise<Rendered>
  /** The children that the engine will sync by itself once it has applied these objects. */
  childrenIn(objects: readonly Manifest[]): (Sync | UnknownSync)[]
}

/** A child whose objects only the cluster can work out. */
export interface UnknownSync {
  readonly owner: KubeObject
  readonly reason: string
}
