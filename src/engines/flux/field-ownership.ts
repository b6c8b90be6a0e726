import { listOf } from '../../core/problem.ts'
import type { ApplyPlan } from '../../features/overlay/apply-plan.ts'
import { FIELD_MANAGER } from '../../kube/client.ts'
import { appliedFields } from '../../kube/comparison.ts'
import type { Deployment } from '../../kube/kinds.ts'
import { describe, type KubeObject } from '../../kube/objects.ts'
import { applyPolicyOf } from './apply-policy.ts'
import { argumentsOf, KUSTOMIZE_CONTROLLER } from './controllers.ts'
import { INSTANCE } from './instance.ts'

const TAKEOVER = `--override-manager=${FIELD_MANAGER}`

/**
 * Names the objects of git on which a dropped field would stay, because Flux has not been told to take over from us.
 * Nothing on the cluster tells whether one has been dropped: Flux then sees no change, and stays among its owners.
 */
export function sharedFieldsNotice(controller: Deployment | undefined, { tiers }: ApplyPlan): string | undefined {
  if (!controller || argumentsOf(controller).join('=').includes(TAKEOVER)) return undefined
  const shared = tiers
    .flat()
    .flatMap(({ live, claim }) => (live && claim === 'owned by git' && isShared(live) ? [describe(live)] : []))
  if (shared.length === 0) return undefined
  return (
    `A field that git drops stays on these objects, because we applied them first: ${listOf(shared, 3)}. ` +
    `To have Flux remove it, patch ${describe(INSTANCE)} so that its ${KUSTOMIZE_CONTROLLER} gets the argument ${TAKEOVER}, as the bundled one does.`
  )
}

function isShared(live: KubeObject): boolean {
  // With these policies, git asks Flux to leave the fields of others alone.
  const isExempt = /merge|ignore|ifnotpresent/.test(applyPolicyOf(live, 'ssa') ?? '')
  return appliedFields(live) !== undefined && !isExempt
}
