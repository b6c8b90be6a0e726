// The root's patches are both how the engine learns of a choice and how a later run does: a comment in each names it.
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'yaml'
import { groupOf, type Ref } from '../../kube/objects.ts'
import type { RootPatch } from '../../run/state.ts'
import { formatChoice, parseChoice, type Choice } from './choice.ts'

const MARK = '# aro-gitops-bootstrap: '

/** `body` is a JSON patch or a strategic merge patch. */
export function patchFor(choice: Choice, target: Ref, body: object): RootPatch {
  const { kind, name, namespace } = target
  const group = groupOf(target)
  return {
    // Argo CD drops an empty field when it writes the Application, which a later run would take for a difference.
    target: { ...(group && { group }), kind, name, ...(namespace && { namespace }) },
    patch: `${MARK}${formatChoice(choice)}\n${stringify(body)}`,
  }
}

/** Returns undefined for a patch that someone else put on the root. */
export function choiceOf({ patch = '' }: RootPatch): Choice | undefined {
  const [firstLine = ''] = patch.split('\n', 1)
  return firstLine.startsWith(MARK) ? parseChoice(firstLine.slice(MARK.length)) : undefined
}

export function choicesIn(patches: readonly RootPatch[]): Choice[] {
  const choices = patches.flatMap((patch) => choiceOf(patch) ?? [])
  return [...new Map(choices.map((choice) => [formatChoice(choice), choice])).values()]
}

export function patchesOf(choice: Choice, patches: readonly RootPatch[]): RootPatch[] {
  return patches.filter((patch) => isDeepStrictEqual(choiceOf(patch), choice))
}

export function ownPatches(patches: readonly RootPatch[] = []): RootPatch[] {
  return patches.filter((patch) => choiceOf(patch) !== undefined)
}

export function foreignPatches(patches: readonly RootPatch[] = []): RootPatch[] {
  return patches.filter((patch) => choiceOf(patch) === undefined)
}

/** Whether ours among the `live` patches are exactly `wanted`. */
export function hasPatches(live: readonly RootPatch[] | undefined, wanted: readonly RootPatch[]): boolean {
  return isDeepStrictEqual(ownPatches(live), wanted)
}

/**
 * The list that the root is to have, or undefined for an empty one. The API server replaces the list as a whole, so it
 * must hold other people's patches too. Ours come last, where they win.
 */
export function withPatches(
  live: readonly RootPatch[] | undefined,
  wanted: readonly RootPatch[],
): readonly RootPatch[] | undefined {
  const patches = hasPatches(live, wanted) ? live : [...foreignPatches(live), ...wanted]
  return patches?.length ? patches : undefined
}
