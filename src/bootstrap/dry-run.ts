import { chooseSource } from '../features/source/choice.ts'
import { toYaml } from '../manifests/print.ts'
import { featuresFor } from './sequence.ts'
import type { Session } from './session.ts'

/** Prints what a first run would apply, without the values of Secrets and without any network. */
export function printManifests(session: Session): void {
  const { settings, overlay, engine, log, result, attachments } = session
  const previews = featuresFor(engine).map((feature) => feature.preview?.(session) ?? {})
  const notes = previews.flatMap(({ notes }) => (notes ? [`\n${notes.trimEnd().replace(/^/gm, '# ')}\n`] : []))
  result.source = chooseSource(settings, overlay).source
  const objects = previews.flatMap((preview) => preview.objects ?? [])
  attachments.manifests = (redact) => toYaml(objects, redact) + redact(notes.join(''))
  // The command line prints the attachment on its standard output.
  if (!settings.runner.isCommandLine) log.info(toYaml(objects) + notes.join(''))
}
