import type { Problem } from '../../core/problem.ts'
import type { Clock } from '../../kube/client.ts'
import type { KubeEvent } from '../../kube/kinds.ts'
import { conditionOf, describe, type Condition, type Ref } from '../../kube/objects.ts'
import { parseGoDuration } from '../../parsing/go-duration.ts'
import type { Metadata } from '../metadata/metadata.ts'
import { causeOf, quote, refusedValue, type Cause } from './causes.ts'
import { EXTERNAL_SECRET, STORE, type ExternalSecret, type Store } from './wiring.ts'

const HOUR_MS = 3_600_000
/** The controller's pause after a failure grows to seven minutes, so a short interval may be missed by that much. */
const LATE_MS = 600_000
/**
 * The store is judged first, and a refused value by its condition, so such an Event is about an earlier failure.
 * It is the latest until the next try, or when the controller has dropped later ones.
 */
const OF_ANOTHER_FAILURE = /is not ready$|^unable to (mutate|update) secret/

/** What keeps the store or the ExternalSecret from being believed. */
export interface Fault {
  readonly ref: Ref
  readonly live?: Store | ExternalSecret
  /** Only `pending` ends without a further try by the controller. */
  readonly state: 'pending' | 'failed' | 'secret missing' | 'overdue'
}

export function storeFault(live: Store | undefined): Fault | undefined {
  const status = readyCondition(live)?.status
  return status === 'True' ? undefined : { ref: STORE, live, state: status === 'False' ? 'failed' : 'pending' }
}

/** No fault once the pull secret has been read with today's wiring, lately, and later than the `outdated` version. */
export function refreshFault(live: ExternalSecret | undefined, clock: Clock, outdated?: string): Fault | undefined {
  const fault = (state: Fault['state']): Fault => ({ ref: EXTERNAL_SECRET, live, state })
  const { status, reason } = readyCondition(live) ?? {}
  if (status === 'False') return fault('failed')
  if (reason === 'SecretMissing') return fault('secret missing')
  // `SecretSynced` outlives a change by up to an hour, but this field starts with the generation that was synced.
  const version = live?.status?.syncedResourceVersion
  const isCurrent = version?.startsWith(`${live?.metadata.generation}-`) && version !== outdated
  if (!live || reason !== 'SecretSynced' || !isCurrent) return fault('pending')
  return clock.ageOf(live.status?.refreshTime) > 2 * intervalMsOf(live) + LATE_MS ? fault('overdue') : undefined
}

export function readyCondition(live: Store | ExternalSecret | undefined): Condition | undefined {
  return conditionOf(live?.status?.conditions, 'Ready')
}

/** `events` are those of the faulty object. A condition has a fixed message, so only they tell one cause from another. */
export function explain(
  fault: Fault,
  events: readonly KubeEvent[],
  metadata: Metadata,
): { problem: Problem; mayHeal: boolean } {
  const { cause, fix, mayHeal } = causeOfFault(fault, events, metadata)
  return { problem: { code: 'EXTERNAL_SECRET_NOT_SYNCED', object: describe(fault.ref), cause, fix }, mayHeal }
}

function causeOfFault({ ref, live, state }: Fault, events: readonly KubeEvent[], metadata: Metadata): Cause {
  const isStore = ref === STORE
  const target = isStore ? 'clustersecretstore' : `externalsecret -n ${ref.namespace}`
  const seeEvents = `See its events: oc describe ${target} ${ref.name}`
  if (state === 'pending') {
    const cause = isStore ? 'it has not been validated yet' : 'it has not refreshed the pull secret from Key Vault yet'
    return { cause, fix: seeEvents, mayHeal: true }
  }
  if (state === 'secret missing') {
    const cause = 'it does not see the Secret that it is to refresh (SecretMissing)'
    const fix = 'Run in mode apply, which restores the Secret and has External Secrets take it up.'
    return { cause, fix, mayHeal: false }
  }
  if (state === 'overdue') {
    const { status, spec } = live as ExternalSecret
    const cause = `its last refresh was at ${status?.refreshTime}, though one is due every ${spec?.refreshInterval ?? '1h'}`
    const fix =
      "Run in mode apply, which asks for a refresh. If none comes, read the controller's log: oc logs -n external-secrets deployment/external-secrets"
    return { cause, fix, mayHeal: true }
  }

  const condition = readyCondition(live)
  const message = latestWarning(events, condition?.lastTransitionTime)
  const isRefused = condition?.message === 'could not update secret'
  const known = isRefused ? refusedValue(metadata) : causeOf(message ?? '', metadata)
  const found = known ?? { cause: quote(message ?? condition?.message ?? 'it failed'), fix: seeEvents, mayHeal: true }
  const effect = isStore ? 'it is not Ready' : 'it cannot refresh the pull secret from Key Vault'
  return { ...found, cause: `${effect}: ${found.cause}` }
}

function latestWarning(events: readonly KubeEvent[], since = ''): string | undefined {
  // The Event is recorded just before the condition, perhaps in the second before.
  const earliest = Date.parse(since) - 1000
  const timeOf = ({ lastTimestamp = '' }: KubeEvent): number => Date.parse(lastTimestamp)
  const latest = events
    .filter((event) => event.type === 'Warning' && !(timeOf(event) < earliest))
    .toSorted((a, b) => timeOf(a) - timeOf(b))
    .at(-1)
  return OF_ANOTHER_FAILURE.test(latest?.message ?? '') ? undefined : latest?.message
}

/** An ExternalSecret that is set never to refresh by time has no interval to miss. */
function intervalMsOf({ spec }: ExternalSecret): number {
  if (spec?.refreshPolicy && spec.refreshPolicy !== 'Periodic') return Infinity
  if (spec?.refreshInterval === undefined) return HOUR_MS
  return parseGoDuration(spec.refreshInterval) || Infinity
}
