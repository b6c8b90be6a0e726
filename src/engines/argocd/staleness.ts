import { suspect, waiting, type Verdict } from '../../core/verdict.ts'
import type { Clock } from '../../kube/client.ts'
import { describe } from '../../kube/objects.ts'
import { parseGoDuration } from '../../parsing/go-duration.ts'
import { ARGOCD_NAMESPACE, type Application } from './application.ts'
import type { ArgoCd } from './instance.ts'
import { isRefreshing, isSyncing } from './status.ts'
import { refusalOf } from './sync-verdict.ts'

/** By default, Argo CD compares each Application with git every two to three minutes. */
const USUAL_LONGEST_AGE_MS = 600_000
const MISSED_COMPARISONS = 3
/** Argo CD compares an Application within moments of its sync. */
export const MOMENTS_MS = 5_000

const GRACE_MS = {
  /** A controller that has just started gets to every Application soon. */
  unasked: 30_000,
  /** Rendering a large repository takes up to 90 s. */
  refresh: 120_000,
  /** The next regular comparison comes within three minutes. */
  poll: 200_000,
  /** Hundreds of new Applications queue for their first comparison. */
  first: 600_000,
}
const FIX = `Read the log of Argo CD's application controller, and restart it if it hangs: oc delete pod -n ${ARGOCD_NAMESPACE} -l app.kubernetes.io/name=${ARGOCD_NAMESPACE}-application-controller`

/** How old a living controller lets a status become. With regular comparisons switched off, age says nothing. */
export function longestAgeMs(argoCd: ArgoCd | undefined): number {
  const { controller, extraConfig } = argoCd?.spec ?? {}
  const intervalMs = parseGoDuration(controller?.appSync ?? extraConfig?.['timeout.reconciliation'])
  if (intervalMs === 0) return Infinity
  return Math.max(USUAL_LONGEST_AGE_MS, MISSED_COMPARISONS * (intervalMs ?? 0))
}

/** Says why the status is too old to be believed. A suspect is one that a refresh may cure. */
export function stalenessOf(application: Application, clock: Clock, longestMs: number): Verdict | undefined {
  // Argo CD does not note the time when it refuses an Application.
  if (refusalOf(application) !== undefined) return undefined
  const { reconciledAt, operationState } = application.status ?? {}
  const stale = (cause: string, graceMs: number, fix = FIX): Verdict =>
    suspect({ code: 'CONTROLLER_DOWN', object: describe(application), cause, fix }, graceMs)

  if (!reconciledAt) {
    if (clock.ageOf(application.metadata.creationTimestamp) < GRACE_MS.unasked) {
      return { ...waiting('Argo CD has not looked at it yet'), recheckMs: GRACE_MS.unasked }
    }
    return stale('Argo CD has never looked at it', GRACE_MS.first, `Check that Argo CD watches its namespace. ${FIX}`)
  }
  if (clock.ageOf(reconciledAt) > longestMs) {
    const graceMs = isRefreshing(application) ? GRACE_MS.refresh : GRACE_MS.unasked
    return stale(`Argo CD last compared it with git at ${reconciledAt}, so its status says nothing`, graceMs)
  }

  const finishedAt =
    isSyncing(application) || operationState?.operation?.sync?.dryRun ? undefined : operationState?.finishedAt
  if (!finishedAt || Date.parse(reconciledAt) >= Date.parse(finishedAt)) return undefined
  const cause = 'its health is from before its last sync'
  return clock.ageOf(finishedAt) < MOMENTS_MS
    ? { ...waiting(cause), recheckMs: MOMENTS_MS }
    : stale(cause, GRACE_MS.poll)
}
