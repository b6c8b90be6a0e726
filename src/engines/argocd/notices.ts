import { listOf } from '../../core/problem.ts'
import { describe, type Ref } from '../../kube/objects.ts'
import { isRoot, resourceRef, type Application } from './application.ts'
import { endedInFailure, hasAttempted, isAutomated, leftoversOf } from './status.ts'

/** What is worth knowing about an Application although it is no failure. */
export function noticeOf(application: Application, suspended: readonly Ref[]): string | undefined {
  const state = application.status?.sync?.status
  // The root's leftovers get a warning of their own.
  const leftovers = isRoot(application) || state !== 'OutOfSync' ? [] : leftoversOf(application).map(resourceRef)
  const hasFailedEarlier = state === 'Synced' && endedInFailure(application) && !hasAttempted(application)
  const notices = [
    !isAutomated(application) && 'automated sync is off, so changes in git wait for a sync by hand',
    suspended.length > 0 && `suspended, and so not waited for: ${listOf(suspended.map(describe))}`,
    leftovers.length > 0 && `no longer in git, and not pruned: ${listOf(leftovers.map(describe))}`,
    hasFailedEarlier && 'its last sync failed, at an earlier commit',
  ]
  return notices.filter(Boolean).join('; ') || undefined
}
