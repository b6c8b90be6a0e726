import { KINDS } from '../../kube/kinds.ts'
import type { KubeObject, Manifest } from '../../kube/objects.ts'
import type { Root, RootPatch } from '../../run/state.ts'
import { subscribesTo } from '../operators/olm/subscription.ts'
import { isAtTarget } from '../source/choice.ts'
import type { SyncTarget } from '../source/feature.ts'
import type { Choice } from './choice.ts'
import { applyChoices, patchesFor, type BundledOperators, type RootContents } from './effects.ts'
import { choicesIn, hasPatches, patchesOf } from './patches.ts'

/** The choices that the cluster is to have, held as the patches that put them on its root. */
export class OperatorChoices {
  readonly #bundled: BundledOperators
  #patches: readonly RootPatch[]

  constructor(patches: readonly RootPatch[], bundled: BundledOperators) {
    this.#patches = patches
    this.#bundled = bundled
  }

  get patches(): readonly RootPatch[] {
    return this.#patches
  }

  get all(): Choice[] {
    return choicesIn(this.#patches)
  }

  /** Takes a choice that could not be made in preflight. */
  add(choice: Choice, subject: KubeObject): void {
    this.#patches = sorted([...this.#patches, ...patchesFor(choice, { objects: [subject], bundled: this.#bundled })])
  }

  /** Returns the root's objects as the engine will have them. */
  applyTo(objects: readonly Manifest[]): Manifest[] {
    return applyChoices(this.all, objects, this.#bundled)
  }

  /** Whether the object is the Subscription of a skipped operator. */
  skips(object: KubeObject): boolean {
    return this.all.some(({ kind, package: name }) => kind === 'skip-operators' && subscribesTo(object, name))
  }

  /** Whether the operators on the cluster are already those of the target, with these choices. */
  areSynced(root: Root | undefined, target: SyncTarget): boolean {
    return isAtTarget(root, target) && hasPatches(root?.patches, this.#patches)
  }
}

/** A choice whose package is not among `contents` keeps the patches that it has, and otherwise gets a guess. */
export function rootPatches(
  choices: readonly Choice[],
  contents: RootContents,
  kept: readonly RootPatch[],
): RootPatch[] {
  return sorted(
    choices.flatMap((choice) => {
      const known = [patchesFor(choice, contents), patchesOf(choice, kept)].find(({ length }) => length > 0)
      return known ?? patchesFor(choice, { ...contents, objects: guessObjects(choice.package, contents) })
    }),
  )
}

/** An overlay most likely has an operator from the bundled tree, or else names the Subscription after its package. */
function guessObjects(name: string, { bundled }: RootContents): readonly KubeObject[] {
  const { apiVersion, kind } = KINDS.subscription
  const namesake: Manifest = { apiVersion, kind, metadata: { name }, spec: { name } }
  const objects = bundled(name)
  return objects.length > 0 ? objects : [namesake]
}

/** The order depends on neither that of the inputs nor that of the objects, so the same choices give the same list. */
function sorted(patches: readonly RootPatch[]): RootPatch[] {
  const textOf = ({ patch, target }: RootPatch): string => `${patch} ${target?.name} ${target?.namespace}`
  return patches.toSorted((a, b) => textOf(a).localeCompare(textOf(b), 'en'))
}
