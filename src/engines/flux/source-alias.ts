// `flux bootstrap` calls its source `flux-system`, so most repositories refer to that name. Ours is `cluster-config`.
import { isMapping } from '../../core/json.ts'
import { isWrittenByUs, merged } from '../../kube/comparison.ts'
import { describe, keyOf, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { FLUX_NAMESPACE } from './objects.ts'
import { ROOT_SOURCE } from './source.ts'

export const SOURCE_ALIAS: Ref = { ...ROOT_SOURCE, name: 'flux-system' }

/** On the root Kustomization. It tells a later run to keep the alias up to date, so no other run has to look for one. */
const MARK = 'aro-gitops-bootstrap/source-alias'

/** Whether an object refers to the source `flux-system`, and none of them is that source. */
export function expectsAlias(objects: readonly Manifest[]): boolean {
  const isInGit = objects.some((object) => keyOf(object) === keyOf(SOURCE_ALIAS))
  return !isInGit && objects.some(refersToAlias)
}

export function hasAlias(root: KubeObject | undefined): boolean {
  return root?.metadata.annotations?.[MARK] !== undefined
}

export function withAliasMark(root: Manifest): Manifest {
  return merged(root, { metadata: { annotations: { [MARK]: SOURCE_ALIAS.name } } })
}

/** Writes a copy of the root's source under the other name, unless git or someone else has made such a source. */
export async function applyAlias({ kube, engine, writer, changes }: Run, source: Manifest): Promise<void> {
  const live = await kube.get(SOURCE_ALIAS)
  if (live && (engine.isTracked(live) || !isWrittenByUs(live))) {
    const note = engine.isTracked(live) ? 'owned by git' : 'someone else made it'
    changes.record({ object: describe(SOURCE_ALIAS), action: 'skipped', note })
    return
  }
  await writer.ensure(live, merged(source, { metadata: { name: SOURCE_ALIAS.name } }), { force: true })
}

/** Flux's kinds name a source at different depths, such as `spec.chart.spec.sourceRef` or in `spec.sources`. */
function refersToAlias({ apiVersion, metadata, spec }: Manifest): boolean {
  const isReference = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(isReference)
    if (!isMapping(value)) return false
    const { kind, name, namespace = metadata.namespace ?? FLUX_NAMESPACE } = value
    const isAlias = kind === SOURCE_ALIAS.kind && name === SOURCE_ALIAS.name && namespace === SOURCE_ALIAS.namespace
    return isAlias || Object.values(value).some(isReference)
  }
  return apiVersion.includes('.fluxcd.io/') && isReference(spec)
}
