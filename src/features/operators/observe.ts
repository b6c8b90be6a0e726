import { Failure } from '../../core/problem.ts'
import { ApiError, unlessForbidden } from '../../kube/api-error.ts'
import { getEach } from '../../kube/by-name.ts'
import { KINDS, type Deployment, type Job, type Pod } from '../../kube/kinds.ts'
import { keyOf, type KubeObject, type Query, type Reader, type Ref } from '../../kube/objects.ts'
import { podsLabelled } from '../../kube/pods.ts'
import { catalogRef, offerFor, stateOf, type CatalogSource, type PackageManifest } from './olm/catalog.ts'
import { COPIED_FROM, isDeployed, type ClusterServiceVersion } from './olm/csv.ts'
import { requirementsOf } from './olm/dependencies.ts'
import { installs, needsApproval } from './olm/install-plan.ts'
import type { InstallPlan, Neighbourhood, Observation, Peers } from './olm/observation.ts'
import type { OperatorGroup } from './olm/operator-group.ts'
import { isInstalled, isReady, lacksCsv } from './olm/readiness.ts'
import { blamedCatalog, blamedNeighbour } from './olm/resolution.ts'
import { headAhead } from './olm/running.ts'
import { awaitsApproval, conditionMessage, type Subscription } from './olm/subscription.ts'
import { isUnpacking, jobsFor, UNPACK_REF } from './olm/unpacking.ts'

export const ORIGINAL_CSVS: Query = { ...KINDS.csv, labelSelector: `!${COPIED_FROM}` }
export const OPERATOR_DEPLOYMENTS: Query = { ...KINDS.deployment, labelSelector: `olm.owner.kind=${KINDS.csv.kind}` }

/** Reads only as far down as the trouble goes. */
export async function observeOperator(read: Reader, ref: Ref): Promise<Observation | undefined> {
  const subscription = await read.get<Subscription>(ref)
  if (!subscription) return undefined
  const query = { ...OPERATOR_DEPLOYMENTS, namespace: ref.namespace }
  const [version, offers, all] = await Promise.all([
    readVersion(read, subscription),
    readOffers(read, subscription),
    subscription.status?.currentCSV ? read.list<Deployment>(query).catch(unlessForbidden) : [],
  ])
  const { csv } = version
  const names = (csv?.spec?.install?.spec?.deployments ?? []).map(({ name }) => name)
  const deployments =
    all?.filter(({ metadata }) => names.includes(metadata.name)) ?? (await getEach<Deployment>(read, query, names))
  const basics = { subscription, ...version, offers, deployments }
  const [peers, details] = await Promise.all([
    // Until then the dependencies share the operator's plan, and so its fate.
    csv && isDeployed(csv) && requirementsOf(csv).length > 0 ? readPeers(read, subscription) : undefined,
    isReady(basics) ? readUpgradePath(read, basics) : readProgress(read, basics),
  ])
  return { ...basics, ...details, peers }
}

/** Lists the package's manifests, because a GET by name picks at random among the catalogs that have the package. */
export function readOffers(read: Pick<Reader, 'list'>, { spec }: Subscription): Promise<PackageManifest[] | undefined> {
  const query = {
    ...KINDS.packageManifest,
    namespace: spec.sourceNamespace,
    fieldSelector: `metadata.name=${spec.name}`,
  }
  return read.list<PackageManifest>(query).catch(unlessUnanswered)
}

/** For `catch`, on a read from the package server, which may refuse or hang. OLM can install without it. */
export function unlessUnanswered(error: unknown): undefined {
  const isUnanswered = error instanceof Failure && error.problems[0]?.code === 'API_UNAVAILABLE'
  if (isUnanswered || error instanceof ApiError) return undefined
  throw error
}

/** OLM moves `currentCSV` to an upgrade before anyone approves it, while the installed version runs on. */
async function readVersion(read: Reader, subscription: Subscription): Promise<Pick<Observation, 'csv' | 'isHeld'>> {
  const { currentCSV, installedCSV } = subscription.status ?? {}
  const readCsv = async (name: string | undefined): Promise<ClusterServiceVersion | undefined> =>
    name ? read.get({ ...KINDS.csv, namespace: subscription.metadata.namespace, name }) : undefined
  const [csv, installed] = await Promise.all([
    readCsv(currentCSV),
    installedCSV === currentCSV ? undefined : readCsv(installedCSV),
  ])
  if (csv || !installed) return { csv }
  const isHeld = awaitsApproval(subscription) || needsApproval(await readPlan(read, subscription))
  return isHeld ? { csv: installed, isHeld } : {}
}

/** For an operator that runs: what may keep it from its upgrades. */
async function readUpgradePath(read: Reader, basics: Observation): Promise<Partial<Observation>> {
  const { subscription, offers } = basics
  const isUnresolved = conditionMessage(subscription, 'ResolutionFailed') !== undefined
  const [catalogs, unpacking, neighbourhood] = await Promise.all([
    isUnresolved || !offerFor(subscription, offers) ? readCatalogs(read, subscription) : undefined,
    headAhead(basics) && isUnpacking(subscription) ? readUnpacking(read, basics) : undefined,
    isUnresolved ? readNeighbourhood(read, subscription) : undefined,
  ])
  return { catalogs, unpacking, neighbourhood }
}

