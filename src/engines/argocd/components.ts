// Whether Argo CD's own programs run. The operator's status cannot say: it calls zero replicas Running.
import type { Problem } from '../../core/problem.ts'
import { failed, ready, suspect, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { listOrGet } from '../../kube/by-name.ts'
import { KINDS, type Deployment, type Pod, type StatefulSet } from '../../kube/kinds.ts'
import { describe, type Reader } from '../../kube/objects.ts'
import { podsLabelled, podTrouble } from '../../kube/pods.ts'
import { ARGOCD_NAMESPACE } from './application.ts'
import { argoCdPatchCommand, INSTANCE, type ArgoCd } from './instance.ts'

/** By the name of its settings in the ArgoCD resource. */
const COMPONENTS = {
  controller: { title: 'application controller', workload: 'application-controller' },
  repo: { title: 'repo server', workload: 'repo-server' },
  redis: { title: 'Redis', workload: 'redis' },
  server: { title: 'server', workload: 'server' },
  applicationSet: { title: 'ApplicationSet controller', workload: 'applicationset-controller' },
}
export type Component = keyof typeof COMPONENTS

const REDIS_HA = ['redis-ha-server', 'redis-ha-haproxy']
/** The workloads that are no Deployments, with their field in the ArgoCD resource's status and their pods' name. */
const STATEFUL_SETS = new Map<string, StatefulPart>([
  ['application-controller', { field: 'applicationController', pods: 'application-controller' }],
  ['redis-ha-server', { field: 'redis', pods: 'redis-ha' }],
])
const DEPLOYMENTS = [...Object.values(COMPONENTS).map(({ workload }) => workload), ...REDIS_HA]
  .filter((suffix) => !STATEFUL_SETS.has(suffix))
  .map((suffix) => `${INSTANCE.argoCd.name}-${suffix}`)

interface StatefulPart {
  readonly field: 'applicationController' | 'redis'
  readonly pods: string
}

type Workload = Deployment | StatefulSet

const GRACE_MS = {
  /** The operator undoes a change by hand within seconds, where it does so at all. */
  undo: 15_000,
  /** On a new cluster, the operator makes its workloads one by one. */
  creation: 120_000,
  /** The image may have yet to be pulled. */
  start: 600_000,
}

export interface Installation {
  readonly argoCd?: ArgoCd
  readonly workloads: readonly Workload[]
  /** False if the credential may not list StatefulSets. */
  readonly hasStatefulSets: boolean
}

export async function readInstallation(read: Reader): Promise<Installation> {
  const [argoCd, deployments, statefulSets] = await Promise.all([
    read.get<ArgoCd>(INSTANCE.argoCd),
    listOrGet<Deployment>(read, { ...KINDS.deployment, namespace: ARGOCD_NAMESPACE }, DEPLOYMENTS),
    read.list<StatefulSet>({ ...KINDS.statefulSet, namespace: ARGOCD_NAMESPACE }).catch(unlessForbidden),
  ])
  return { argoCd, workloads: [...deployments, ...(statefulSets ?? [])], hasStatefulSets: statefulSets !== undefined }
}

/** Ready if the component has a pod that serves. It reads pods only to say why not. */
export async function componentVerdict(
  read: Reader,
  { argoCd, workloads, hasStatefulSets }: Installation,
  component: Component,
): Promise<Verdict> {
  if (!argoCd || argoCd.metadata.deletionTimestamp) {
    const fix = 'Restore it, or let the GitOps operator make its default instance again. Then run in mode apply.'
    return suspect(down(describe(INSTANCE.argoCd), 'it has been deleted, so Argo CD does not run', fix), GRACE_MS.undo)
  }
  const settings = argoCd.spec?.[component]
  // A remote Redis or repo server is not this cluster's to run.
  if (settings?.remote) return ready
  const switchedOff = switchedOffProblem(argoCd, component)
  if (switchedOff) return failed(switchedOff)

  const { title, workload: usual } = COMPONENTS[component]
  const suffixes = component === 'redis' && argoCd.spec?.ha?.enabled ? REDIS_HA : [usual]
  for (const suffix of suffixes) {
    const unlisted = hasStatefulSets ? undefined : STATEFUL_SETS.get(suffix)
    if (unlisted) {
      const verdict = await verdictByStatus(read, argoCd, unlisted, title)
      if (verdict.state !== 'ready') return verdict
      continue
    }
    const name = `${argoCd.metadata.name}-${suffix}`
    const workload = workloads.find(({ metadata }) => metadata.name === name)
    if (!workload) {
      const problem = down(
        describe(argoCd),
        `its ${title} has no workload ${name}`,
        'Read the log of the GitOps operator.',
      )
      return suspect(problem, GRACE_MS.creation)
    }
    if (!isServing(workload, component)) return whyNotServing(read, workload, title)
  }
  return ready
}

/** The operator says Running when all replicas are ready, so a pod has to show that there are any. */
async function verdictByStatus(read: Reader, argoCd: ArgoCd, part: StatefulPart, title: string): Promise<Verdict> {
  const labels = { 'app.kubernetes.io/name': `${argoCd.metadata.name}-${part.pods}` }
  const pods = await read.list<Pod>(podsLabelled(ARGOCD_NAMESPACE, labels))
  const isRunning = argoCd.status?.[part.field] === 'Running'
  if (isRunning && pods.length > 0) return ready
  const cause = `its ${title} ${pods.length > 0 ? 'is not ready' : 'has no pod'}`
  const problem = down(describe(argoCd), cause, `See why: oc describe statefulsets -n ${ARGOCD_NAMESPACE}`)
  if (isRunning) return suspect(problem, GRACE_MS.undo)
  return podTrouble(pods) ?? suspect(problem, pods.length > 0 ? GRACE_MS.start : GRACE_MS.creation)
}

function switchedOffProblem(argoCd: ArgoCd, component: Component): Problem | undefined {
  const settings = argoCd.spec?.[component]
  const problem = (setting: string, patch: object): Problem =>
    down(
      describe(argoCd),
      `its ${COMPONENTS[component].title} does not run, as ${setting}`,
      `Change that in git if git owns the resource, or else run: ${argoCdPatchCommand({ [component]: patch })}`,
    )
  if (component === 'applicationSet' && !settings) return problem('it has no spec.applicationSet', { enabled: true })
  if (settings?.enabled === false) return problem(`spec.${component}.enabled is false`, { enabled: true })
  if (settings?.replicas === 0 && !settings.autoscale?.enabled)
    return problem(`spec.${component}.replicas is 0`, { replicas: null })
  return undefined
}

/** Each replica of the application controller is a shard with Applications of its own, so all must run. */
function isServing({ spec, status }: Workload, component: Component): boolean {
  const { replicas = 1 } = spec ?? {}
  return replicas > 0 && (status?.readyReplicas ?? 0) >= (component === 'controller' ? replicas : 1)
}

async function whyNotServing(read: Reader, workload: Workload, title: string): Promise<Verdict> {
  const object = describe(workload)
  const target = `${workload.kind.toLowerCase()} ${workload.metadata.name} -n ${ARGOCD_NAMESPACE}`
  if (workload.spec?.replicas === 0) {
    const problem = down(object, `Argo CD's ${title} is scaled to zero`, `Scale it up: oc scale ${target} --replicas=1`)
    return suspect(problem, GRACE_MS.undo)
  }
  const pods = await read.list<Pod>(podsLabelled(ARGOCD_NAMESPACE, workload.spec?.selector?.matchLabels))
  const problem = down(object, `Argo CD's ${title} has no ready pod`, `See why: oc describe ${target}`)
  return podTrouble(pods) ?? suspect(problem, pods.length > 0 ? GRACE_MS.start : GRACE_MS.creation)
}

function down(object: string, cause: string, fix: string): Problem {
  return { code: 'CONTROLLER_DOWN', object, cause, fix }
}
