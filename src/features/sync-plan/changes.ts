import type { SyncChange } from '../../core/result.ts'
import { describe } from '../../kube/objects.ts'
import type { Concealment } from '../../manifests/concealment.ts'
import { differs, isOutOfSync, type Comparison } from './comparison.ts'

type Effect = Omit<SyncChange, 'object' | 'owner'>

/** What one Application or Kustomization does to the objects that git holds for it. */
export function changesOf(comparisons: readonly Comparison[], prunes: boolean, concealment: Concealment): SyncChange[] {
  // An engine that finds nothing to change does not sync, and so runs no hook.
  if (!prunes && !comparisons.some(isOutOfSync)) return []
  return comparisons.flatMap((comparison) => {
    const { manifest, sync } = comparison.target
    const effect = comparison.isListed || comparison.obstacle ? undefined : effectOf(comparison, concealment)
    return effect ? [{ object: describe(manifest), owner: describe(sync.owner), ...effect }] : []
  })
}

function effectOf(comparison: Comparison, concealment: Concealment): Effect | undefined {
  const { target, live, adopts } = comparison
  const after = comparison.afterAnySync ?? comparison.after
  if (target.treatment === 'hook') return { action: 'run', note: 'a hook' }
  if (!after) return live ? undefined : { action: 'created', note: 'encrypted, so not shown' }
  if (live && !differs(live, after)) return adopts ? { action: 'adopted', note: 'only its tracking mark' } : undefined
  const diff = concealment.diff(live, after)
  return { action: live ? 'changed' : 'created', note: noteOn(comparison, concealment), diff }
}

function noteOn(
  { target, live, refusal, doubt, isUnvalidated }: Comparison,
  concealment: Concealment,
): string | undefined {
  if (!refusal) return isUnvalidated ? 'not validated' : doubt
  const mayQuoteSecret = [target.manifest, live].some((object) => object && concealment.hidesPartOf(object))
  return `a dry run was refused${mayQuoteSecret ? ', with a message that may quote a secret' : `: ${refusal}`}`
}
