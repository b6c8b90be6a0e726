import { listOf, type Problem } from '../../core/problem.ts'
import type { OperatorSettings } from '../../core/settings.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, type KubeObject } from '../../kube/objects.ts'
import type { EngineTraits } from '../../run/state.ts'
import { subscriptionsTo, type Subscription } from '../operators/olm/subscription.ts'
import { formatChoice, isGiven, type Choice } from './choice.ts'

export function engineSkipped({ kind, package: name }: Choice, engine: EngineTraits): Problem | undefined {
  if (kind !== 'skip-operators' || name !== engine.operatorPackage) return undefined
  return refusal(kind, `it names ${name}, without which ${engine.title} cannot run`, 'Remove that package.')
}

export function packageLacking({ kind, package: name }: Choice, objects: readonly KubeObject[]): Problem | undefined {
  if (subscriptionsTo(name, objects).length > 0) return undefined
  const subscriptions = objects.filter((object): object is Subscription => isKind(object, KINDS.subscription))
  const packages = [...new Set(subscriptions.map(({ spec }) => spec.name))].sort()
  const known = packages.length > 0 ? `Name one of its packages: ${listOf(packages)}.` : 'It has none, so give none.'
  const fix = `${known} An operator that a child of the root syncs can be changed only in git.`
  return refusal(kind, `the overlay has no Subscription to ${name}`, fix)
}

/** The choice may be one that an earlier run left, so the fix is `none`, and not to drop the input. */
export function notKustomize(input: string, path: string): Problem {
  const cause = `the cluster's choice becomes a Kustomize patch, and ${path} has no kustomization.yaml`
  return refusal(input, cause, `Make the change in git and give ${input}: none, or add a kustomization.yaml there.`)
}

export function rootLocked(choice: Choice, engine: EngineTraits, lock: string): Problem {
  return {
    code: 'ENGINE_CONFLICT',
    object: describe(engine.root),
    cause: `${lock}, so we cannot change its patches`,
    fix: `Make the change in git, and leave out ${inputOf(choice)}.`,
  }
}

/** What a finished sync shows to be wrong with a choice. `synced` are the Subscriptions of the root. */
export function choiceUnmet(
  choice: Choice,
  synced: readonly Subscription[],
  settings: OperatorSettings,
): Problem | undefined {
  const isExpected = choice.kind === 'operator-channels' && isGiven(choice, settings)
  return patchMissed(choice, synced) ?? (isExpected ? packageLacking(choice, synced) : undefined)
}

/** Kustomize passes over a patch that matches nothing. */
export function patchMissed(choice: Choice, synced: readonly Subscription[]): Problem | undefined {
  const { kind, package: name, channel } = choice
  if (kind === 'not-hosted') return undefined
  const wrong = subscriptionsTo(name, synced).find(({ spec }) => kind === 'skip-operators' || spec.channel !== channel)
  if (!wrong) return undefined
  const state = kind === 'skip-operators' ? 'still syncs it' : `has it on channel ${wrong.spec.channel}`
  return {
    code: 'SYNC_FAILED',
    object: describe(wrong),
    cause: `the root ${state}, despite the patch for ${formatChoice(choice)}`,
    fix: `Run again, which aims the patch at this name. If the overlay renames it, as namePrefix does, make the change in git and give ${inputOf(choice)}: none.`,
  }
}

/** The input whose `none` ends the choice. */
function inputOf({ kind }: Choice): string {
  return kind === 'skip-operators' ? kind : 'operator-channels'
}

function refusal(input: string, cause: string, fix: string): Problem {
  return { code: 'INPUT_INVALID', object: `input ${input}`, cause, fix }
}
