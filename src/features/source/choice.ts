import { posix } from 'node:path'
import { Failure } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import type { Settings } from '../../core/settings.ts'
import { sameRepository } from '../../git/url.ts'
import type { Root } from '../../run/state.ts'

export interface ChosenSource {
  readonly source: GitSource
  /** The revision is the ref in `uses:`, so a tag is to be pinned to its commit. */
  readonly isOwnRef: boolean
}

/** Returns the name of the overlay to sync. `known` lists the overlays that the runner has. */
export function chooseOverlay(
  { git, cluster, runner }: Settings,
  known: readonly string[],
  fallback = 'public',
): string {
  const profile = git.profile ?? cluster.name
  const named = (name: string | undefined): string | undefined =>
    known.find((overlay) => overlay === name) ?? known.find((overlay) => overlay.toLowerCase() === name?.toLowerCase())
  const wanted = git.overlay ?? named(profile) ?? cluster.apiVisibility ?? (git.profile ? undefined : fallback)

  const found = named(wanted)
  if (found) return found
  if (wanted && git.repo && !git.overlaysPath && !isOwn(git.repo, runner)) return wanted
  const choices = known.length > 0 ? `The known overlays are: ${known.join(', ')}.` : 'That folder has no overlays.'
  throw new Failure({
    code: 'OVERLAY_UNKNOWN',
    object: wanted ? `overlay ${wanted}` : 'input profile',
    cause: wanted
      ? `there is no such overlay in ${git.overlaysPath ? 'overlays-path' : 'the action'}`
      : 'no overlay has that name, and api-visibility is not known',
    fix: `${choices} Choose one with gitops-overlay, or give the gitops-repo that has yours.`,
  })
}

/**
 * Returns where the engine is to sync from. A cluster on a user's repository keeps each part that was not given, and
 * one on the action's repository keeps its overlay if nothing picks another.
 */
export function chooseSource(
  settings: Settings,
  local: { name: string; sourceRoot: string },
  live?: GitSource,
): ChosenSource {
  const { git, runner } = settings
  const kept = live && !isOwn(live.repo, runner) ? live : undefined
  const own = git.repo === undefined && !kept ? runner.ownSource : undefined
  const repo = git.repo ?? kept?.repo ?? own?.repo
  if (!repo) {
    const cause = 'it is not given, and the runner does not say which repository the action came from'
    throw new Failure({ code: 'INPUT_INVALID', object: 'input gitops-repo', cause, fix: 'Give gitops-repo.' })
  }

  const root = git.sourceRoot ?? (kept ? posix.dirname(kept.path) : local.sourceRoot)
  const isOnOverlay = live !== undefined && [root, local.sourceRoot].includes(posix.dirname(live.path))
  const mayStay = kept !== undefined || (isOnOverlay && !isPickedByFacts(settings, local.name))
  const overlay = live && mayStay && !git.overlay && !git.profile ? posix.basename(live.path) : local.name
  const revision = git.revision ?? kept?.revision ?? own?.ref ?? 'main'
  return { source: { repo, revision, path: posix.join(root, overlay) }, isOwnRef: own !== undefined && !git.revision }
}

/** Whether the cluster's name or visibility led to the overlay. Without outputs, it is only the default. */
function isPickedByFacts({ cluster }: Settings, overlay: string): boolean {
  return cluster.apiVisibility !== undefined || cluster.name?.toLowerCase() === overlay.toLowerCase()
}

export function isOwn(repo: string, { ownSource }: Settings['runner']): boolean {
  return ownSource !== undefined && sameRepository(repo, ownSource.repo)
}

export function sameSource(a: GitSource | undefined, b: GitSource): boolean {
  if (!a) return false
  return sameRepository(a.repo, b.repo) && a.revision === b.revision && posix.relative(a.path, b.path) === ''
}

/** Whether the operators on the cluster are already those of the target. */
export function isAtTarget(
  root: Root | undefined,
  { source, commit = '' }: { source: GitSource; commit?: string },
): boolean {
  return sameSource(root?.source, source) && root?.appliedCommit?.startsWith(commit) === true
}
