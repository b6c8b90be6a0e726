import { listOf } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, type Ref } from '../../kube/objects.ts'
import type { RootPatch } from '../../run/state.ts'
import { ocCommand, type Subscription } from '../operators/olm/subscription.ts'
import type { Choice } from './choice.ts'
import type { OperatorChoices } from './choices.ts'
import { patchesOf } from './patches.ts'

/** Says what remains of each skipped operator that is still installed. */
export function remainsNotices(choices: OperatorChoices, live: readonly Subscription[]): string[] {
  return live
    .filter((subscription) => choices.skips(subscription))
    .flatMap((subscription) => {
      const patches = patchesOf(skipOf(subscription), choices.patches)
      const { metadata, spec, status } = subscription
      const csv = status?.installedCSV && { ...KINDS.csv, metadata: { ...metadata, name: status.installedCSV } }
      const installed = csv ? [subscription, csv] : [subscription]
      const others = patches.flatMap(({ target }) =>
        !target || target.kind === subscription.kind ? [] : `${target.kind} ${target.name}`,
      )
      const remains = listOf([...installed.map(describe), 'its CRDs and their objects', ...new Set(others)])
      const uninstall = installed.map((object) => ocCommand('delete', object)).join(' && ')
      return `${spec.name} is skipped, which uninstalls nothing: OLM still upgrades it, and no run checks it. What remains: ${remains}. To uninstall the operator: ${uninstall}`
    })
}

/** Returns those of the root's `leftovers` that `remainsNotices` has not explained. */
export function otherLeftovers(choices: OperatorChoices, leftovers: readonly Ref[]): Ref[] {
  const explained = choices.all
    .filter(({ kind }) => kind === 'skip-operators')
    .map((choice) => patchesOf(choice, choices.patches))
    .map((patches) => leftovers.filter((ref) => patches.some((patch) => targets(patch, ref))))
    .filter((refs) => refs.some(({ kind }) => kind === KINDS.subscription.kind))
    .flat()
  return leftovers.filter((ref) => !explained.includes(ref))
}

function skipOf({ spec }: Subscription): Choice {
  return { kind: 'skip-operators', package: spec.name }
}

function targets({ target }: RootPatch, { kind, name, namespace }: Ref): boolean {
  return target?.kind === kind && target.name === name && (target.namespace ?? namespace) === namespace
}
