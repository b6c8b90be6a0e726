import { listOf, type Problem } from '../../core/problem.ts'
import { merged } from '../../kube/comparison.ts'
import { describe, isKind, type KubeObject, type Manifest } from '../../kube/objects.ts'
import { INSTANCE, type Instance } from './instance.ts'

const REFLECTOR = 'image-reflector-controller'

/** The kinds that only an optional controller brings. An ImageUpdateAutomation reads ImagePolicies. */
const OPTIONAL = [
  { apiVersion: 'source.extensions.fluxcd.io/v1beta1', kind: 'ArtifactGenerator', needs: ['source-watcher'] },
  { apiVersion: 'image.toolkit.fluxcd.io/v1', kind: 'ImageRepository', needs: [REFLECTOR] },
  { apiVersion: 'image.toolkit.fluxcd.io/v1', kind: 'ImagePolicy', needs: [REFLECTOR] },
  {
    apiVersion: 'image.toolkit.fluxcd.io/v1',
    kind: 'ImageUpdateAutomation',
    needs: [REFLECTOR, 'image-automation-controller'],
  },
]

/** The optional controllers without which Flux cannot apply these objects. */
export function componentsFor(objects: readonly KubeObject[]): string[] {
  const used = OPTIONAL.filter((kind) => objects.some((object) => isKind(object, kind)))
  return [...new Set(used.flatMap(({ needs }) => needs))]
}

export function optionalComponentsOf(instance: Instance | undefined): string[] {
  return componentsOf(instance).filter((name) => OPTIONAL.some(({ needs }) => needs.includes(name)))
}

function componentsOf(instance: Instance | undefined): string[] {
  return instance?.spec?.components ?? []
}

/** Adds components, and never takes one away: the operator would delete its CRDs, and with them their objects. */
export function withComponents(instance: Manifest, more: readonly string[]): Manifest {
  const components = [...new Set([...componentsOf(instance), ...more])]
  return components.length > componentsOf(instance).length ? merged(instance, { spec: { components } }) : instance
}

/** For an instance that is not ours to change. `where` completes "Add them to spec.components". */
export function componentsLacking(instance: Instance, needed: readonly string[], where: string): Problem | undefined {
  const lacking = listOf(needed.filter((name) => !componentsOf(instance).includes(name)))
  if (!lacking) return undefined
  return {
    code: 'KIND_UNKNOWN',
    object: describe(INSTANCE),
    cause: `the repository has objects whose kinds come with ${lacking}, which it does not install`,
    fix: `Add ${lacking} to its spec.components ${where}.`,
  }
}
