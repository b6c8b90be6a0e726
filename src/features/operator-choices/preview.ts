import { failOn } from '../../core/problem.ts'
import type { DesiredState } from '../../run/state.ts'
import { chooseSource, isOwn } from '../source/choice.ts'
import { bundledOperators } from './bundled.ts'
import { withInputs } from './choice.ts'
import { OperatorChoices, rootPatches } from './choices.ts'
import { engineSkipped, packageLacking } from './problems.ts'

/** The choices of a first run, as far as the inputs and the overlay on the runner tell them. */
export function previewChoices(desired: DesiredState): OperatorChoices {
  const { settings, engine, overlay } = desired
  const asked = withInputs([], settings.operators)
  const objects = [...overlay.objects, ...overlay.reserved]
  const isBundled = isOwn(chooseSource(settings, overlay).source.repo, settings.runner) && !settings.git.revision
  failOn(
    asked.map((choice) => engineSkipped(choice, engine) ?? (isBundled ? packageLacking(choice, objects) : undefined)),
  )
  const bundled = bundledOperators(desired)
  return new OperatorChoices(rootPatches(asked, { objects, bundled }, []), bundled)
}
