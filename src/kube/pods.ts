import type { V1ContainerStatus } from '@kubernetes/client-node'
import type { Problem } from '../core/problem.ts'
import { shellWord } from '../core/shell.ts'
import { suspect, type Verdict } from '../core/verdict.ts'
import { KINDS, type DaemonSet, type Deployment, type Pod } from './kinds.ts'
import { conditionOf, describe, type AsJson, type Query, type Reader, type Ref } from './objects.ts'

export type ContainerStatus = AsJson<V1ContainerStatus>

export function podsLabelled(namespace: string | undefined, labels: Readonly<Record<string, string>> = {}): Query {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`)
  return { ...KINDS.pod, namespace, labelSelector: pairs.join() }
}

export function podsOfWorkload({ metadata, spec }: Deployment | DaemonSet): Query {
  return podsLabelled(metadata.namespace, spec?.selector?.matchLabels)
}

export function isPodOf({ spec }: Deployment, { metadata }: Pod): boolean {
  const labels = Object.entries(spec?.selector?.matchLabels ?? {})
  return labels.length > 0 && labels.every(([key, value]) => metadata.labels?.[key] === value)
}

export function podsOfJob(read: Reader, { namespace, name }: Ref): Promise<Pod[]> {
  return read.list<Pod>(podsLabelled(namespace, { 'job-name': name }))
}

export const POD_GRACE_MS = {
  /** A new pull secret takes a moment to reach the node, and the kubelet backs off between pulls. */
  imagePull: 180_000,
  /** An autoscaler needs this long to add a node. */
  unschedulable: 600_000,
  /** An operator may exit a few times before its certificate or CRDs are there. */
  crashLoop: 180_000,
}

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull']
const START_FAILURES = ['CrashLoopBackOff', 'CreateContainerConfigError', 'CreateContainerError', 'RunContainerError']

/** Returns why the pods of one workload do not run, if their status says. Each such cause may still heal. */
export function podTrouble(pods: readonly Pod[]): Verdict | undefined {
  // The pods are sorted, because a grace period belongs to one object.
  const current = pods
    .filter(({ metadata, status }) => !metadata.deletionTimestamp && status?.phase !== 'Succeeded')
    .toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name))
  const first = (find: (pod: Pod) => Problem | undefined, graceMs: number): Verdict | undefined => {
    const problem = current.map(find).find(Boolean)
    return problem && suspect(problem, graceMs)
  }
  return (
    first(pullProblem, POD_GRACE_MS.imagePull) ??
    first(crashProblem, POD_GRACE_MS.crashLoop) ??
    first(schedulingProblem, POD_GRACE_MS.unschedulable)
  )
}

export function isStuckOnImagePull(pod: Pod): boolean {
  return pullProblem(pod) !== undefined
}

export function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]
}

function pullProblem(pod: Pod): Problem | undefined {
  const container = containersOf(pod).find(({ state }) => PULL_FAILURES.includes(state?.waiting?.reason ?? ''))
  if (!container) return undefined
  const { reason, message = reason } = container.state?.waiting ?? {}
  return {
    code: 'IMAGE_PULL_FAILED',
    object: describe(pod),
    cause: `the image ${container.image ?? `of container ${container.name}`} cannot be pulled: ${message}`,
    fix: 'Check that the pull secret has a valid entry for that registry, that the nodes can reach it, and that the image exists. Then run again.',
  }
}

function crashProblem(pod: Pod): Problem | undefined {
  const container = containersOf(pod).find(isCrashing)
  if (!container) return undefined
  const { name, state, lastState } = container
  const exit = state?.terminated ?? lastState?.terminated
  const { namespace, name: podName } = pod.metadata
  return {
    code: 'POD_CRASH_LOOP',
    object: describe(pod),
    cause: exit
      ? `the container ${name} keeps exiting, last with code ${exit.exitCode} (${exit.reason ?? 'Error'})`
      : `the container ${name} cannot start: ${state?.waiting?.message ?? state?.waiting?.reason}`,
    fix: exit
      ? `Read its log, in the diagnostics file or with: oc logs -n ${namespace} ${podName} -c ${shellWord(name)} --previous`
      : `Provide what the message names. For more: oc describe pod -n ${namespace} ${podName}`,
  }
}

/** A crash loop passes through waiting, running and terminated, and is the same trouble in each. */
function isCrashing({ ready, restartCount = 0, state, lastState }: ContainerStatus): boolean {
  if (START_FAILURES.includes(state?.waiting?.reason ?? '')) return true
  const exitCode = (state?.terminated ?? lastState?.terminated)?.exitCode ?? 0
  return !ready && restartCount > 0 && exitCode !== 0
}

function schedulingProblem(pod: Pod): Problem | undefined {
  const scheduled = conditionOf(pod.status?.conditions, 'PodScheduled')
  if (scheduled?.status !== 'False' || scheduled.reason !== 'Unschedulable') return undefined
  return {
    code: 'POD_UNSCHEDULABLE',
    object: describe(pod),
    cause: `no node can run it: ${scheduled.message ?? scheduled.reason}`,
    fix: 'Add workers, or change the node selector, tolerations or resources that the message names; for an operator, in spec.config of its Subscription.',
  }
}
