import { isWiringHook } from '../../features/external-secrets/hook.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind } from '../../kube/objects.ts'
import type { Engine } from '../engine.ts'
import { fluxRoot } from './feature.ts'
import { fluxForecast } from './forecast.ts'
import { ROOT_KUSTOMIZATION } from './kustomization.ts'
import { FLUX_NAMESPACE } from './objects.ts'
import { FLUX_RANGES } from './ranges.ts'
import { needingSync, rootSync } from './rendering.ts'
import { holdsCredential, readRoot } from './root.ts'
import { isEncrypted } from './sops.ts'
import { hasFluxLabels, isTrackedByRoot, readTracking } from './tracking.ts'

export const fluxEngine: Engine = {
  title: 'Flux',
  namespace: FLUX_NAMESPACE,
  operatorPackage: 'flux-operator',
  tree: 'gitops/flux',
  patchesAnyFolder: true,
  root: ROOT_KUSTOMIZATION,
  ranges: FLUX_RANGES,
  followsRedirects: true,
  features: [fluxRoot, ...fluxForecast],
  isTracked: hasFluxLabels,
  isTrackedByRoot,
  reserves: (object) => isKind(object, KINDS.fluxInstance) || isEncrypted(object) || isWiringHook(object),
  needingSync,
  rootSync,
  holdsCredential,
  readRoot,
  readTracking,
}
