import type { Problem } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isTerminating, namespaceTerminating } from '../../kube/namespaces.ts'
import { describe, isKind, refOf, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { ApplyPlan } from '../overlay/apply-plan.ts'
import { isNamedAsIgnored } from './ignored.ts'
import type { Subscription } from './olm/subscription.ts'
import { inspectOperator } from './preflight.ts'
import type { Snapshot } from './snapshot.ts'

/** A problem that preflight has found, with what decides whether it stops the run. */
export interface Obstacle {
  readonly problem: Problem
  /** Only a commit can change what has the problem. */
  readonly isInGit: boolean
  /** The operator that has the problem, if its health is ignored. */
  readonly ignored?: Subscription
}

interface Facts {
  readonly plan: ApplyPlan
  /** What the run is about to apply. */
  readonly objects: readonly Manifest[]
  readonly snapshot: Snapshot
  readonly namespaces: readonly KubeObject[]
}

/** Returns all that stands in the way of the overlay and of the root's operators. */
export async function findObstacles(
  preflight: Preflight,
  facts: Facts,
): Promise<{ obstacles: Obstacle[]; notices: string[] }> {
  const { plan, objects, snapshot } = facts
  const terminating = new Set(facts.namespaces.filter(isTerminating).map(({ metadata }) => metadata.name))
  const isInGit = (subscription: Subscription): boolean => plan.inGit.has(describe(subscription))
  const findings = await Promise.all(
    plan.subscriptions
      // Whatever else is wrong in a namespace that is being deleted follows from that.
      .filter(({ metadata }) => !terminating.has(metadata.namespace ?? ''))
      .map(async (subscription) => {
        const subscriptions = plan.subscriptions.filter((other) => isInGit(other) === isInGit(subscription))
        const wanted = { objects, subscriptions }
        const { problems, harmful, notices } = await inspectOperator(preflight, snapshot, subscription, wanted)
        const isIgnored = isNamedAsIgnored(preflight, subscription)
        const obstacles = problems.map((problem) => ({
          problem,
          isInGit: isInGit(subscription),
          ignored: isIgnored && !harmful.includes(problem) ? subscription : undefined,
        }))
        return { obstacles, notices }
      }),
  )
  return {
    obstacles: [
      ...[...terminating].flatMap((name) => terminatingObstacle(preflight, facts, name) ?? []),
      ...findings.flatMap(({ obstacles }) => obstacles),
    ],
    notices: findings.flatMap(({ notices }) => notices),
  }
}

/** Returns undefined if neither the run nor the root needs the namespace. */
function terminatingObstacle(preflight: Preflight, { plan, objects }: Facts, name: string): Obstacle | undefined {
  const { engine, cluster } = preflight
  const needsIt = (ref: Ref): boolean => (isKind(ref, KINDS.namespace) ? ref.name : ref.namespace) === name
  const problem = namespaceTerminating(name)
  const operators = plan.subscriptions.filter((subscription) => needsIt(refOf(subscription)))
  const isEngines = name === engine.namespace || operators.includes(plan.engine)
  if (isEngines || objects.map(refOf).some(needsIt)) return { problem, isInGit: false }
  if (operators.length === 0 && !cluster.root?.inventory.some(needsIt)) return undefined
  const areIgnored = operators.every((subscription) => isNamedAsIgnored(preflight, subscription))
  return { problem, isInGit: true, ignored: areIgnored ? operators[0] : undefined }
}
