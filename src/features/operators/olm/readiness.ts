import { failed, suspect, waiting } from '../../../core/verdict.ts'
import { isTerminating, namespaceTerminating } from '../../../kube/namespaces.ts'
import { describe } from '../../../kube/objects.ts'
import { offerFor } from './catalog.ts'
import { channelOf, channelUnreachable, holds } from './channels.ts'
import { isCopy, isOfPackage, isRunning, type ClusterServiceVersion } from './csv.ts'
import { judgeDeployments } from './deployments.ts'
import { assessPlan } from './install-plan.ts'
import { copyProblem, judgeInstallation } from './installation.ts'
import { OLM_GRACE_MS, type Assessment, type Observation, type Policy } from './observation.ts'
import { groupProblem } from './operator-group.ts'
import { assessResolution } from './resolution.ts'
import { assessRunning } from './running.ts'
import { isGenerated, ocCommand } from './subscription.ts'
import { assessUnpacking, isUnpacking } from './unpacking.ts'

/** The CSV is the installed one, and its Deployments bear out that it runs. */
export function isInstalled(observation: Observation): boolean {
  const { csv } = observation
  return csv !== undefined && saysInstalled(csv, observation) && !judgeDeployments(csv, observation)
}

function saysInstalled(csv: ClusterServiceVersion, { subscription }: Observation): boolean {
  return isRunning(csv) && csv.metadata.name === subscription.status?.installedCSV
}

/** A Subscription keeps its status after a change of channel, so the catalog must list the installed CSV there. */
export function isReady(observation: Observation): boolean {
  const { subscription, offers, isHeld } = observation
  const offer = offerFor(subscription, offers)
  const channel = channelOf(subscription, offer)
  // A catalog may drop a version while an operator is held at it.
  const isOnChannel =
    channel !== undefined && (isHeld === true || holds(channel, subscription.status?.installedCSV ?? ''))
  return isInstalled(observation) && (!offer || isOnChannel)
}

/** OLM has chosen a version and finished with its plan, yet there is no CSV. */
export function lacksCsv({ subscription, csv, plan }: Observation): boolean {
  const { currentCSV, installedCSV } = subscription.status ?? {}
  if (csv || !currentCSV) return false
  return plan ? plan.status?.phase === 'Complete' : currentCSV === installedCSV
}

/** Follows Subscription, unpack Job, InstallPlan, CSV, Deployment and pod down to one cause. */
export function assessOperator(observation: Observation, policy: Policy): Assessment {
  const { subscription, csv, offers, namespace, groups = [] } = observation
  if (namespace && isTerminating(namespace)) return { verdict: failed(namespaceTerminating(namespace.metadata.name)) }
  if (csv && isReady(observation)) return assessRunning(csv, observation, policy)
  if (csv && isCopy(csv)) return { verdict: failed(copyProblem(observation, csv)) }

  const channel = channelOf(subscription, offerFor(subscription, offers))
  // The catalog describes only the head of a channel, which need not be the version that OLM starts from.
  const installModes = csv?.spec?.installModes ?? channel?.currentCSVDesc?.installModes
  const misplaced = groupProblem(subscription, groups, { ...channel?.currentCSVDesc, installModes })
  if (misplaced) return { verdict: failed(misplaced) }

  const down = csv && saysInstalled(csv, observation) ? judgeDeployments(csv, observation) : undefined
  if (down) return { verdict: down }
  const blocked = assessPlan(observation, policy)
  if (blocked) return blocked
  if (csv && !isInstalled(observation)) return { verdict: judgeInstallation(csv, observation, policy) }
  if (lacksCsv(observation)) return assessMissingCsv(observation)
  if (!csv && observation.plan) return { verdict: waiting(`${describe(observation.plan)} is being carried out`) }

  const unresolved = assessResolution(observation, policy)
  if (unresolved && !(unresolved.remedy && isUnpacking(subscription))) return unresolved
  if (isUnpacking(subscription)) return assessUnpacking(observation)
  if (csv && channel)
    return { verdict: suspect(channelUnreachable(subscription, channel, csv), OLM_GRACE_MS.resolution) }
  return { verdict: waiting('OLM has not made an install plan yet') }
}

function assessMissingCsv({ subscription, neighbourhood }: Observation): Assessment {
  const { currentCSV } = subscription.status ?? {}
  const advice = isGenerated(subscription)
    ? 'Delete the Subscription and run in mode apply, which has OLM subscribe to this dependency again'
    : 'Delete the Subscription and create it again; a run in mode apply does so for those that it or git manages'
  const problem = {
    code: 'CSV_MISSING',
    object: describe(subscription),
    cause: `its CSV ${currentCSV} was deleted, and OLM does not install it again for the same Subscription`,
    fix: `${advice}: ${ocCommand('delete', subscription)}`,
  } as const
  // Another version is there when an upgrade overtook our reads. A new Subscription would not adopt it.
  const hasSuccessor = neighbourhood?.csvs.some(
    (csv) => isOfPackage(csv, subscription.spec.name) || csv.spec?.replaces === currentCSV,
  )
  if (hasSuccessor) return { verdict: suspect(problem, OLM_GRACE_MS.resolution) }
  return { verdict: failed(problem), remedy: { action: 'resubscribe' } }
}
