// What an Application's status says about the source and the commit that it describes.
import { isDeepStrictEqual } from 'node:util'
import { isCommit } from '../../git/revision.ts'
import { conditionOf } from '../../kube/objects.ts'
import { isFollowing, type Goal } from '../sync-goal.ts'
import {
  REFRESH_ANNOTATION,
  sourceOf,
  type Application,
  type ManagedResource,
  type Revisions,
  type Source,
  type Sources,
} from './application.ts'

export function sourcesOf({ source, sources }: Sources = {}): Source[] {
  if (sources?.length) return sources
  return source?.repoURL ? [source] : []
}

/** One revision for each source. */
export function revisionsOf({ revision, revisions }: Revisions = {}): string[] {
  return revisions?.length ? revisions : [revision ?? '']
}

/** The status describes the sources that the spec has now. */
export function isCompared(application: Application): boolean {
  const comparedTo = application.status?.sync?.comparedTo
  return sourcesOf(comparedTo).length > 0 && isOfSpec(application, comparedTo)
}

/** The revision of a source that follows the goal's branch, if it is not the goal's commit. */
export function laggingRevision({ spec, status }: Application, goal: Goal): string | undefined {
  const revisions = revisionsOf(status?.sync)
  return sourcesOf(spec)
    .map((source, index) => (isFollowing(sourceOf(source), goal) ? (revisions[index] ?? '') : undefined))
    .find((revision) => revision !== undefined && !revision.startsWith(goal.commit ?? ''))
}

/** The status describes this source, but not the commit that we want: only a refresh is quicker than Argo CD's poll. */
export function isBehind(application: Application, goal: Goal): boolean {
  return isCompared(application) && (cannotCompare(application) || laggingRevision(application, goal) !== undefined)
}

export function cannotCompare({ status }: Application): boolean {
  return conditionOf(status?.conditions, 'ComparisonError') !== undefined
}

/** The last sync of this very source and commit is out of retries. Argo CD will not start another. */
export function hasFailed(application: Application, goal: Goal): boolean {
  const { sync, operationState: { syncResult } = {} } = application.status ?? {}
  if (!endedInFailure(application) || isBehind(application, goal)) return false
  // An operation that broke before it had a result does not say what it was for.
  return syncResult ? hasAttempted(application) : sync?.status !== 'Synced'
}

/** The last sync failed, whichever commit it was for. A dry run does not count, since it was to change nothing. */
export function endedInFailure(application: Application): boolean {
  const { phase, operation } = application.status?.operationState ?? {}
  return (phase === 'Failed' || phase === 'Error') && !isSyncing(application) && !operation?.sync?.dryRun
}

/** The last sync was for the sources and revisions that the status describes. */
export function hasAttempted(application: Application): boolean {
  const { sync, operationState: { syncResult } = {} } = application.status ?? {}
  if (!syncResult) return false
  return isDeepStrictEqual(revisionsOf(syncResult), revisionsOf(sync)) && isOfSpec(application, syncResult)
}

export function isRefreshing({ metadata }: Application): boolean {
  return metadata.annotations?.[REFRESH_ANNOTATION] !== undefined
}

export function isSyncing({ operation, status }: Application): boolean {
  return operation !== undefined || ['Running', 'Terminating'].includes(status?.operationState?.phase ?? '')
}

export function isAutomated({ spec }: Application): boolean {
  const automated = spec?.syncPolicy?.automated
  return Boolean(automated) && automated?.enabled !== false
}

/** The status describes the wanted source and commit, so a sync that Argo CD starts now is one for them. */
export function isUpToDate(application: Application, goal: Goal): boolean {
  return isCompared(application) && !isBehind(application, goal) && !isRefreshing(application)
}

/** The running sync stays at its commit through all its retries, though the wanted one may have mended its faults. */
export function isSuperseded(application: Application, goal: Goal): boolean {
  const { spec, status } = application
  const syncResult = status?.operationState?.syncResult
  const running = revisionsOf(syncResult)
  if (!running.some(isCommit)) return false
  const compared = revisionsOf(status?.sync)
  const isOlder = sourcesOf(spec).some((source, index) => {
    const wanted = (isFollowing(sourceOf(source), goal) ? goal.commit : undefined) ?? compared[index] ?? ''
    return !running[index]?.startsWith(wanted)
  })
  return isOlder || !isOfSpec(application, syncResult)
}

/** What git holds for the Application, without its hooks and without what has left git. */
export function resourcesInGit({ status }: Application): ManagedResource[] {
  return status?.resources?.filter(({ hook, requiresPruning }) => !hook && !requiresPruning) ?? []
}

/** What has left git and is still on the cluster. */
export function leftoversOf({ status }: Application): ManagedResource[] {
  return status?.resources?.filter(({ hook, requiresPruning }) => !hook && requiresPruning) ?? []
}

/** What a sync has yet to change. A leftover that a sync of this commit has spared is one that is not to be pruned. */
export function differencesOf(application: Application): ManagedResource[] {
  const prunes = application.spec?.syncPolicy?.automated?.prune === true && !hasAttempted(application)
  const isOutOfSync = application.status?.sync?.status === 'OutOfSync'
  const differing = resourcesInGit(application).filter(({ status }) => status !== 'Synced')
  return prunes && isOutOfSync ? [...differing, ...leftoversOf(application)] : differing
}

/** Something differs from git, and Argo CD has yet to start the sync that it owes. */
export function awaitsSync(application: Application): boolean {
  const differs = differencesOf(application).some(({ status }) => status === 'OutOfSync')
  return differs && isAutomated(application) && !isSyncing(application)
}

/** A record without sources contradicts nothing, and neither does a spec whose source a hydrator supplies. */
function isOfSpec({ spec }: Application, record: Sources | undefined): boolean {
  const [wanted, recorded] = [sourcesOf(spec), sourcesOf(record)]
  if (wanted.length === 0 || recorded.length === 0) return true
  return isDeepStrictEqual(withoutEmptyValues(wanted), withoutEmptyValues(recorded))
}

/** Argo CD copies a source through its Go type, which drops some empty values and adds others. */
function withoutEmptyValues(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value || undefined
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const kept = withoutEmptyValues(item)
    return kept === undefined ? [] : [[key, kept] as const]
  })
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}
