import { failOn, type Problem } from '../../core/problem.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, refOf, type KubeObject, type Manifest } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'

/** Reads the namespaces of the objects, the root and the engine, for a credential that may not list them. */
export async function getNamespaces(preflight: Preflight, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const { kube, engine, cluster, changes } = preflight
  const refs = [engine.root, ...objects.map(refOf), ...(cluster.root?.inventory ?? [])]
  const names = new Set(refs.map((ref) => (isKind(ref, KINDS.namespace) ? ref.name : ref.namespace)))
  const get = (name: string): Promise<KubeObject | undefined> =>
    kube.get({ ...KINDS.namespace, name }).catch((error: unknown) => {
      unlessForbidden(error)
      // A namespace that cannot be read must not be reported as missing.
      const assumed = { ...KINDS.namespace, metadata: { name } }
      changes.leaveUnread(describe(assumed))
      return assumed
    })
  const namespaces = await Promise.all([...names].flatMap((name) => (name ? [get(name)] : [])))
  return namespaces.filter((namespace) => namespace !== undefined)
}

/** Most objects may wait for a namespace that an operator brings. A Subscription would wait for itself. */
export async function checkNamespaces(
  { kube, engine }: Run,
  objects: readonly Manifest[],
  namespaces: readonly KubeObject[],
): Promise<void> {
  const lacksNamespace = async (object: Manifest): Promise<boolean> => {
    const { namespace: name } = object.metadata
    if (!name) return (await kube.resourceOf(object))?.namespaced === true
    if (!isKind(object, KINDS.subscription) || name === engine.namespace) return false
    return ![...objects, ...namespaces].some((other) => isKind(other, KINDS.namespace) && other.metadata.name === name)
  }
  failOn(
    await Promise.all(
      objects.map(async (object) => ((await lacksNamespace(object)) ? namespaceMissing(object) : undefined)),
    ),
  )
}

export function namespaceMissing(object: KubeObject): Problem {
  const { namespace } = object.metadata
  return {
    code: 'OVERLAY_INVALID',
    object: describe(object),
    cause: namespace ? `its namespace ${namespace} does not exist` : 'it has no namespace',
    fix: namespace ? 'Add that Namespace to the overlay.' : 'Set metadata.namespace in the overlay.',
  }
}
