import type { Problem } from '../core/problem.ts'
import { failed, ready, suspect, waiting, type Verdict } from '../core/verdict.ts'
import type { Clock } from '../kube/client.ts'
import { conditionOf, describe, type Condition, type KubeObject, type Ref } from '../kube/objects.ts'

// A control plane is Degraded for much of an ordinary start.
const DEGRADED_GRACE_MS = 15 * 60_000
// The NodePool may be applied a moment after its cluster.
const NO_WORKERS_GRACE_MS = 30_000
const SHORT_PAUSE_MS = 10 * 60_000
// A Secret that a spec names may be applied a moment after it, too.
const INVALID_GRACE_MS = 30_000

/** HyperShift builds nothing while one of these conditions is False. */
const VALIDATIONS = new Map([
  ['ValidConfiguration', 'its configuration is invalid'],
  ['SupportedHostedCluster', 'the HyperShift operator does not support it'],
  ['ValidReleaseImage', 'its release image is invalid'],
  ['ValidPlatformImage', 'no machine image fits it'],
  ['ValidTuningConfig', 'its tuning configuration is invalid'],
])

export interface HostedCluster extends KubeObject {
  spec?: { pausedUntil?: string }
  status?: { conditions?: Condition[]; kubeconfig?: { name: string }; customKubeconfig?: { name: string } }
}

export interface NodePool extends KubeObject {
  spec?: { clusterName?: string; replicas?: number; autoScaling?: object; pausedUntil?: string }
  /** `replicas` counts the nodes that are available. */
  status?: { replicas?: number; conditions?: Condition[] }
}

/** A HostedCluster is ready once its control plane is Available and a NodePool has a ready node. */
export function hostedClusterVerdict(
  ref: Ref,
  cluster: HostedCluster,
  poolsInNamespace: readonly NodePool[],
  clock: Clock,
): Verdict {
  const problem = (cause: string, fix: string): Problem => notReady(describe(ref), cause, fix)
  if (cluster.metadata.deletionTimestamp) return failed(problem('it is being deleted', 'Create it again first.'))

  const available = conditionOf(cluster.status?.conditions, 'Available')
  const isUp = available?.status === 'True' && cluster.status?.kubeconfig !== undefined
  const pools = poolsInNamespace.filter(({ spec }) => spec?.clusterName === ref.name)
  const poolsWithWorkers = pools.filter(({ spec }) => Boolean(spec?.replicas) || spec?.autoScaling)
  if (isUp && poolsWithWorkers.some(({ status }) => status?.replicas)) return ready

  const barrier = isUp ? undefined : barrierVerdict(cluster, clock)
  if (barrier) return barrier
  if (poolsWithWorkers.length === 0) return suspect(noWorkers(ref, pools[0]), NO_WORKERS_GRACE_MS)
  if (isUp) return workersVerdict(poolsWithWorkers, clock)

  const degraded = degradation(cluster)
  if (degraded)
    return suspect(problem(degraded, `Look at its conditions: oc describe ${ocArguments(cluster)}`), DEGRADED_GRACE_MS)
  return waiting(available?.status === 'True' ? 'it has no kubeconfig yet' : `it is not Available${detail(available)}`)
}

/** Returns the warnings for a cluster that is ready, but paused, invalid or Degraded. */
export function hostedClusterWarnings(cluster: HostedCluster, clock: Clock): string[] {
  const pause = pausedFor(cluster, clock) > 0 ? 'it is paused, so HyperShift does not repair or change it' : undefined
  const invalid = failedValidation(cluster)?.cause.concat(', so HyperShift does not repair or change it')
  return [pause, invalid, degradation(cluster)].flatMap((warning) =>
    warning ? `${describe(cluster)}: ${warning}` : [],
  )
}

function workersVerdict(pools: readonly NodePool[], clock: Clock): Verdict {
  const barriers = pools.map((pool) => barrierVerdict(pool, clock))
  if (barriers[0] && barriers.every(Boolean)) return barriers[0]
  const states = pools.map((pool) => {
    const conditions = ['AllMachinesReady', 'AllNodesHealthy', 'Ready'].map((type) =>
      conditionOf(pool.status?.conditions, type),
    )
    return `${describe(pool)} has no ready node${detail(conditions.find((condition) => condition?.status === 'False'))}`
  })
  return waiting(states.join('; '))
}

/** What keeps HyperShift from building the object, if anything does. */
function barrierVerdict(object: HostedCluster | NodePool, clock: Clock): Verdict | undefined {
  const invalid = failedValidation(object)
  if (!invalid) return pauseVerdict(object, clock)
  const fix = `Correct what the message names, then run again. For details: oc describe ${ocArguments(object)}`
  const problem = notReady(describe(object), invalid.cause, fix)
  return clock.ageOf(invalid.since) >= INVALID_GRACE_MS ? failed(problem) : suspect(problem, INVALID_GRACE_MS)
}

/** A condition about an earlier spec does not count, since the user may just have corrected that. */
function failedValidation({
  metadata,
  status,
}: HostedCluster | NodePool): { cause: string; since?: string } | undefined {
  const condition = status?.conditions?.find(
    ({ type = '', status, observedGeneration = Infinity }) =>
      VALIDATIONS.has(type) && status === 'False' && observedGeneration >= (metadata.generation ?? 0),
  )
  if (!condition?.type) return undefined
  return { cause: `${VALIDATIONS.get(condition.type)}${detail(condition)}`, since: condition.lastTransitionTime }
}

function pauseVerdict(object: HostedCluster | NodePool, clock: Clock): Verdict | undefined {
  const remainingMs = pausedFor(object, clock)
  if (remainingMs <= 0) return undefined
  const cause = `it is paused (pausedUntil: ${object.spec?.pausedUntil ?? ''})`
  if (remainingMs < SHORT_PAUSE_MS) return waiting(`${describe(object)}: ${cause}`)
  const fix = `Resume it: oc patch ${ocArguments(object)} --type merge -p '{"spec":{"pausedUntil":null}}'`
  return failed(notReady(describe(object), `${cause}, so it cannot become ready`, fix))
}

function pausedFor({ spec }: HostedCluster | NodePool, clock: Clock): number {
  const until = spec?.pausedUntil ?? ''
  return until.toLowerCase() === 'true' ? Infinity : -clock.ageOf(until) || 0
}

function degradation({ status }: HostedCluster): string | undefined {
  const degraded = conditionOf(status?.conditions, 'Degraded')
  return degraded?.status === 'True' ? `it is Degraded${detail(degraded)}` : undefined
}

function noWorkers(ref: Ref, pool: NodePool | undefined): Problem {
  return {
    code: 'NO_WORKERS',
    object: describe(ref),
    cause: `${pool ? 'its NodePools are scaled to zero' : 'it has no NodePool'}, and operators need worker nodes`,
    fix: pool
      ? `Add some: oc scale ${ocArguments(pool)} --replicas 2`
      : `Create a NodePool with spec.clusterName: ${ref.name}.`,
  }
}

function notReady(object: string, cause: string, fix: string): Problem {
  return { code: 'HOSTED_CLUSTER_NOT_READY', object, cause, fix }
}

function detail(condition: Condition | undefined): string {
  const text = [condition?.message, condition?.reason].find(Boolean)
  return text ? ` (${text})` : ''
}

function ocArguments({ kind, metadata: { namespace = '', name } }: KubeObject): string {
  return `${kind.toLowerCase()} ${name} -n ${namespace}`
}
