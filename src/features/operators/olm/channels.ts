import coerce from 'semver/functions/coerce.js'
import type { Problem } from '../../../core/problem.ts'
import { describe } from '../../../kube/objects.ts'
import type { Channel, PackageManifest } from './catalog.ts'
import { propertyOf, type ClusterServiceVersion } from './csv.ts'
import { ocCommand, WHERE_TO_EDIT, type Subscription } from './subscription.ts'

const MINOR_CHANNEL = /^(\D*)(\d+\.\d+)$/

export function channelName(subscription: Subscription, offer: PackageManifest | undefined): string {
  return subscription.spec.channel ?? offer?.status?.defaultChannel ?? ''
}

export function channelOf(subscription: Subscription, offer: PackageManifest | undefined): Channel | undefined {
  return offer?.status?.channels?.find(({ name }) => name === channelName(subscription, offer))
}

export function holds(channel: Channel, csvName: string): boolean {
  return channel.currentCSV === csvName || (channel.entries ?? []).some(({ name }) => name === csvName)
}

/** Returns a problem if the catalog lacks the channel or the starting CSV, or if the channel would be a downgrade. */
export function channelProblem(
  subscription: Subscription,
  offer: PackageManifest,
  installed: ClusterServiceVersion | undefined,
): Problem | undefined {
  const { name, source, startingCSV } = subscription.spec
  const object = describe(subscription)
  const channel = channelOf(subscription, offer)
  if (!channel) {
    const known = (offer.status?.channels ?? []).map((other) => other.name).join(', ')
    return {
      code: 'CHANNEL_MISSING',
      object,
      cause: `package ${name} in catalog ${source} has no channel ${channelName(subscription, offer)}; it has ${known}`,
      fix: `Set spec.channel to one of those. ${WHERE_TO_EDIT}`,
    }
  }
  if (installed) {
    const isDowngrade = compareVersions(channel.currentCSVDesc?.version, installed.spec?.version) < 0
    return isDowngrade && !holds(channel, installed.metadata.name)
      ? channelUnreachable(subscription, channel, installed)
      : undefined
  }
  if (!startingCSV || subscription.status?.currentCSV || !channel.entries?.length || holds(channel, startingCSV)) {
    return undefined
  }
  return {
    code: 'CHANNEL_MISSING',
    object,
    cause: `channel ${channel.name} of package ${name} has no ${startingCSV}; its newest is ${channel.currentCSV}`,
    fix: `Correct or remove spec.startingCSV. ${WHERE_TO_EDIT}`,
  }
}

export function channelUnreachable(subscription: Subscription, channel: Channel, csv: ClusterServiceVersion): Problem {
  return {
    code: 'CHANNEL_UNREACHABLE',
    object: describe(subscription),
    cause: `OLM has planned no upgrade from the installed ${csv.metadata.name} to channel ${channel.name}, which ends at ${channel.currentCSV}`,
    fix: `Set spec.channel to one that holds or upgrades the installed version; OLM never downgrades. ${WHERE_TO_EDIT}\nOr remove the operator and run again: ${ocCommand('delete', subscription)} && ${ocCommand('delete', csv)}`,
  }
}

/** The later channels of a series such as `gitops-1.19`, newest first. `latest` belongs to no series. */
export function newerChannels(subscription: Subscription, offer: PackageManifest | undefined): Channel[] {
  const [, series, version] = MINOR_CHANNEL.exec(channelName(subscription, offer)) ?? []
  return (offer?.status?.channels ?? [])
    .filter(({ name }) => {
      const [, otherSeries, otherVersion] = MINOR_CHANNEL.exec(name) ?? []
      return otherSeries === series && compareVersions(otherVersion, version) > 0
    })
    .sort((a, b) => compareVersions(b.name, a.name))
}

/** OLM does not enforce maxOpenShiftVersion, so it shows only in the message of whatever else refuses the operator. */
export function tooNewProblem(
  subscription: Subscription,
  offer: PackageManifest | undefined,
  message: string,
  openshift: string | undefined,
): Problem | undefined {
  if (!/maxOpenShiftVersion/i.test(message)) return undefined
  return {
    code: 'OPENSHIFT_TOO_NEW',
    object: describe(subscription),
    cause: `channel ${channelName(subscription, offer)} does not support this OpenShift version: ${message}`,
    fix: `${moveAdvice(subscription, offer, (limit) => compareMinors(limit, openshift) >= 0)} ${WHERE_TO_EDIT}`,
  }
}

/** A warning if OLM will refuse the cluster's next minor upgrade because of this CSV. */
export function upgradeBlock(
  subscription: Subscription,
  offer: PackageManifest | undefined,
  csv: ClusterServiceVersion,
  openshift: string | undefined,
): string | undefined {
  const allowsUpgrade = (limit: string): boolean => compareMinors(limit, openshift) > 0
  const limit = openShiftLimit(csv.metadata.annotations)
  if (!limit || !openshift || allowsUpgrade(limit)) return undefined
  return `${csv.metadata.name} has maxOpenShiftVersion ${limit}, which holds back minor upgrades of this ${openshift} cluster. ${moveAdvice(subscription, offer, allowsUpgrade)}`
}

function moveAdvice(
  subscription: Subscription,
  offer: PackageManifest | undefined,
  suffices: (limit: string) => boolean,
): string {
  const target = newerChannels(subscription, offer).find(({ currentCSVDesc }) => {
    const limit = openShiftLimit(currentCSVDesc?.annotations)
    return !limit || suffices(limit)
  })
  return target
    ? `Set spec.channel of ${describe(subscription)} to ${target.name}.`
    : `The catalog shows no later numbered channel that goes further: move ${describe(subscription)} when one appears.`
}

function openShiftLimit(annotations: Readonly<Record<string, string>> | undefined): string | undefined {
  const limit = propertyOf(annotations, 'olm.maxOpenShiftVersion')
  return typeof limit === 'string' || typeof limit === 'number' ? String(limit) : undefined
}

/** Compares two versions, and returns zero when either is unknown. */
export function compareVersions(a: string | undefined, b: string | undefined): number {
  const [first, second] = [coerce(a), coerce(b)]
  return first && second ? first.compare(second) : 0
}

function compareMinors(a: string, b: string | undefined): number {
  const minor = (version?: string): string | undefined => version?.split('.', 2).join('.')
  return compareVersions(minor(a), minor(b))
}
