// What an Application brings to this cluster that the run judges by itself: children and Subscriptions.
import type { Settings } from '../../core/settings.ts'
import { awaitsApproval, type Subscription } from '../../features/operators/olm/subscription.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, type Kind, type Ref } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import { resourceRef, trackerOf, type Application, type ManagedResource } from './application.ts'
import type { Listing } from './listing.ts'
import { isAutomated, resourcesInGit } from './status.ts'
import { unhealthyResources, type Excuse } from './sync-verdict.ts'

const THIS_CLUSTER = /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/

export interface Branches {
  readonly children: readonly Ref[]
  readonly pendingChildren: readonly Ref[]
  readonly subscriptions: readonly Ref[]
  readonly isExcused: Excuse
}

export async function branchesOf(application: Application, listing: Listing, settings: Settings): Promise<Branches> {
  const [listed, subscriptions] = await Promise.all([
    localResources(application, listing, [KINDS.application, KINDS.applicationSet]),
    localResources(application, listing, [KINDS.subscription]),
  ])
  const isPending = ({ status }: ManagedResource): boolean => status !== 'Synced' && isAutomated(application)
  // A child that a sync has yet to create is its parent's concern.
  const children = await filter(
    listed,
    async (child) => child.status === 'Synced' || (await listing.get(resourceRef(child))) !== undefined,
  )

  const unhealthy = new Set(unhealthyResources(application))
  const chosen = await filter(subscriptions, async (resource) => {
    const live = unhealthy.has(resource) ? await listing.get<Subscription>(resourceRef(resource)) : undefined
    if (!live) return false
    // Argo CD before 3.5 calls a Subscription Progressing for as long as an upgrade waits for approval.
    const isHeld =
      resource.health?.status === 'Progressing' && awaitsApproval(live) && live.status?.installedCSV !== undefined
    return isHeld || isHealthIgnored(settings, live.metadata, live.spec.name)
  })
  const excused = new Set([...children, ...chosen].map(resourceRef).map(keyOf))
  return {
    children: children.map(resourceRef),
    pendingChildren: children.filter(isPending).map(resourceRef),
    subscriptions: subscriptions.filter((resource) => !isPending(resource)).map(resourceRef),
    isExcused: (resource) => excused.has(keyOf(resourceRef(resource))),
  }
}

/** Only a Secret says which cluster a destination's name means, so there the objects on this cluster have to show it. */
async function localResources(
  application: Application,
  listing: Listing,
  kinds: readonly Kind[],
): Promise<ManagedResource[]> {
  const { name, namespace } = application.metadata
  const destination = application.spec?.destination ?? {}
  const resources = resourcesInGit(application).filter((resource) =>
    kinds.some((kind) => isKind(resourceRef(resource), kind)),
  )
  if (THIS_CLUSTER.test(destination.server ?? '') || destination.name === 'in-cluster') return resources
  return filter(resources, async (resource) => {
    const live = await listing.get(resourceRef(resource))
    return live !== undefined && [name, `${namespace}_${name}`].includes(trackerOf(live) ?? '')
  })
}

async function filter<T>(items: readonly T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  const results = await Promise.all(items.map(test))
  return items.filter((_, index) => results[index])
}
