import type { OperatorStatus } from '../../core/result.ts'
import { offerFor } from './olm/catalog.ts'
import { channelName, channelOf } from './olm/channels.ts'
import { isCopy } from './olm/csv.ts'
import type { Observation } from './olm/observation.ts'
import type { Subscription } from './olm/subscription.ts'

/** An operator that the run is responsible for. */
export interface Operator {
  readonly subscription: Subscription
  /** Its failure is only a warning, and the run does not wait for it. */
  readonly isIgnored: boolean
  /** The package that it is a dependency of. */
  readonly requiredBy?: string
}

export function statusOf({ isIgnored, requiredBy = '' }: Operator, observation: Observation): OperatorStatus {
  const { subscription, csv, offers, isHeld } = observation
  const { currentCSV = '', installedCSV = '' } = subscription.status ?? {}
  const offer = offerFor(subscription, offers)
  const waitingCsv = isHeld ? currentCSV : ''
  const entry = channelOf(subscription, offer)?.entries?.find(({ name }) => name === waitingCsv)
  return {
    package: subscription.spec.name,
    namespace: subscription.metadata.namespace ?? '',
    channel: channelName(subscription, offer),
    csv: isHeld ? installedCSV : currentCSV,
    version: csv?.spec?.version ?? '',
    phase: csv && isCopy(csv) ? 'Copied' : (csv?.status?.phase ?? ''),
    waitingCsv,
    // Without the package server, the name is all that tells the version of a CSV that is not installed.
    waitingVersion: entry?.version ?? /\.v?(\d+\.\d+\.\d+.*)$/.exec(waitingCsv)?.[1] ?? '',
    requiredBy,
    healthIgnored: isIgnored,
  }
}
