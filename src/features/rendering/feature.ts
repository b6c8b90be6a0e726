import { join } from 'node:path'
import { Failure } from '../../core/problem.ts'
import { isCommit } from '../../git/revision.ts'
import { describe } from '../../kube/objects.ts'
import { isFolder } from '../../manifests/folders.ts'
import { CannotRender } from '../../manifests/render-job.ts'
import type { Feature, Preflight } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import { NEEDS_REPOSITORY } from '../overlay/first-install.ts'
import { isOwn } from '../source/choice.ts'
import { source, type SyncTarget } from '../source/feature.ts'
import { remoteOf } from '../source/remote.ts'
import type { Rendering } from './rendering.ts'
import { Repository } from './repository.ts'
import { renderTree, type ReadRevision } from './tree.ts'

export interface Renderer {
  /** Whether the target is the ref in `uses:`, whose files the runner has already downloaded. */
  readonly isBundled: boolean
  /** Fetches and renders the target when it is first called. Throws what the engine will certainly fail to render. */
  render(): Promise<Rendering>
}

/** Offers the other features what the engine will sync. A run in which none asks fetches nothing. */
export const rendering: Feature<Renderer> = {
  async decide(preflight) {
    const target = await preflight.decisionOf(source)
    const isBundled = isBundledTree(preflight, target)
    let rendered: Promise<Rendering> | undefined
    return { isBundled, render: () => (rendered ??= renderTarget(preflight, target, isBundled)) }
  },
}

function isBundledTree({ engine, settings: { git, runner } }: Run, { source, commit }: SyncTarget): boolean {
  const isOwnRef = git.revision ? git.revision === runner.ownSource?.ref : !git.repo
  // A runner that cannot read the repository leaves the cluster pinned to the commit that it has.
  const staysPinned = commit === undefined && isCommit(source.revision)
  return isOwnRef && !staysPinned && isOwn(source.repo, runner) && source.path.startsWith(`${engine.tree}/`)
}

async function renderTarget(run: Preflight, target: SyncTarget, isBundled: boolean): Promise<Rendering> {
  const { settings, engine, kube, policy, cluster } = run
  const { source, commit } = target
  if (isBundled && settings.git.overlaysPath && !isFolder(join(settings.runner.actionRoot, source.path))) {
    const cause = `without gitops-repo the cluster syncs the action's own repository, which has no ${source.path}`
    throw new Failure({ code: 'INPUT_INVALID', object: 'input overlays-path', cause, fix: NEEDS_REPOSITORY })
  }
  const known = isBundled || target.isUnreadable ? undefined : commit
  if (!isBundled && !known) {
    const reason = target.kind === 'range' ? 'the range fits several commits' : 'the runner cannot read the repository'
    return { children: [], unchecked: [{ object: describe(engine.root), reason }] }
  }

  const repository = new Repository({ ...remoteOf(settings, source), temp: settings.runner.temp }, run)
  const read: ReadRevision = async (revision, work) => {
    if (revision === source.revision)
      return known ? repository.at(known, work) : repository.inFolder(settings.runner.actionRoot, work)
    const other = await repository.commitOf(revision, engine.ranges)
    // In the plan of a pull request, such a child gets the planned commit only with the merge.
    if (!policy.writes && other !== commit && other === cluster.root?.appliedCommit)
      throw new CannotRender(`it follows ${revision}, and not the planned revision`)
    return repository.at(other, work)
  }
  try {
    return await renderTree(run, await engine.rootSync(kube, source), read)
  } finally {
    repository.close()
  }
}
