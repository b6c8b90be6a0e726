import { failOn, type Problem } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, type KubeObject, type Manifest } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'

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
