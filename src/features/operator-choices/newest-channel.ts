import { ready, waiting } from '../../core/verdict.ts'
import { describe } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { readCatalogs, readOffers } from '../operators/observe.ts'
import { offerFor, type PackageManifest } from '../operators/olm/catalog.ts'
import { compareVersions } from '../operators/olm/channels.ts'
import { catalogOutage } from '../operators/olm/resolution.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import type { Choice } from './choice.ts'

/** The channel in gitops/bootstrap, and the last minor version of OpenShift for which Red Hat documents it. */
export const BUNDLED_PIN = { channel: 'gitops-1.19', documentedUpTo: '4.21' }

const NUMBERED = /^gitops-\d+\.\d+$/
/** How long the package server may trail a catalog that has begun to serve. */
const LISTING_MS = 60_000
const POLL_MS = 1_000

interface ExplainedChoice {
  readonly choice: Choice
  readonly notice: string
}

export function hasNumberedChannel({ spec }: Subscription): boolean {
  return NUMBERED.test(spec.channel ?? '')
}

export function outgrowsPin({ spec }: Subscription, openshift: string | undefined): boolean {
  const minor = openshift?.split('.', 2).join('.')
  return spec.channel === BUNDLED_PIN.channel && compareVersions(minor, BUNDLED_PIN.documentedUpTo) > 0
}

/** For a new cluster: the catalog's newest numbered channel of OpenShift GitOps, if the pinned one does not suit it. */
export function newestChannel(
  subscription: Subscription,
  offer: PackageManifest,
  openshift: string | undefined,
): ExplainedChoice | undefined {
  const { name, channel: pin } = subscription.spec
  const offered = (offer.status?.channels ?? []).map((one) => one.name).filter((one) => NUMBERED.test(one))
  const channel = offered.toSorted(compareVersions).at(-1)
  const lacksPin = !offered.some((one) => one === pin)
  if (!channel || channel === pin || !(lacksPin || outgrowsPin(subscription, openshift))) return undefined
  const reason = lacksPin
    ? `the catalog has no ${pin}`
    : `${pin} is documented only up to OpenShift ${BUNDLED_PIN.documentedUpTo}`
  return {
    choice: { kind: 'automatic-channel', package: name, channel },
    notice: `${name} gets channel ${channel}, the newest numbered one in the catalog, because ${reason}. It stays there until operator-channels names another.`,
  }
}

/** Like `newestChannel`, for a catalog that did not serve in preflight, such as one that needs the pull secret. */
export async function chooseOnceServed(
  run: Run,
  subscription: Subscription,
  openshift: string | undefined,
): Promise<Choice | undefined> {
  const { name, channel } = subscription.spec
  if (!run.policy.writes) {
    run.log.notice(`${name} gets the newest numbered channel in place of ${channel}, once the catalog tells which.`)
    return undefined
  }
  const offer = await awaitOffer(run, subscription)
  if (!offer) {
    run.log.warning(
      `OLM's package server does not list ${name}, so it gets ${channel}, which is not documented for this version of OpenShift. Name a later channel in operator-channels.`,
    )
  }
  const newest = offer && newestChannel(subscription, offer, openshift)
  if (newest) run.log.notice(newest.notice)
  return newest?.choice
}

/** Returns undefined if the catalog serves, and its package is still not listed. */
async function awaitOffer(run: Run, subscription: Subscription): Promise<PackageManifest | undefined> {
  let offer: PackageManifest | undefined
  let endsAt: number | undefined
  await run.waits.until(describe(subscription), async (read) => {
    offer = offerFor(subscription, await readOffers(run.kube, subscription))
    if (offer) return ready
    const outage = catalogOutage({ subscription, catalogs: await readCatalogs(read, subscription) })
    if (outage) return outage
    endsAt ??= performance.now() + run.deadline.patience(LISTING_MS)
    if (performance.now() >= endsAt) return ready
    return { ...waiting("OLM's package server does not list its channels yet"), recheckMs: POLL_MS }
  })
  return offer
}
