import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { conditionOf, describe, type Condition, type KubeObject } from '../../kube/objects.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import { SYNC_GRACE_MS } from './sync-problems.ts'

export const SET_REFRESH_ANNOTATION = 'argocd.argoproj.io/application-set-refresh'

export interface ApplicationSet extends KubeObject {
  spec?: { strategy?: { type?: string } }
  status?: { conditions?: Condition[]; applicationStatus?: { application?: string; step?: string }[] }
}

/** Ready once the set has generated its Applications. Its status says nothing about their health. */
export function applicationSetVerdict(set: ApplicationSet): Verdict {
  const object = describe(set)
  const conditions = set.status?.conditions
  const isUpToDate = conditionOf(conditions, 'ResourcesUpToDate')
  const error = conditionOf(conditions, 'ErrorOccurred')
  if (error?.status === 'True' || isUpToDate?.status === 'False') {
    const message = (error?.status === 'True' ? error : isUpToDate)?.message ?? ''
    const cause = `it cannot generate its Applications: ${safeMessage(message)}`
    const fix = 'Correct its generators or its template, as the message says.'
    return suspect({ code: 'SYNC_FAILED', object, cause, fix }, SYNC_GRACE_MS.attempt)
  }
  if (!isUpToDate || isSetRefreshing(set)) {
    const fix = 'Check that an ApplicationSet controller runs and watches its namespace, and read its log.'
    return suspect(
      { code: 'CONTROLLER_DOWN', object, cause: 'its generators have not run yet', fix },
      SYNC_GRACE_MS.network,
    )
  }
  const rollout = conditionOf(conditions, 'RolloutProgressing')
  return rollout?.status === 'True' ? waiting('its progressive sync is under way') : ready
}

export function hasSetError(set: ApplicationSet): boolean {
  return conditionOf(set.status?.conditions, 'ErrorOccurred')?.status === 'True'
}

/**
 * A set with this strategy switches off the automated sync of its Applications, and starts their syncs itself, step by
 * step. One that no step selects gets the step -1, and is synced only by hand.
 */
export function isInRollingSync({ spec, status }: ApplicationSet, { metadata }: KubeObject): boolean {
  const step = status?.applicationStatus?.find(({ application }) => application === metadata.name)?.step
  return spec?.strategy?.type === 'RollingSync' && step !== '-1'
}

export function isSetRefreshing({ metadata }: ApplicationSet): boolean {
  return metadata.annotations?.[SET_REFRESH_ANNOTATION] !== undefined
}