/** For an operator that is not ready: how far OLM has come. */
async function readProgress(read: Reader, basics: Observation): Promise<Partial<Observation>> {
  const { subscription, csv, isHeld } = basics
  const { namespace: name = '' } = subscription.metadata
  const isInstalling = csv !== undefined && !isInstalled(basics)
  const [namespace, groups, plan, pods] = await Promise.all([
    read.get({ ...KINDS.namespace, name }).catch(unlessForbidden),
    read.list<OperatorGroup>({ ...KINDS.operatorGroup, namespace: name }),
    isHeld ? undefined : readPlan(read, subscription),
    isInstalling ? readOperatorPods(read, csv) : undefined,
  ])
  const progress = { ...basics, namespace, groups, plan, pods }

  const isUnresolved = conditionMessage(subscription, 'ResolutionFailed') !== undefined
  const awaitsPlan = csv ? !isInstalling : !plan
  const needsNeighbours = (awaitsPlan && isUnresolved) || needsApproval(plan) || lacksCsv(progress)
  const [catalogs, unpacking, neighbourhood] = await Promise.all([
    awaitsPlan ? readCatalogs(read, subscription) : undefined,
    awaitsPlan && isUnpacking(subscription) ? readUnpacking(read, progress) : undefined,
    needsNeighbours ? readNeighbourhood(read, subscription) : undefined,
  ])
  return { ...progress, catalogs, unpacking, neighbourhood }
}

/** Returns the Subscription's latest plan, if that is the one that installs `currentCSV`. */
async function readPlan(read: Reader, { metadata, status }: Subscription): Promise<InstallPlan | undefined> {
  const name = status?.installPlanRef?.name
  const plan = name && (await read.get<InstallPlan>({ ...KINDS.installPlan, namespace: metadata.namespace, name }))
  return plan && installs(plan, status.currentCSV) ? plan : undefined
}

async function readOperatorPods(read: Reader, csv: ClusterServiceVersion): Promise<Pod[]> {
  const deployments = csv.spec?.install?.spec?.deployments ?? []
  return (await Promise.all(deployments.map(({ spec }) => readPods(read, csv, spec?.selector?.matchLabels)))).flat()
}

async function readPeers(read: Reader, { metadata: { namespace } }: Subscription): Promise<Peers> {
  const [subscriptions, csvs] = await Promise.all([
    read.list<Subscription>({ ...KINDS.subscription, namespace }),
    read.list<ClusterServiceVersion>({ ...ORIGINAL_CSVS, namespace }),
  ])
  return { subscriptions, csvs }
}

export async function readCatalogs(read: Reader, subscription: Subscription): Promise<Observation['catalogs']> {
  const own = catalogRef(subscription)
  const blamed = blamedCatalog(subscription)
  const refs = blamed && keyOf(blamed) !== keyOf(own) ? [own, blamed] : [own]
  const sources = await Promise.all(refs.map((ref) => read.get<CatalogSource>(ref)))
  return Promise.all(
    sources
      .filter((source) => source !== undefined)
      .map(async (source) => {
        const labels = { 'olm.catalogSource': source.metadata.name }
        return { source, pods: stateOf(source) === 'READY' ? [] : await readPods(read, source, labels) }
      }),
  )
}

async function readUnpacking(read: Reader, { subscription, offers }: Observation): Promise<Observation['unpacking']> {
  const namespace = subscription.spec.sourceNamespace
  const [all, pods] = await Promise.all([
    read.list<Job>({ ...KINDS.job, namespace, labelSelector: UNPACK_REF }),
    read.list<Pod>({ ...KINDS.pod, namespace, labelSelector: 'job-name' }),
  ])
  const jobs = jobsFor(subscription, offers, all)
  const names = new Set<string | undefined>(jobs.map(({ metadata }) => metadata.name))
  return { jobs, pods: pods.filter(({ metadata }) => names.has(metadata.labels?.['job-name'])) }
}

async function readNeighbourhood(read: Reader, subscription: Subscription): Promise<Neighbourhood> {
  const { namespace } = subscription.metadata
  // The CSVs are read first, so that the Subscription or plan that made each one is seen as well.
  const csvs = await read.list<ClusterServiceVersion>({ ...ORIGINAL_CSVS, namespace })
  const [subscriptions, plans] = await Promise.all([
    read.list<Subscription>({ ...KINDS.subscription, namespace }),
    read.list<InstallPlan>({ ...KINDS.installPlan, namespace }),
  ])
  const blamed = blamedNeighbour(subscription, subscriptions)
  if (!blamed) return { subscriptions, csvs, plans }
  const [catalog, offers] = await Promise.all([read.get<CatalogSource>(catalogRef(blamed)), readOffers(read, blamed)])
  return { subscriptions, csvs, plans, blamedSupply: { catalog, offers } }
}

async function readPods(read: Reader, owner: KubeObject, labels: Record<string, string> = {}): Promise<Pod[]> {
  const query = podsLabelled(owner.metadata.namespace, labels)
  return query.labelSelector ? read.list<Pod>(query) : []
}
