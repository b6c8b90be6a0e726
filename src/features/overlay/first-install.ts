// What the action applies ahead of the sync, given what the runner has and what git holds.
import { listOf, type Problem } from '../../core/problem.ts'
import { hasFields } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, keyOf, type Manifest } from '../../kube/objects.ts'
import type { EngineTraits } from '../../run/state.ts'
import { subscribesTo, type Subscription } from '../operators/olm/subscription.ts'

/** What operators and the engine's rights are made of. These start no workload, so no order in git holds them back. */
const GROUNDWORK = [
  ...[KINDS.namespace, KINDS.catalogSource, KINDS.operatorGroup, KINDS.subscription, KINDS.serviceAccount],
  ...[KINDS.secret, KINDS.configMap, KINDS.role, KINDS.roleBinding, KINDS.clusterRole, KINDS.clusterRoleBinding],
]

export const NEEDS_REPOSITORY =
  'Give the gitops-repo that holds your overlay. Or leave out overlays-path, and use operator-channels and skip-operators.'

/** Git's objects, but for those that must wait for the sync, and then those of `overlays-path` that git lacks. */
export function firstInstall(inGit: readonly Manifest[], extra: readonly Manifest[], engine: EngineTraits): Manifest[] {
  const given = new Map(extra.map((object) => [keyOf(object), object]))
  const waiting = new Set(engine.needingSync(inGit))
  const isAhead = (object: Manifest): boolean =>
    !waiting.has(object) ||
    engine.reserves(object) ||
    given.has(keyOf(object)) ||
    GROUNDWORK.some((kind) => isKind(object, kind))
  // An object that is encrypted in git may be in overlays-path in the clear.
  const fromGit = inGit
    .filter(isAhead)
    .map((object) => ('sops' in object ? (given.get(keyOf(object)) ?? object) : object))

  const keys = new Set(inGit.map(keyOf))
  return [...fromGit, ...extra.filter((object) => !keys.has(keyOf(object)) && !conflictsInOlm(object, inGit))]
}

/** OLM works with one Subscription for a package, and with one OperatorGroup in a namespace. */
export function conflictsInOlm(object: Manifest, others: readonly Manifest[]): boolean {
  if (isKind(object, KINDS.subscription)) {
    const { spec } = object as Partial<Subscription>
    return others.some((other) => subscribesTo(other, spec?.name ?? ''))
  }
  const isGroup = (one: Manifest): boolean => isKind(one, KINDS.operatorGroup)
  return (
    isGroup(object) && others.some((other) => isGroup(other) && other.metadata.namespace === object.metadata.namespace)
  )
}

/** Without `gitops-repo` the cluster syncs the action's own tree, which undoes whatever `overlays-path` has otherwise. */
export function undoneBySync(
  given: readonly Manifest[],
  inGit: readonly Manifest[],
  enginePackage: string,
): Problem | undefined {
  const byKey = new Map(given.map((object) => [keyOf(object), object]))
  // An overlay that has nothing of the bundled one only adds to it, and the engine's operator comes in any case.
  const isDerived = inGit.some((object) => byKey.has(keyOf(object)))
  const undone = inGit.filter((object) => {
    const theirs = byKey.get(keyOf(object))
    return theirs
      ? !hasFields(theirs, object)
      : isDerived && isKind(object, KINDS.subscription) && !subscribesTo(object, enginePackage)
  })
  if (undone.length === 0) return undefined
  return {
    code: 'INPUT_INVALID',
    object: 'input overlays-path',
    cause: `without gitops-repo the cluster syncs the action's own overlay, which undoes what yours changes or leaves out: ${listOf(undone.map(describe))}`,
    fix: NEEDS_REPOSITORY,
  }
}
