import { together } from '../../core/problem.ts'
import { previewChoices } from '../../features/operator-choices/preview.ts'
import { awaitOverlayKinds } from '../../features/overlay/apply.ts'
import { overlay } from '../../features/overlay/feature.ts'
import { chooseSource } from '../../features/source/choice.ts'
import { source } from '../../features/source/feature.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, type Manifest, type Query, type Ref } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature } from '../../run/feature.ts'
import type { Root } from '../../run/state.ts'
import { awaitSync, decideHandOver } from '../hand-over.ts'
import { installFlux, refuseForeignFlux } from './install.ts'
import { INSTANCE } from './instance.ts'
import { ROOT_KUSTOMIZATION } from './kustomization.ts'
import { decideNeeds, type Needs } from './needs.ts'
import { isWorkload } from './object-health.ts'
import { FLUX_NAMESPACE, isFluxKind } from './objects.ts'
import { changePatches } from './root-patches.ts'
import { applyRoot, checkTarget, previewRoot, refuseHalfRoot } from './root.ts'
import { ROOT_SOURCE } from './source.ts'
import { awaitTree, type TreeWait } from './sync.ts'

const MOST_DIAGNOSED = 30

interface FluxHandOver extends TreeWait, Needs {
  readonly instance: Manifest
  /** The root as the run found it. */
  readonly root: Root | undefined
}

/** Has the operator install Flux, writes the root objects, and awaits their sync. */
export const fluxRoot: Feature<FluxHandOver> = {
  rights: () => [
    ...rightsTo(['list'], [KINDS.fluxInstance]),
    ...rightsTo(WRITE, [KINDS.fluxInstance, KINDS.gitRepository, KINDS.kustomization, KINDS.secret], FLUX_NAMESPACE),
  ],
  preview(desired) {
    const { settings, overlay } = desired
    return { objects: previewRoot(settings, chooseSource(settings, overlay).source, previewChoices(desired).patches) }
  },
  diagnostics(handOver) {
    // Nothing says that the status of any other kind is free of secrets.
    const unready = handOver?.unready.filter((ref) => isFluxKind(ref) || isWorkload(ref)) ?? []
    const quotesValues = (ref: Ref): boolean => isKind(ref, KINDS.helmRelease) || isKind(ref, KINDS.resourceSet)
    const shown = unready.filter((ref) => !quotesValues(ref)).slice(0, MOST_DIAGNOSED)
    return { queries: [KINDS.fluxInstance, ...[ROOT_SOURCE, ROOT_KUSTOMIZATION, ...shown].map(queryFor)] }
  },
  awaitHealthy: (run, handOver) =>
    awaitSync(run, handOver, (_run, _target, listener) => awaitTree(run, handOver, listener)),

  async decide(preflight) {
    const found = together([preflight.decisionOf(overlay), refuseForeignFlux(preflight)])
    const [handOver, needs] = await together([
      decideHandOver(preflight),
      found.then(([plan, instances]) => decideNeeds(preflight, plan, instances)),
      preflight.decisionOf(source).then((target) => checkTarget(preflight, target)),
      refuseHalfRoot(preflight),
    ])
    const instance = handOver.operators.overlay.reserved.find((object) => keyOf(object) === keyOf(INSTANCE))
    if (!instance) throw new Error('no FluxInstance in the bundled tree')
    return { ...handOver, ...needs, instance, root: preflight.cluster.root, unready: [] }
  },

  async apply(run, { target, instance, components, needsAlias, root, choices }) {
    run.report({ ssoStatus: 'off' })
    await awaitOverlayKinds(run)
    await installFlux(run, instance, components)
    await changePatches(run, { root, target, patches: choices.patches }, (patches) =>
      applyRoot(run, target, { patches, needsAlias }),
    )
  },
}

function queryFor({ name, ...rest }: Ref): Query {
  return { ...rest, fieldSelector: `metadata.name=${name}` }
}
