import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import { Failure, together, type Problem } from '../../core/problem.ts'
import { sameRepository, splitCredential } from '../../git/url.ts'
import { describe, keyOf, refOf, type Ref } from '../../kube/objects.ts'
import { filesBelow } from '../../manifests/folders.ts'
import { BeyondLimits } from '../../manifests/parse.ts'
import { CannotRender, InvalidSource, type Rendered, type RenderJob } from '../../manifests/render-job.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import { warnOf, type Run } from '../../run/run.ts'
import type { Sync, UnknownSync } from '../../run/sync.ts'
import { checkPath, suggestFolders } from './path.ts'
import type { RenderedSync, Rendering, Unchecked } from './rendering.ts'

const ROOT_SETTING = 'gitops-source-root and gitops-overlay, which are joined by a slash,'

/** Does `work` on the files of the root's repository at a revision. */
export type ReadRevision = <T>(revision: string, work: (job: RenderJob) => Promise<T>) => Promise<T>

interface Place {
  readonly ancestors: readonly Ref[]
  readonly isIgnored: boolean
}

/** Renders the root and, level by level, the children that stay in its repository. Throws what cannot be synced. */
export async function renderTree(run: Run, root: Sync, read: ReadRevision): Promise<Rendering> {
  const limit = pLimit(availableParallelism())
  const seen = new Set<string>()
  const rendered: RenderedSync[] = []
  const unchecked: Unchecked[] = []

  const attempt = async (
    sync: Sync,
    { ancestors, isIgnored }: Place,
  ): Promise<Rendered | Omit<Unchecked, 'object'>> => {
    if (!sameRepository(sync.source.repo, root.source.repo)) return { reason: 'it syncs another repository' }
    try {
      return await read(sync.source.revision, (job) => limit(() => renderOne(job, sync, sync === root)))
    } catch (error) {
      if (error instanceof CannotRender) return { reason: error.message, format: error.format }
      if (!(error instanceof InvalidSource)) throw error
      const problem = problemOf(sync, ancestors, error)
      if (!isIgnored) throw new Failure(problem)
      warnOf(run, [problem])
      return { reason: 'it does not render' }
    }
  }

  const visit = async (sync: Sync | UnknownSync, { ancestors, ...parent }: Place): Promise<void> => {
    const owner = refOf(sync.owner)
    if (seen.has(keyOf(owner))) return
    seen.add(keyOf(owner))
    if ('reason' in sync) {
      unchecked.push({ object: describe(owner), reason: sync.reason })
      return
    }
    const isIgnored = parent.isIgnored || (sync !== root && isHealthIgnored(run.settings, sync.owner.metadata))
    const result = await attempt(sync, { ancestors, isIgnored })
    if ('reason' in result) {
      unchecked.push({ object: describe(owner), ...result })
      return
    }
    const { source, namespace, prunes } = sync
    rendered.push({ ...result, owner, ancestors, source, namespace, prunes, isIgnored })
    const below = { ancestors: [...ancestors, owner], isIgnored }
    await together(sync.childrenIn(result.objects).map((child) => visit(child, below)))
  }

  await visit(root, { ancestors: [], isIgnored: false })
  const [first, ...children] = rendered.sort(
    (a, b) => a.ancestors.length - b.ancestors.length || describe(a.owner).localeCompare(describe(b.owner)),
  )
  return { root: first, children, unchecked: unchecked.sort((a, b) => a.object.localeCompare(b.object)) }
}

async function renderOne(job: RenderJob, sync: Sync, isRoot: boolean): Promise<Rendered> {
  const { files, submodules } = job.checkout
  const { path } = sync.source
  checkPath(job.checkout, path, isRoot ? ROOT_SETTING : 'its path')
  try {
    const rendered = await sync.render(job)
    // A kustomization names what it reads, and so fails without it. Any other folder would just seem to hold less.
    if (rendered.format !== 'kustomize' && filesBelow(submodules, path).length > 0)
      throw Object.assign(new CannotRender('its folder holds a submodule'), { format: rendered.format })
    if (!isRoot || rendered.objects.length > 0) return rendered
    throw new InvalidSource('the path renders no objects', suggestFolders(files, path, ROOT_SETTING))
  } catch (error) {
    if (error instanceof BeyondLimits) throw new CannotRender(error.message)
    const invalid = isParseError(error) ? new InvalidSource(error.message, 'Commit the correction.') : error
    if (!(invalid instanceof InvalidSource) || submodules.length === 0) throw invalid
    throw new CannotRender(`${invalid.message}, without the repository's submodules`)
  }
}

function isParseError(error: unknown): error is Failure {
  return error instanceof Failure && error.problems.every(({ code }) => code === 'OVERLAY_INVALID')
}

function problemOf({ owner, source }: Sync, ancestors: readonly Ref[], { message, fix }: InvalidSource): Problem {
  const where = `${source.path} of ${splitCredential(source.repo).repo} at ${source.revision}`
  const lineage = ancestors.length > 0 ? ` (below ${ancestors.map(({ name }) => name).join(' > ')})` : ''
  return {
    code: 'SYNC_PATH_INVALID',
    object: describe(owner),
    cause: `it cannot sync ${where}: ${message}${lineage}`,
    fix,
  }
}
