import { join, posix } from 'node:path'
import type { RunContext } from '../../core/run-context.ts'
import type { Settings } from '../../core/settings.ts'
import { keyOf, refOf, type Manifest } from '../../kube/objects.ts'
import { listOverlays } from '../../manifests/overlays.ts'
import { readPlainTree } from '../../manifests/plain-tree.ts'
import { renderOverlay } from '../../manifests/render.ts'
import type { DesiredState, EngineTraits, Overlay } from '../../run/state.ts'
import { chooseOverlay, isOwn } from '../source/choice.ts'
import { subscribesTo } from './apply-plan.ts'
import { conflictsInOlm } from './first-install.ts'

/** Chooses the overlay, and reads what is known of it offline: the user's folder, the bundled tree, or nothing. */
export async function loadOverlay(settings: Settings, engine: EngineTraits, context: RunContext): Promise<Overlay> {
  const bundled = join(settings.runner.actionRoot, engine.tree, 'overlays')
  const { overlaysPath, repo } = settings.git
  const name = chooseOverlay(settings, listOverlays(overlaysPath ?? bundled))
  const place = { name, sourceRoot: posix.join(engine.tree, 'overlays') }
  if (!overlaysPath && repo && !isOwn(repo, settings.runner)) return overlayOf(place, [], { settings, engine })

  const all = overlaysPath ? await renderOverlay(join(overlaysPath, name), context) : readPlainTree(join(bundled, name))
  context.log.info(`Overlay ${name}: ${all.length} objects`)
  return overlayOf(place, all, { settings, engine })
}

/** Sorts the objects by who applies them, and adds the engine's operator if they lack it. */
export function overlayOf(
  { name, sourceRoot }: Pick<Overlay, 'name' | 'sourceRoot'>,
  all: readonly Manifest[],
  { settings, engine }: Omit<DesiredState, 'overlay'>,
): Overlay {
  const keys = new Set(all.map((object) => keyOf(refOf(object))))
  const bootstrap = readPlainTree(join(settings.runner.actionRoot, engine.tree, 'bootstrap'))
  const lacking = bootstrap.filter((object) => !keys.has(keyOf(refOf(object))) && !conflictsInOlm(object, all))
  const hasEngine = all.some((object) => subscribesTo(object, engine.operatorPackage))
  return {
    name,
    sourceRoot,
    objects: all.filter((object) => !engine.reserves(object)),
    reserved: [...all, ...lacking].filter((object) => engine.reserves(object)),
    fallback: hasEngine ? [] : lacking.filter((object) => !engine.reserves(object)),
  }
}
