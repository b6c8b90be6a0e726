// The ways in which Argo CD can be kept from syncing an Application. None of them leaves a condition.
import type { Problem } from '../../core/problem.ts'
import { describe } from '../../kube/objects.ts'
import { patchCommand, type Application } from './application.ts'
import { isAutomated } from './status.ts'

const SKIP_RECONCILE = 'argocd.argoproj.io/skip-reconcile'

/** Argo CD leaves such an Application alone, status and all. It reads the value as Go reads a boolean. */
export function isSkipped({ metadata }: Application): boolean {
  return /^(1|t|T|true|True|TRUE)$/.test(metadata.annotations?.[SKIP_RECONCILE] ?? '')
}

/** Why git no longer reaches the cluster through the root, however healthy its status looks. */
export function rootBarrier(root: Application): Problem | undefined {
  const barrier = (cause: string, fix: string): Problem => ({
    code: 'SYNC_DISABLED',
    object: describe(root),
    cause,
    fix,
  })
  const undo = (patch: object): string =>
    `When it may sync again, undo that in git if git owns it, and run: ${patchCommand(root, patch)}`

  if (root.metadata.deletionTimestamp) return deletionProblem(root)
  if (isSkipped(root)) {
    const patch = { metadata: { annotations: { [SKIP_RECONCILE]: null } } }
    return barrier(`it has the annotation ${SKIP_RECONCILE}, so Argo CD ignores it`, undo(patch))
  }
  if (isAutomated(root)) return undefined
  const setting = root.spec?.syncPolicy?.automated ? 'automated.enabled is false' : 'it has no syncPolicy.automated'
  const patch = { spec: { syncPolicy: { automated: { enabled: null, selfHeal: true } } } }
  return barrier(`automated sync is off (${setting}), so no commit reaches the cluster`, undo(patch))
}

export function deletionProblem(application: Application): Problem {
  const { deletionTimestamp, finalizers = [] } = application.metadata
  return {
    code: 'SYNC_DISABLED',
    object: describe(application),
    cause: `it is being deleted since ${deletionTimestamp}, and waits for ${finalizers.join(', ')}`,
    fix: `Let the deletion end, and run again. To end it now and keep what it has synced: ${patchCommand(application, { metadata: { finalizers: null } })}`,
  }
}
