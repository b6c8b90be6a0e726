import type { Problem } from '../../../core/problem.ts'
import { shellWord } from '../../../core/shell.ts'
import { failed, suspect } from '../../../core/verdict.ts'
import { conditionOf, describe } from '../../../kube/objects.ts'
import { offerFor } from './catalog.ts'
import { tooNewProblem } from './channels.ts'
import {
  isAwaited,
  OLM_GRACE_MS,
  type Assessment,
  type InstallPlan,
  type Observation,
  type Policy,
} from './observation.ts'
import { isSameSubscription, ocCommand, type Subscription } from './subscription.ts'

export function installs(plan: InstallPlan, csvName: string | undefined): boolean {
  return (plan.spec.clusterServiceVersionNames ?? []).some((name) => name === csvName)
}

export function needsApproval(plan: InstallPlan | undefined): boolean {
  return plan?.status?.phase === 'RequiresApproval' && !plan.spec.approved
}

export function approveCommand(plan: string, namespace: string | undefined): string {
  return `oc patch installplan ${shellWord(plan)} -n ${namespace} --type merge -p '{"spec":{"approved":true}}'`
}

/** Returns an assessment only if the InstallPlan has failed or waits for approval. */
export function assessPlan(observation: Observation, policy: Policy): Assessment | undefined {
  const { plan, neighbourhood } = observation
  if (plan?.status?.phase === 'Failed') return { verdict: failed(planFailure(plan, observation, policy)) }
  // The neighbourhood was read later than `plan`, so it shows an approval that came in between.
  const latest = neighbourhood?.plans.find(({ metadata }) => metadata.name === plan?.metadata.name)
  return latest && needsApproval(latest) ? assessApproval(latest, observation, policy) : undefined
}

function planFailure(plan: InstallPlan, { subscription, offers }: Observation, policy: Policy): Problem {
  const message =
    conditionOf(plan.status?.conditions, 'Installed')?.message ?? plan.status?.message ?? 'no reason given'
  const { namespace } = subscription.metadata
  const csvs = new Set([subscription.status?.currentCSV, subscription.status?.installedCSV].filter(Boolean))
  const restart = `OLM never runs a failed plan again, so then remove the attempt and run again: ${ocCommand('delete', subscription)} && oc delete csv ${[...csvs].map(shellWord).join(' ')} -n ${namespace} --ignore-not-found`
  const tooNew = tooNewProblem(subscription, offerFor(subscription, offers), message, policy.openshiftVersion)
  if (tooNew) return { ...tooNew, fix: `${tooNew.fix}\n${restart}` }
  return {
    code: 'INSTALL_PLAN_FAILED',
    object: describe(subscription),
    cause: `${describe(plan)} failed: ${message}`,
    fix: `Remove that cause, or choose another channel. ${restart}`,
  }
}

function assessApproval(plan: InstallPlan, observation: Observation, policy: Policy): Assessment {
  const { subscription, neighbourhood } = observation
  const subscriptions = neighbourhood?.subscriptions ?? [subscription]
  const names = plan.spec.clusterServiceVersionNames ?? []
  const ownerOf = (name: string): Subscription | undefined =>
    subscriptions.find(({ status }) => status?.currentCSV === name) ??
    subscriptions.find(({ spec }) => name.startsWith(`${spec.name}.`))
  // For a dependency that nobody has subscribed to, the plan brings a Subscription too.
  const isDependency = (name: string): boolean =>
    (plan.status?.plan ?? []).some((step) => step.resolving === name && step.resource?.kind === 'Subscription')
  const others = names.filter((name) => {
    const owner = ownerOf(name)
    const isOurs = owner !== undefined && policy.ours.some((ours) => isSameSubscription(ours, owner))
    return Boolean(owner?.status?.installedCSV) || !(isOurs || isDependency(name))
  })

  const manual = subscriptions.filter(({ spec }) => spec.installPlanApproval === 'Manual').map(describe)
  const because = manual.length > 0 ? `, because approval is Manual on ${manual.join(', ')}` : ''
  const alternative =
    others.length > 0
      ? `approve-install-plans does not cover ${others.join(', ')}: it approves only first installs of the overlay's operators.`
      : 'Or set approve-install-plans: true, in mode apply.'
  // All the operators that wait for this plan name the first of them, so that it gives one error.
  const first = names.map(ownerOf).find((owner) => owner && !owner.status?.installedCSV && isAwaited(owner, policy))
  const problem: Problem = {
    code: 'INSTALL_PLAN_NEEDS_APPROVAL',
    object: describe(first ?? subscription),
    cause: `${describe(plan)} for ${names.join(', ')} waits for approval${because}`,
    fix: `Review it, then: ${approveCommand(plan.metadata.name, plan.metadata.namespace)}\n${alternative}`,
  }

  if (!policy.approveInstallPlans || others.some(ownerOf)) return { verdict: failed(problem) }
  // A CSV without an owner may be ours, with a Subscription whose status is a moment behind.
  if (others.length > 0) return { verdict: suspect(problem, OLM_GRACE_MS.statusLag) }
  return { verdict: failed(problem), remedy: { action: 'approve', plan } }
}
