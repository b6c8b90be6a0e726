import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, type Ref } from '../../kube/objects.ts'
import type { HelmRelease } from './helm-release.ts'
import type { Applier, Kustomization } from './kustomization.ts'
import { isReady, notReady, type FluxObject } from './objects.ts'
import type { ReadinessMemory } from './readiness-memory.ts'
import { isStatic, type Source } from './source.ts'

/** The source that a Kustomization or a HelmChart is built from, or the one that holds a HelmRelease's chart. */
export function sourceOf(live: FluxObject): Ref | undefined {
  const { spec, status } = live as HelmRelease & Kustomization
  const [chartNamespace, chartName] = status?.helmChart?.split('/') ?? []
  const ownChart = chartName ? { kind: KINDS.helmChart.kind, namespace: chartNamespace, name: chartName } : undefined
  const reference = spec?.sourceRef ?? spec?.chartRef ?? ownChart
  if (!reference?.kind) return undefined
  const { kind, name, namespace = live.metadata.namespace } = reference
  return { apiVersion: KINDS.gitRepository.apiVersion, kind, name, namespace }
}

/** The dependencies of an object that Flux holds back because of one of them. */
export function awaitedDependencies(live: Applier): Ref[] {
  const { apiVersion, kind, metadata, spec } = live
  // A ResourceSet may depend on any kind, by any expression, so only its message tells what it waits for.
  if (notReady(live)?.reason !== 'DependencyNotReady' || isKind(live, KINDS.resourceSet)) return []
  return (spec?.dependsOn ?? []).map(({ name, namespace = metadata.namespace }) => ({
    apiVersion,
    kind,
    name,
    namespace,
  }))
}

/** Flux's rule: a dependency is Ready, and a Kustomization with the same source has applied that source's revision. */
export function isMet(
  live: Applier,
  dependency: Kustomization | undefined,
  source: Source | undefined,
  readiness: ReadinessMemory,
): boolean {
  if (!dependency) return false
  if (!(isKind(dependency, KINDS.kustomization) ? readiness.countsAsReady(dependency) : isReady(dependency)))
    return false
  const [ours, theirs] = [live, dependency].map(sourceOf).map((ref) => ref && keyOf(ref))
  if (!isKind(live, KINDS.kustomization) || ours !== theirs) return true
  return dependency.status?.lastAppliedRevision === source?.status?.artifact?.revision
}

/** Whether a HelmChart has yet to look at what its source now holds. */
export function lagsBehind(chart: Source, source: Source | undefined): boolean {
  if (!source || isStatic(source)) return false
  return chart.status?.observedSourceArtifactRevision !== source.status?.artifact?.revision
}
