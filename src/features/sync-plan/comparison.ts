import { hasStatus } from '../../kube/api-error.ts'
import { diffOf } from '../../kube/diff.ts'
import { describe, withoutStringData, type KubeObject } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { ComingSync, TargetObject } from '../coming-sync/coming-sync.ts'
import { causeOfRefusal } from '../coming-sync/findings.ts'
import type { Prediction } from '../coming-sync/sync-model.ts'

/** An object of git beside its live counterpart. */
export interface Comparison extends Partial<Prediction> {
  readonly target: TargetObject
  readonly live?: KubeObject
  /** Why the two could not be compared. */
  readonly obstacle?: string
  /** Whether a new object lacks its namespace or its kind, so that no dry run could judge it. */
  readonly isUnvalidated?: boolean
  /** Whether the first part of the plan already lists this very change. */
  readonly isListed?: boolean
}

export async function compare(run: Run, coming: ComingSync, target: TargetObject): Promise<Comparison> {
  const { manifest, treatment } = target
  if (treatment === 'hook') return { target }
  try {
    const live = await coming.liveOf(target)
    if (!live && run.changes.hasCreated(describe(manifest))) return { target, isListed: true }
    if (live && treatment === 'created if missing') return { target, live }
    if (coming.model.isEncrypted(manifest)) {
      return { target, live, obstacle: live && 'it is encrypted, so only the cluster can tell whether it changes' }
    }
    if (!live) {
      const after = withoutStringData(manifest)
      return { target, after, ...(await validate(run, after)) }
    }
    const isListed = run.changes.hasChanged(describe(manifest)) && coming.installedFirst(target) !== undefined
    return { target, live, isListed, ...(await coming.model.predict(target, live)) }
  } catch (error) {
    return { target, obstacle: causeOfRefusal(run, error) }
  }
}

/** Whether this object alone would make the engine sync. */
export function isOutOfSync({ target, live, after, adopts, obstacle }: Comparison): boolean {
  if (target.treatment === 'hook' || obstacle) return false
  return !live || adopts === true || differs(live, after)
}

export function differs(live: KubeObject, after: KubeObject | undefined): boolean {
  return after !== undefined && diffOf(live, after) !== ''
}

async function validate(run: Run, object: KubeObject): Promise<Pick<Comparison, 'isUnvalidated' | 'refusal'>> {
  try {
    await run.kube.create(object, { dryRun: true })
    return {}
  } catch (error) {
    return hasStatus(error, 404) ? { isUnvalidated: true } : { refusal: causeOfRefusal(run, error) }
  }
}
