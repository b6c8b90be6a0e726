import type { ConfigMap } from '../../kube/kinds.ts'
import { metadataRef } from '../metadata/metadata.ts'
import type { Run } from '../../run/run.ts'
import { formatChoice, parseChoice, sameChoices, type Choice } from './choice.ts'

const ANNOTATION = 'aro-gitops-bootstrap/operator-choices'

export function recordedChoices(metadata: ConfigMap | undefined): Choice[] {
  const lines = metadata?.metadata.annotations?.[ANNOTATION]?.split('\n') ?? []
  return lines.flatMap((line) => parseChoice(line) ?? [])
}

/** Copies the choices to the metadata, where they outlast a deleted root. `live` is the metadata as the run found it. */
export async function recordChoices(run: Run, live: ConfigMap | undefined, choices: readonly Choice[]): Promise<void> {
  const { engine, policy, writer } = run
  // While the root exists it is the record that counts, so an audit has nothing to learn from the copy.
  if (policy.audits || sameChoices(recordedChoices(live), choices) || (live && engine.isTracked(live))) return
  const annotations = { [ANNOTATION]: choices.map(formatChoice).join('\n') || null }
  await writer.edit<ConfigMap>(metadataRef(engine.namespace), (now) =>
    sameChoices(recordedChoices(now), choices) ? undefined : { metadata: { annotations } },
  )
}
