import type { SyncChange } from '../../core/result.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, keyOf, type KubeObject, type Reader, type Ref } from '../../kube/objects.ts'
import type { ComingSync } from '../coming-sync/coming-sync.ts'
import type { RenderedSync } from '../rendering/rendering.ts'

/** What becomes of the objects that an owner has applied, and that git no longer holds. */
export async function readRemovals(read: Reader, coming: ComingSync, sync: RenderedSync): Promise<SyncChange[]> {
  const { model } = coming
  const seen = new Set<string>()

  const follow = async (refs: readonly Ref[], owner: Ref, isDeleted: boolean): Promise<SyncChange[]> => {
    const gone = refs.filter((ref) => !coming.holds(keyOf(ref)) && !seen.has(keyOf(ref)))
    for (const ref of gone) seen.add(keyOf(ref))
    const changes = gone.map(async (ref): Promise<SyncChange[]> => {
      const live = await read.get(ref)
      if (!live) return []
      const about = { object: describe(ref), owner: describe(owner) }
      if (!isDeleted || model.isKept(live)) return [{ ...about, action: 'left over' }]
      const dependents = await follow(model.dependentsOf(live), ref, true)
      return [{ ...about, action: 'pruned', note: lossWith(live) }, ...dependents]
    })
    return (await Promise.all(changes)).flat()
  }

  const owner = await read.get(sync.owner)
  return owner ? follow(model.inventoryOf(owner, sync.prunes), sync.owner, sync.prunes) : []
}

function lossWith(live: KubeObject): string | undefined {
  if (isKind(live, KINDS.namespace)) return 'with all that is in it'
  if (isKind(live, KINDS.crd)) return 'with every object of its kind'
  if (isKind(live, KINDS.applicationSet)) return 'with the Applications that it has generated'
  return isKind(live, KINDS.helmRelease) ? 'its chart is uninstalled' : undefined
}
