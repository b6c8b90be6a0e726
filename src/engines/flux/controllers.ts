import type { Problem } from '../../core/problem.ts'
import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { getEach } from '../../kube/by-name.ts'
import type { Clock } from '../../kube/client.ts'
import { KINDS, type Deployment, type Lease, type Pod } from '../../kube/kinds.ts'
import { missingLeader } from '../../kube/lease.ts'
import { describe, type Query, type Reader } from '../../kube/objects.ts'
import { isPodOf, podsOfWorkload, podTrouble } from '../../kube/pods.ts'
import { isRolledOut } from '../../kube/readiness.ts'
import { INSTANCE, instanceVerdict, type Instance } from './instance.ts'
import { FLUX_NAMESPACE, type FluxObject } from './objects.ts'

export const LEASES: Query = { ...KINDS.lease, namespace: FLUX_NAMESPACE }
export const KUSTOMIZE_CONTROLLER = 'kustomize-controller'
export const SYNC_CONTROLLERS = ['source-controller', KUSTOMIZE_CONTROLLER]
export const HELM_CONTROLLER = 'helm-controller'

const LEASE_SUFFIX = '-leader-election'
const NO_POD_GRACE_MS = 120_000
/** A controller tries for its Lease every 5 s. */
const DOWN_GRACE_MS = 10_000
/** A new pod waits 35 s before it takes the Lease of one that has crashed. */
const TAKEOVER_MS = 50_000

/** What one look has read about Flux itself. */
interface Installation {
  readonly instance: Instance | undefined
  readonly deployments: readonly Deployment[]
  readonly leases: readonly Lease[]
  readonly clock: Clock
}

/** Returns the Deployments that exist. They are read by name, since `verify` need not have the right to list them. */
export function readControllers(read: Reader, names: readonly string[]): Promise<Deployment[]> {
  return getEach<Deployment>(read, { ...KINDS.deployment, namespace: FLUX_NAMESPACE }, names)
}

/** Whether the named controllers have their pods. Without them, Flux's objects keep their last status for ever. */
export async function podsVerdict(
  read: Reader,
  deployments: readonly Deployment[],
  names: readonly string[],
): Promise<Verdict> {
  const running = deployments.filter((deployment) => isRolledOut(deployment) && deployment.status?.availableReplicas)
  const name = names.find((one) => !deploymentNamed(running, one))
  if (!name) return ready

  const deployment = deploymentNamed(deployments, name)
  if (deployment?.spec?.replicas === 0) {
    const fix = `When it may run again: oc scale deployment -n ${FLUX_NAMESPACE} ${name} --replicas=1`
    return suspect(down(deployment, 'it is scaled to zero', fix), DOWN_GRACE_MS)
  }
  const [instance, pods] = await Promise.all([
    read.get<FluxObject>(INSTANCE),
    deployment ? read.list<Pod>(podsOfWorkload(deployment)) : [],
  ])
  if (pods.length > 0) return podTrouble(pods) ?? waiting(`Flux's ${name} is starting`)
  const verdict = instanceVerdict(instance)
  if (!deployment && verdict.state !== 'ready') return verdict
  const fix = `Check that it is among the components, and why it has none: oc describe deployment -n ${FLUX_NAMESPACE} ${name}`
  const cause = `its ${name} has no pod`
  return suspect({ code: 'OPERATOR_FAILED', object: describe(INSTANCE), cause, fix }, NO_POD_GRACE_MS)
}

/** Whether the named controllers and their shards are at work. `deployments` has those of the controllers. */
export async function controllerVerdicts(
  read: Reader,
  names: readonly string[],
  { instance, deployments, leases, clock }: Installation,
): Promise<Verdict[]> {
  const shardNames = names.flatMap((name) => instance?.spec?.sharding?.shards?.map((shard) => `${name}-${shard}`) ?? [])
  const isSharded = leases.some(({ metadata }) => metadata.name.includes(`${LEASE_SUFFIX}-`))
  const [shards, pods] = await Promise.all([
    readControllers(read, shardNames),
    isSharded ? read.list<Pod>({ ...KINDS.pod, namespace: FLUX_NAMESPACE }) : undefined,
  ])
  const needed = [...deployments.filter(({ metadata }) => names.includes(metadata.name)), ...shards]
  const verdict = await podsVerdict(read, needed, [...names, ...shards.map(({ metadata }) => metadata.name)])
  return verdict.state === 'ready' ? needed.map((one) => leaderVerdict(one, leases, clock, pods)) : [verdict]
}

/**
 * Whether a controller that has its pod is at work. One that is frozen stays available, but its Lease ages.
 * The Leases of a controller and its shards differ only in a hash, so with shards, `pods` tell whose each one is.
 */
export function leaderVerdict(
  deployment: Deployment,
  leases: readonly Lease[],
  clock: Clock,
  pods?: readonly Pod[],
): Verdict {
  const { name } = deployment.metadata
  if (!argumentsOf(deployment).some((argument) => /^--enable-leader-election(=true)?$/.test(argument))) return ready
  const prefix = name.replace(/(-controller).*/, `$1${LEASE_SUFFIX}`)
  const candidates = leases.filter(({ metadata }) => metadata.name.startsWith(prefix))
  const holders = pods?.filter((pod) => isPodOf(deployment, pod)).map(({ metadata }) => `${metadata.name}_`)
  const reasons = candidates
    .filter(({ spec }) => holders?.some((holder) => spec?.holderIdentity?.startsWith(holder)) ?? true)
    .map((lease) => missingLeader(lease, clock))
  if (candidates.length === 0 || reasons.includes(undefined)) return ready
  const [reason = 'none of its pods holds a Lease'] = reasons

  const ages = (deployment.status?.conditions ?? []).map((one) =>
    clock.ageOf(one.lastUpdateTime ?? one.lastTransitionTime),
  )
  const fix = `Read its log, and restart it: oc rollout restart deployment -n ${FLUX_NAMESPACE} ${name}`
  return suspect(down(deployment, reason, fix), Math.min(...ages) < TAKEOVER_MS ? TAKEOVER_MS : DOWN_GRACE_MS)
}

export function deploymentNamed(deployments: readonly Deployment[], name: string): Deployment | undefined {
  return deployments.find(({ metadata }) => metadata.name === name)
}

export function argumentsOf({ spec }: Deployment): string[] {
  return spec?.template?.spec?.containers?.flatMap(({ args = [] }) => args) ?? []
}

function down(deployment: Deployment, reason: string, fix: string): Problem {
  const cause = `${reason}, so the status of Flux's objects says nothing`
  return { code: 'CONTROLLER_DOWN', object: describe(deployment), cause, fix }
}
