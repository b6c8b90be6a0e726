// The resources of an Application that the run looks at by itself: children, Subscriptions, and what is suspended.
import type { V1CronJob } from '@kubernetes/client-node'
import type { Settings } from '../../core/settings.ts'
import { awaitsApproval, type Subscription } from '../../features/operators/olm/subscription.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, type BuiltIn, type Kind, type Ref } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import type { ApplicationReader } from './application-reader.ts'
import { resourceRef, trackerOf, type Application, type ManagedResource } from './application.ts'
import { isAutomated, resourcesInGit } from './status.ts'
import { unhealthyResources, type Excuse } from './sync-verdict.ts'

const THIS_CLUSTER = /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/

export interface Branches {
  readonly children: readonly Ref[]
  readonly pendingChildren: readonly Ref[]
  readonly subscriptions: readonly Ref[]
  readonly suspended: readonly Ref[]
  readonly isExcused: Excuse
}

export async function branchesOf(
  application: Application,
  reader: ApplicationReader,
  settings: Settings,
): Promise<Branches> {
  const [listed, subscriptions, suspended] = await Promise.all([
    localResources(application, reader, [KINDS.application, KINDS.applicationSet]),
    localResources(application, reader, [KINDS.subscription]),
    suspendedResources(application, reader),
  ])
  const isPending = ({ status }: ManagedResource): boolean => status !== 'Synced' && isAutomated(application)
  // A child that a sync has yet to create, or that the credential may not read, is its parent's concern.
  const children = await filter(listed, async (child) =>
    child.status === 'Synced'
      ? reader.canRead(resourceRef(child))
      : (await reader.get(resourceRef(child))) !== undefined,
  )

  const unhealthy = new Set(unhealthyResources(application))
  const chosen = await filter(subscriptions, async (resource) => {
    const live = unhealthy.has(resource) ? await reader.get<Subscription>(resourceRef(resource)) : undefined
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
    suspended: suspended.map(resourceRef),
    isExcused: (resource) => excused.has(keyOf(resourceRef(resource))),
  }
}

/** Argo CD calls a suspended CronJob Healthy, or gives it no health, so only the object itself shows that. */
function suspendedResources(application: Application, reader: ApplicationReader): Promise<ManagedResource[]> {
  return filter(resourcesInGit(application), async (resource) => {
    if (resource.health?.status === 'Suspended') return true
    if (resource.kind !== KINDS.cronJob.kind || !isForThisCluster(application)) return false
    const live = await reader.get<BuiltIn<V1CronJob>>(resourceRef(resource))
    return live?.spec?.suspend === true
  })
}

export function isForThisCluster({ spec }: Application): boolean {
  return THIS_CLUSTER.test(spec?.destination?.server ?? '') || spec?.destination?.name === 'in-cluster'
}

/** Only a Secret says which cluster a destination's name means, so there the objects on this cluster have to show it. */
async function localResources(
  application: Application,
  reader: ApplicationReader,
  kinds: readonly Kind[],
): Promise<ManagedResource[]> {
  const { name, namespace } = application.metadata
  const resources = resourcesInGit(application).filter((resource) =>
    kinds.some((kind) => isKind(resourceRef(resource), kind)),
  )
  if (isForThisCluster(application)) return resources
  return filter(resources, async (resource) => {
    const live = await reader.get(resourceRef(resource))
    return live !== undefined && [name, `${namespace}_${name}`].includes(trackerOf(live) ?? '')
  })
}

async function filter<T>(items: readonly T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  const results = await Promise.all(items.map(test))
  return items.filter((_, index) => results[index])
}
