import { join, posix } from 'node:path'
import { withoutNulls } from '../../core/json.ts'
import type { GitSource } from '../../core/result.ts'
import type { RunContext } from '../../core/run-context.ts'
import { keyOf, type Manifest } from '../../kube/objects.ts'
import { listOverlays } from '../../manifests/folders.ts'
import { readPlainTree } from '../../manifests/plain-tree.ts'
import { renderOverlay } from '../../manifests/render.ts'
import type { ClusterState, DesiredState, Overlay } from '../../run/state.ts'
import { subscribesTo } from '../operators/olm/subscription.ts'
import { chooseOverlay, chooseSource, isOwn } from '../source/choice.ts'
import { conflictsInOlm } from './first-install.ts'

type Context = Omit<DesiredState, 'overlay'> & RunContext

/** Chooses the overlay, and reads what is known of it offline: the user's folder, the bundled tree, or nothing. */
export function loadOverlay(context: Context): Promise<Overlay> {
  return readOverlay(chooseOverlay(context.settings, listOverlays(folderOfOverlays(context))), context)
}

/**
 * The overlay is chosen before the cluster is read. This returns the one that the cluster keeps or, for a new cluster,
 * the one that the visibility in Azure picks.
 */
export async function overlayOnCluster(
  context: Context & DesiredState,
  { apiVisibility }: ClusterState,
  previous?: GitSource,
): Promise<Overlay> {
  const { settings, overlay } = context
  const known = listOverlays(folderOfOverlays(context))
  const fallback = known.find((name) => name === apiVisibility)
  const name = previous
    ? posix.basename(chooseSource(settings, overlay, previous).source.path)
    : chooseOverlay(settings, known, fallback)
  return name !== overlay.name && known.includes(name) ? readOverlay(name, context) : overlay
}

function folderOfOverlays({ settings: { git, runner }, engine }: Context): string {
  return git.overlaysPath ?? join(runner.actionRoot, engine.tree, 'overlays')
}

async function readOverlay(name: string, context: Context): Promise<Overlay> {
  const { git, runner } = context.settings
  const place = { name, sourceRoot: posix.join(context.engine.tree, 'overlays') }
  const folder = join(folderOfOverlays(context), name)
  if (git.overlaysPath) return overlayOf(place, await renderOverlay(folder, context), context)
  return overlayOf(place, git.repo && !isOwn(git.repo, runner) ? [] : readPlainTree(folder), context)
}

/** Sorts the objects by who applies them, and adds the engine's operator if they lack it. */
export function overlayOf(
  { name, sourceRoot }: Pick<Overlay, 'name' | 'sourceRoot'>,
  given: readonly Manifest[],
  { settings, engine }: Omit<DesiredState, 'overlay'>,
): Overlay {
  // kubectl leaves out an empty key, where a server-side apply would store an empty value.
  const all = withoutNulls(given)
  const keys = new Set(all.map((object) => keyOf(object)))
  const bootstrap = readPlainTree(join(settings.runner.actionRoot, engine.tree, 'bootstrap'))
  const lacking = bootstrap.filter((object) => !keys.has(keyOf(object)) && !conflictsInOlm(object, all))
  const hasEngine = all.some((object) => subscribesTo(object, engine.operatorPackage))
  return {
    name,
    sourceRoot,
    objects: all.filter((object) => !engine.reserves(object)),
    reserved: [...all, ...lacking].filter((object) => engine.reserves(object)),
    fallback: hasEngine ? [] : lacking.filter((object) => !engine.reserves(object)),
  }
}
