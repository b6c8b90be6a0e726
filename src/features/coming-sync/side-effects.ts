import { hasFields } from '../../kube/comparison.ts'
import { describe, keyOf, refOf, type Manifest } from '../../kube/objects.ts'
import { isWiringHook } from '../external-secrets/hook.ts'
import type { ComingSync, Target } from './coming-sync.ts'

/**
 * Names a part of the sync whose effects the runner cannot see: one that was not rendered, or one of the `active`
 * objects that is new or changed, and so sets a controller or a pod to work.
 */
export async function findUnseenEffect(
  coming: ComingSync,
  isActive: (target: Target) => boolean,
): Promise<string | undefined> {
  const [unrendered] = coming.unchecked
  if (unrendered) return unrendered.object

  const rendered = new Set(coming.syncs.map(({ owner }) => keyOf(owner)))
  const isKnown = (manifest: Manifest): boolean => rendered.has(keyOf(refOf(manifest))) || isWiringHook(manifest)
  const active = coming.targets.filter((target) => isActive(target) && !isKnown(target.manifest))
  const areAtRest = await Promise.all(
    active.map(async (target) => {
      return target.treatment !== 'hook' && hasFields(await coming.liveOf(target), { spec: target.manifest.spec ?? {} })
    }),
  )
  const busy = active.find((_, index) => !areAtRest[index])
  return busy && describe(busy.manifest)
}
