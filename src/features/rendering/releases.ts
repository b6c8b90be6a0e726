import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { Failure } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import { readPlainTree } from '../../manifests/plain-tree.ts'
import { CannotRender } from '../../manifests/render-job.ts'
import type { Run } from '../../run/run.ts'
import { remoteOf } from '../source/remote.ts'
import { Repository } from './repository.ts'

/** Whether a commit of the action's own repository renders what this release bundles. False if that cannot be told. */
export async function rendersAsBundled(run: Run, pinned: GitSource): Promise<boolean> {
  const { settings, deadline } = run
  const render = (top: string): unknown => readPlainTree(join(top, pinned.path), top)
  const repository = new Repository({ ...remoteOf(settings, pinned), temp: settings.runner.temp }, run)
  try {
    const older = await repository.at(pinned.revision, ({ checkout }) => Promise.try(render, checkout.folder))
    return isDeepStrictEqual(older, render(settings.runner.actionRoot))
  } catch (error) {
    if (error instanceof CannotRender || (error instanceof Failure && !deadline.signal.aborted)) return false
    throw error
  } finally {
    repository.close()
  }
}
