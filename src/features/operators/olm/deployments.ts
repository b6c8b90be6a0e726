import type { Problem } from '../../../core/problem.ts'
import { failed, suspect, type Verdict } from '../../../core/verdict.ts'
import { KINDS, type Deployment } from '../../../kube/kinds.ts'
import { conditionOf, describe } from '../../../kube/objects.ts'
import { podTrouble } from '../../../kube/pods.ts'
import type { ClusterServiceVersion } from './csv.ts'
import { OLM_GRACE_MS, type Observation } from './observation.ts'
import { CHECK_OLM, ocCommand } from './subscription.ts'

/** Returns why the pods of a CSV do not run, if they or their Deployment say. */
export function workloadTrouble({ deployments = [], pods = [] }: Observation): Verdict | undefined {
  return podTrouble(pods) ?? deployments.map(refusedPods).find(Boolean)
}

/** Judges the Deployments of a CSV that says Succeeded. It stays so at zero replicas, and whenever OLM is down. */
export function judgeDeployments(csv: ClusterServiceVersion, observation: Observation): Verdict | undefined {
  const { namespace } = csv.metadata
  const says = `although ${csv.metadata.name} says Succeeded`
  for (const { name, spec: { replicas = 1 } = {} } of csv.spec?.install?.spec?.deployments ?? []) {
    // Some operators ship a Deployment at zero, which they scale up when it is needed.
    if (replicas === 0) continue
    const about = { code: 'OPERATOR_FAILED', object: describe({ ...KINDS.deployment, namespace, name }) } as const
    const live = observation.deployments?.find(({ metadata }) => metadata.name === name)
    if (!live) {
      const fix = `OLM makes it again within seconds, unless OLM is down or something deletes it. ${CHECK_OLM}`
      return suspect({ ...about, cause: `it does not exist, ${says}`, fix }, OLM_GRACE_MS.statusLag)
    }
    if (live.spec?.replicas === 0) {
      const fix = `OLM does not scale it back, so do that: ${ocCommand('scale', live)} --replicas=${replicas}`
      return failed({ ...about, cause: `it is scaled to zero, ${says}`, fix })
    }
    if (!isAvailable(live)) {
      const fix = `Find out why its pods are not ready: ${ocCommand('describe', live)}`
      const problem = { ...about, cause: `its current pods are not available yet, ${says}`, fix }
      return workloadTrouble(observation) ?? suspect(problem, OLM_GRACE_MS.csv)
    }
  }
  return undefined
}

/** OLM applies `spec.config` only once `installedCSV` is set, which can be after the CSV has succeeded without it. */
export function lacksConfig({ subscription, deployments = [] }: Observation): boolean {
  const { nodeSelector = {}, tolerations = [], env = [] } = subscription.spec.config ?? {}
  return deployments.some(({ spec }) => {
    const pod = spec?.template?.spec
    const variables = pod?.containers?.[0]?.env ?? []
    return (
      Object.entries(nodeSelector).some(([label, value]) => pod?.nodeSelector?.[label] !== value) ||
      tolerations.some(({ key }) => key && !pod?.tolerations?.some((other) => other.key === key)) ||
      env.some(({ name, value }) => value && !variables.some((other) => other.name === name && other.value === value))
    )
  })
}

/** This is OLM's own test, which unlike a rollout's lets a Deployment lack some of its replicas. */
function isAvailable({ metadata, status = {} }: Deployment): boolean {
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, conditions } = status
  const isCurrent = observedGeneration >= (metadata.generation ?? 0) && replicas <= updatedReplicas
  return isCurrent && conditionOf(conditions, 'Available')?.status === 'True'
}

/** A quota or an admission policy keeps the pods from being created, so there is no pod to ask. */
function refusedPods(deployment: Deployment): Verdict | undefined {
  const refusal = conditionOf(deployment.status?.conditions, 'ReplicaFailure')
  if (refusal?.status !== 'True') return undefined
  const problem: Problem = {
    code: 'OPERATOR_FAILED',
    object: describe(deployment),
    cause: `its pods cannot be created: ${refusal.message ?? refusal.reason}`,
    fix: 'Change the quota or the policy that the message names.',
  }
  return suspect(problem, OLM_GRACE_MS.csv)
}
