import type { Problem } from '../../../core/problem.ts'
import { shellWord } from '../../../core/shell.ts'
import { failed, suspect, waiting, type Verdict } from '../../../core/verdict.ts'
import { describe } from '../../../kube/objects.ts'
import { offerFor } from './catalog.ts'
import { tooNewProblem } from './channels.ts'
import { COPIED_FROM, type ClusterServiceVersion } from './csv.ts'
import { workloadTrouble } from './deployments.ts'
import { OLM_GRACE_MS, type Observation, type Policy } from './observation.ts'
import { CHECK_OLM, ocCommand } from './subscription.ts'

/** Why a CSV that exists is not running yet. */
export function judgeInstallation(csv: ClusterServiceVersion, observation: Observation, policy: Policy): Verdict {
  const { subscription, offers, plan } = observation
  const { phase = 'new', reason, message = '' } = csv.status ?? {}
  const unmet = unmetRequirements(csv)
  const offer = offerFor(subscription, offers)
  const tooNew = tooNewProblem(subscription, offer, unmet || message, policy.openshiftVersion)
  if (tooNew) return suspect(tooNew, OLM_GRACE_MS.statusLag)

  if (reason === 'RequirementsNotMet') {
    const problem: Problem = {
      code: 'REQUIREMENTS_NOT_MET',
      object: describe(csv),
      cause: `the cluster lacks what it requires: ${unmet || message}`,
      fix: `Provide what is named. Or choose a channel that fits this cluster, remove this attempt and run again: ${ocCommand('delete', subscription)} && ${ocCommand('delete', csv)}`,
    }
    if (unmet.includes('minKubeVersion')) return failed(problem)
    // Every install passes through this state while its plan creates the rest.
    if (plan?.status?.phase !== 'Installing') return suspect(problem, OLM_GRACE_MS.csv)
  }

  if (reason === 'TooManyOperatorGroups' || reason === 'NoOperatorGroup')
    return suspect(staleGroupFailure(csv), OLM_GRACE_MS.mendedGroups)
  const trouble = workloadTrouble(observation)
  if (trouble) return trouble
  if (phase === 'Failed') return suspect(csvFailure(csv), OLM_GRACE_MS.csv)
  if (phase === 'Succeeded') return waiting(`OLM has yet to record ${csv.metadata.name} as installed`)
  const retry = plan?.status?.phase === 'Installing' ? plan.status.message : undefined
  const obstacle = reason === 'OperatorConditionNotUpgradeable' ? message : retry
  return waiting(`${csv.metadata.name} is ${phase}${obstacle ? ` (${obstacle})` : ''}`)
}

export function copyProblem({ subscription }: Observation, copy: ClusterServiceVersion): Problem {
  const origin = copy.metadata.labels?.[COPIED_FROM] ?? 'another namespace'
  return {
    code: 'OPERATOR_DUPLICATE',
    object: describe(subscription),
    cause: `${copy.metadata.name} is only a copy here: the operator is already installed in ${origin}`,
    fix: `Keep one of the two installs. To find the other: oc get subscription.operators.coreos.com,csv -n ${shellWord(origin)}`,
  }
}

function unmetRequirements({ status }: ClusterServiceVersion): string {
  return (status?.requirementStatus ?? [])
    .filter((requirement) => requirement.status !== 'Present')
    .map(({ kind, name, message, status }) => `${kind} ${name}: ${message ?? status}`)
    .join('; ')
}

/** The namespace is known to have one OperatorGroup by now, so OLM's complaint about their number is out of date. */
function staleGroupFailure(csv: ClusterServiceVersion): Problem {
  return {
    code: 'OPERATOR_FAILED',
    object: describe(csv),
    cause: 'its namespace has one OperatorGroup now, and OLM has yet to notice',
    fix: `Run again. ${CHECK_OLM}`,
  }
}

function csvFailure(csv: ClusterServiceVersion): Problem {
  const { reason = 'Failed', message = 'no reason given' } = csv.status ?? {}
  const about = { object: describe(csv), cause: `it failed with ${reason}: ${message}` }
  if (reason.endsWith('OwnerConflict')) {
    const fix =
      'Another operator provides the same APIs. Remove one of the two; to find it: oc get csv -A -l "!olm.copiedFrom"'
    return { ...about, code: 'OPERATOR_DUPLICATE', fix }
  }
  const fix = `Remove that cause; OLM then tries again by itself. For more: ${ocCommand('describe', csv)}`
  return { ...about, code: reason === 'UnsupportedOperatorGroup' ? 'INSTALL_MODE_UNSUPPORTED' : 'OPERATOR_FAILED', fix }
}
