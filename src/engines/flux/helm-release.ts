import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { KINDS } from '../../kube/kinds.ts'
import { conditionOf, describe, isKind } from '../../kube/objects.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import type { Applier } from './kustomization.ts'
import { currentCondition, isReady, ownFailure, type Reference } from './objects.ts'
import { hasOpenRequest } from './reconcile-request.ts'
import type { Source } from './source.ts'
import { SHORT_GRACE_MS, stillInstalling } from './sync-problems.ts'

export interface HelmRelease extends Applier {
  spec?: Applier['spec'] & { chartRef?: Reference }
  status?: Applier['status'] & {
    /** The HelmChart that the helm-controller has made for `spec.chart`, as `namespace/name`. */
    helmChart?: string
    lastAttemptedRevisionDigest?: string
  }
}

/** The reasons of a release that Helm has tried, and perhaps undone. Any other failure came before Helm ran. */
const TRIED = /^(Install|Upgrade|Test|Rollback|Uninstall)(Failed|Succeeded)$/
/** As long as Helm gives one try by default. */
const RETRY_GRACE_MS = 300_000

const RELEASING = waiting('Helm is installing or upgrading it')

/** Ready only if the current spec is released with the chart that `chart` now holds. */
export function releaseVerdict(release: HelmRelease, chart: Source | undefined, isInstalling: boolean): Verdict {
  if (hasOpenRequest(release)) return RELEASING
  const failure = ownFailure(release)
  if (!failure) return isReady(release) && hasTried(release, chart) ? ready : RELEASING

  const { namespace, name } = release.metadata
  const isStalled = currentCondition(release, 'Stalled')?.status === 'True'
  const fix = `Correct its chart or values in git. For the whole message: oc describe helmrelease -n ${namespace} ${name}`
  const problem = { code: 'SYNC_FAILED', object: describe(release), fix } as const
  if (!hasFailedInHelm(release)) {
    const cause = safeMessage(failure.message ?? '')
    if (isStalled) return failed({ ...problem, cause })
    return isInstalling ? stillInstalling(cause) : suspect({ ...problem, cause }, SHORT_GRACE_MS)
  }

  if (!hasTried(release, chart)) return RELEASING
  // After a rollback, Ready tells only of that.
  const outcomes = ['Released', 'TestSuccess'].map((type) => conditionOf(release.status?.conditions, type))
  const cause = safeMessage((outcomes.find((outcome) => outcome?.status === 'False') ?? failure).message ?? '')
  if (!isStalled) return suspect({ ...problem, cause }, RETRY_GRACE_MS)
  const retry = `Flux has given up. If the cause was elsewhere: flux reconcile helmrelease -n ${namespace} ${name} --reset`
  return failed({ ...problem, cause, fix: `${fix}\n${retry}` })
}

/** Whether Helm itself has failed. The release's own settings then say whether Flux tries again, and a request does not. */
export function hasFailedInHelm(release: HelmRelease): boolean {
  return TRIED.test(ownFailure(release)?.reason ?? '')
}

function hasTried({ status }: HelmRelease, chart: Source | undefined): boolean {
  const revision = chart?.status?.artifact?.revision
  if (!chart || !revision) return false
  if (isKind(chart, KINDS.helmChart)) return status?.lastAttemptedRevision === revision
  // The helm-controller records a digest only for a revision that has one.
  const digest = status?.lastAttemptedRevisionDigest
  return !digest || revision.endsWith(digest)
}
