import type { Problem } from '../../core/problem.ts'
import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { isWrittenByUs } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, type KubeObject, type Ref } from '../../kube/objects.ts'
import { currentCondition, FLUX_NAMESPACE, type FluxObject } from './objects.ts'
import { isTrackedByRoot } from './tracking.ts'

export const INSTANCE: Ref = { ...KINDS.fluxInstance, namespace: FLUX_NAMESPACE, name: 'flux' }

export interface Instance extends FluxObject {
  spec?: FluxObject['spec'] & { components?: string[]; sharding?: { shards?: string[] } }
}

/** The operator does not retry a spec that it cannot build, but a sync may be about to correct it. */
const STALLED_GRACE_MS = 15_000
const FAILING_GRACE_MS = 180_000

export function instanceVerdict(instance: FluxObject | undefined): Verdict {
  if (!instance) return waiting(`${describe(INSTANCE)} does not exist`)
  const { status, message } = currentCondition(instance, 'Ready') ?? {}
  if (status === 'True') return ready
  if (status !== 'False') return waiting('the operator is installing Flux')

  const problem: Problem = {
    code: 'OPERATOR_FAILED',
    object: describe(INSTANCE),
    cause: `the operator cannot install Flux: ${message}`,
    fix: 'Correct the FluxInstance as the message says. Its version must be one that the installed operator knows.',
  }
  return suspect(problem, currentCondition(instance, 'Stalled') ? STALLED_GRACE_MS : FAILING_GRACE_MS)
}

/** Our FluxInstance would take over a Flux that was installed in another way, or fight it. */
export function foreignFlux(instances: readonly KubeObject[], hasFluxKinds: boolean): Problem | undefined {
  if (instances.some(({ metadata }) => metadata.namespace === FLUX_NAMESPACE)) return undefined
  const [elsewhere] = instances
  if (!elsewhere && !hasFluxKinds) return undefined
  return {
    code: 'ENGINE_CONFLICT',
    object: elsewhere ? describe(elsewhere) : 'the cluster',
    cause: elsewhere
      ? `it runs Flux outside ${FLUX_NAMESPACE}`
      : 'it has a Flux that the Flux Operator does not manage',
    fix: `Move that Flux to the Flux Operator, with a FluxInstance in ${FLUX_NAMESPACE}, or uninstall it. Then run again.`,
  }
}

/** Flux would apply the bundled FluxInstance over one that a user made, and uninstall the components that it lacks. */
export function foreignInstance(instances: readonly KubeObject[]): Problem | undefined {
  const theirs = instances.find((instance) => !isWrittenByUs(instance) && !isTrackedByRoot(instance))
  if (!theirs) return undefined
  return {
    code: 'ENGINE_CONFLICT',
    object: describe(theirs),
    cause: 'someone else made it, and the bundled overlays would replace its version and components',
    fix: 'Give a gitops-repo whose overlay holds this FluxInstance, or none at all.',
  }
}
