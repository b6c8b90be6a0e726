// Decides, for one namespace, which bundles to install next. One bad Subscription fails them all.
import { idOf } from '../../api/mirror.ts'
import { condition } from '../../api/objects.ts'
import { bundlesOf, isNewer, MARKETPLACE } from './packages.ts'

export const isServing = (cluster, catalog) =>
  catalog.status?.connectionState?.lastObservedState === 'READY' || cluster.olm.isUnreported(catalog)
export const isCopy = (csv) => Boolean(csv.metadata.labels?.['olm.copiedFrom'])
export const sourceOf = ({ spec }) => `${spec.sourceNamespace}/${spec.source}`

export function catalogsFor(cluster, namespace) {
  return cluster
    .peekAll('CatalogSource')
    .filter(({ metadata }) => [namespace, MARKETPLACE].includes(metadata.namespace))
}

/** Returns `{failure}`, a condition, or `{steps}`: bundles, each with the Subscription that wants it, if any. */
export function resolve(cluster, namespace, currentOf) {
  const catalogs = catalogsFor(cluster, namespace)
  const down = catalogs.find((catalog) => !isServing(cluster, catalog))
  if (down) {
    const message = `error using catalogsource ${idOf(down)}: failed to list bundles: rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial tcp 172.30.0.10:50051: connect: connection refused"`
    return { failure: condition('ResolutionFailed', true, 'ErrorPreventedResolution', message) }
  }

  const subscriptions = cluster.peekAll('Subscription', namespace)
  const csvs = cluster.peekAll('ClusterServiceVersion', namespace).filter((csv) => !isCopy(csv))
  const steps = []
  for (const subscription of subscriptions) {
    const problem = problemOf(cluster.olm, subscription, { catalogs, subscriptions, csvs, currentOf })
    if (problem) {
      const message = `constraints not satisfiable: ${problem}, subscription ${subscription.metadata.name} exists`
      return { failure: condition('ResolutionFailed', true, 'ConstraintsNotSatisfiable', message) }
    }
    const bundle = nextBundle(cluster.olm, subscription, currentOf(subscription), csvs)
    if (bundle)
      steps.push({ ...bundle, subscription, source: sourceOf(subscription), replaces: currentOf(subscription) })
  }
  // What an installed operator requires is a constraint too, so a dependency that was removed comes back.
  const running = subscriptions
    .filter((subscription) => csvs.some(({ metadata }) => metadata.name === currentOf(subscription)))
    .map((subscription) => ({ pkg: cluster.olm.packages.get(subscription.spec.name), source: sourceOf(subscription) }))
  for (const { pkg, source } of [...steps, ...running]) {
    for (const dependency of pkg.dependencies.map((name) => cluster.olm.packages.get(name))) {
      const present = [...subscriptions.map(({ spec }) => spec.name), ...steps.map((step) => step.pkg.name)]
      const installed = csvs.some(({ metadata }) => metadata.name.startsWith(`${dependency.name}.v`))
      if (present.includes(dependency.name) || installed) continue
      steps.push({ ...bundlesOf(dependency, dependency.defaultChannel).at(-1), source })
    }
  }
  return { steps }
}

function problemOf(olm, subscription, { catalogs, subscriptions, csvs, currentOf }) {
  const { metadata, spec } = subscription
  const reference = `referenced by subscription ${metadata.name}`
  const pkg = olm.packages.get(spec.name)
  if (!catalogs.some((catalog) => idOf(catalog) === sourceOf(subscription))) {
    return `no operators found from catalog ${spec.source} in namespace ${spec.sourceNamespace} ${reference}`
  }
  if (pkg?.catalog !== spec.source) return `no operators found in package ${spec.name} in the catalog ${reference}`
  const channel = spec.channel ?? pkg.defaultChannel
  const bundles = bundlesOf(pkg, channel)
  const where = `in channel ${channel} of package ${spec.name} in the catalog ${reference}`
  if (!bundles) return `no operators found ${where}`
  if (spec.startingCSV && !currentOf(subscription) && !bundles.some(({ csv }) => csv === spec.startingCSV)) {
    return `no operators found with name ${spec.startingCSV} ${where}`
  }

  const offered = `${spec.source}/${spec.sourceNamespace}/${channel}/${bundles.at(-1).csv}`
  const clash = (csv) => `@existing/${metadata.namespace}//${csv} and ${offered} originate from package ${spec.name}`
  const requirement = `subscription ${metadata.name} requires ${offered}`
  const twin = subscriptions.find((other) => other !== subscription && other.spec.name === spec.name)
  if (twin) {
    return `${clash(currentOf(twin) ?? bundles.at(-1).csv)}, subscription ${twin.metadata.name} exists, ${requirement}`
  }
  const orphan = !currentOf(subscription) && csvs.find((csv) => olm.bundleNamed(csv.metadata.name)?.pkg === pkg)
  if (!orphan) return undefined
  const { name } = orphan.metadata
  return `${clash(name)}, clusterserviceversion ${name} exists and is not referenced by a subscription, ${requirement}`
}

/** Upgrades go one step at a time, and never back. A deleted CSV is not installed again. */
function nextBundle(olm, { spec }, current, csvs) {
  const pkg = olm.packages.get(spec.name)
  const bundles = bundlesOf(pkg, spec.channel ?? pkg.defaultChannel)
  if (!current) return bundles.find(({ csv }) => csv === spec.startingCSV) ?? bundles.at(-1)
  if (csvs.find(({ metadata }) => metadata.name === current)?.status?.phase !== 'Succeeded') return undefined
  return bundles.find(({ version }) => isNewer(version, olm.bundleNamed(current).version))
}
