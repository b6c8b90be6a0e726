import { together } from '../../core/problem.ts'
import { awaitOverlayKinds } from '../../features/overlay/apply.ts'
import { chooseSource } from '../../features/source/choice.ts'
import { source } from '../../features/source/feature.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, refOf, type Manifest, type Query, type Ref } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature } from '../../run/feature.ts'
import { awaitSync, decideHandOver } from '../hand-over.ts'
import { installFlux, refuseForeignFlux } from './install.ts'
import { INSTANCE } from './instance.ts'
import { ROOT_KUSTOMIZATION } from './kustomization.ts'
import { isWorkload } from './object-health.ts'
import { FLUX_NAMESPACE, isFluxKind } from './objects.ts'
import { applyRoot, checkTarget, previewRoot, refuseHalfRoot } from './root.ts'
import { ROOT_SOURCE } from './source.ts'
import { awaitTree, type TreeWait } from './sync.ts'

const MOST_DIAGNOSED = 30

interface FluxHandOver extends TreeWait {
  readonly instance: Manifest
}

/** Has the operator install Flux, writes the root objects, and awaits their sync. */
export const fluxRoot: Feature<FluxHandOver> = {
  rights: () => [
    ...rightsTo(['list'], [KINDS.fluxInstance]),
    ...rightsTo(WRITE, [KINDS.fluxInstance, KINDS.gitRepository, KINDS.kustomization, KINDS.secret], FLUX_NAMESPACE),
  ],
  preview: ({ settings, overlay }) => ({ objects: previewRoot(settings, chooseSource(settings, overlay).source) }),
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
    const [handOver] = await together([
      decideHandOver(preflight),
      preflight.decisionOf(source).then((target) => checkTarget(preflight, target)),
      refuseForeignFlux(preflight),
      refuseHalfRoot(preflight),
    ])
    const instance = handOver.operators.overlay.reserved.find((object) => keyOf(refOf(object)) === keyOf(INSTANCE))
    if (!instance) throw new Error('no FluxInstance in the bundled tree')
    return { ...handOver, instance, unready: [] }
  },

  async apply(run, { target, instance }) {
    run.report({ ssoStatus: 'off' })
    await awaitOverlayKinds(run)
    await installFlux(run, instance)
    await applyRoot(run, target)
  },
}

function queryFor({ name, ...rest }: Ref): Query {
  return { ...rest, fieldSelector: `metadata.name=${name}` }
}
