import { isMapping } from '../../core/json.ts'
import { listOf, together } from '../../core/problem.ts'
import type { ApplyPlan } from '../../features/overlay/apply-plan.ts'
import { FIELD_MANAGER } from '../../kube/client.ts'
import { appliedFields } from '../../kube/comparison.ts'
import type { Deployment } from '../../kube/kinds.ts'
import { describe, keyOf, refOf, type KubeObject, type Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { argumentsOf, KUSTOMIZE_CONTROLLER } from './controllers.ts'
import { INSTANCE } from './instance.ts'

const TAKEOVER = `--override-manager=${FIELD_MANAGER}`
/** With this annotation, git asks Flux to leave the fields of others alone. */
const SSA_POLICY = 'kustomize.toolkit.fluxcd.io/ssa'

/** Warns of fields that stay on the root's objects only because Flux has not been told to take them over from us. */
export async function warnAboutKeptFields(
  { kube, changes, log }: Run,
  controller: Deployment | undefined,
  { tiers }: ApplyPlan,
  inventory: readonly Ref[],
): Promise<void> {
  if (!controller || argumentsOf(controller).join('=').includes(TAKEOVER)) return
  const listed = new Set(inventory.map(keyOf))
  const items = tiers.flat().filter(({ manifest }) => listed.has(keyOf(refOf(manifest))))
  // What preflight has read still holds, unless this run has had Flux sync.
  const objects = await together(
    items.map(async ({ manifest, live }) => (changes.firstChange.aborted ? kube.get(refOf(manifest)) : live)),
  )
  const kept = objects.flatMap((live) => (live ? keptFields(live).map((field) => `${field} of ${describe(live)}`) : []))
  if (kept.length === 0) return
  log.warning(
    `Git does not set these fields, but they stay because we applied them first: ${listOf(kept)}. To have Flux remove them, patch ${describe(INSTANCE)} so that its ${KUSTOMIZE_CONTROLLER} gets the argument ${TAKEOVER}, as the bundled one does.`,
  )
}

/** The paths of the fields that we have applied and that Flux, which applies the object too, does not. */
export function keptFields(live: KubeObject): string[] {
  const { managedFields, annotations, labels } = live.metadata
  const fromGit = managedFields?.find((set) => set.manager === KUSTOMIZE_CONTROLLER && set.operation === 'Apply')
  if (!fromGit || /merge|ignore|ifnotpresent/i.test(annotations?.[SSA_POLICY] ?? labels?.[SSA_POLICY] ?? '')) return []
  return difference(appliedFields(live), fromGit.fieldsV1).map((path) => path.join('.'))
}

function difference(ours: unknown, theirs: unknown): string[][] {
  if (!isMapping(ours) || !isMapping(theirs)) return []
  return Object.entries(ours)
    .filter(([key]) => key !== '.')
    .flatMap(([key, inner]) => {
      const name = key.slice('f:'.length)
      if (!(key in theirs)) return [[name]]
      // A field without parts is owned as a whole.
      const isWhole = Object.keys(theirs[key] ?? {}).length === 0
      return isWhole ? [] : difference(inner, theirs[key]).map((path) => [name, ...path])
    })
}
