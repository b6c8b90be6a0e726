// From a Subscription to its InstallPlan, with the statuses that mislead on a real cluster.
import { idOf } from '../../api/mirror.ts'
import { condition, conditionOf, hashOf, isTrue, manifest, now } from '../../api/objects.ts'
import { podTemplate } from '../kubelet.ts'
import { each } from '../loop.ts'
import { catalogsFor, isCopy, isServing, resolve, sourceOf } from './resolver.ts'

const KINDS = ['Subscription', 'OperatorGroup', 'CatalogSource', 'InstallPlan', 'ClusterServiceVersion', 'Job']
const DEADLINE = ['DeadlineExceeded', 'Job was active longer than specified deadline']
const UNPACK_LABEL = 'operatorframework.io/bundle-unpack-ref'

export class Subscriptions {
  #cluster
  /** By the Subscription's UID: `{csv, plan}`. */
  #assigned = new Map()
  /** By namespace: the failure, and what was there when it came about. */
  #failures = new Map()

  constructor(cluster) {
    this.#cluster = cluster
  }

  start() {
    const cluster = this.#cluster
    cluster.kubelet.rules.push(({ metadata: { labels } }) => {
      return cluster.olm.faults.get(labels?.['olm.unpacks'])?.startsWith('failed-unpack') ? { fault: 'image-pull' } : {}
    })
    cluster.control('subscriptions', KINDS, () => {
      const namespaces = new Set(cluster.peekAll('Subscription').map(({ metadata }) => metadata.namespace))
      return each([...namespaces], (namespace) => this.#reconcile(namespace))
    })
  }

  #currentOf = (subscription) => this.#assigned.get(subscription.metadata.uid)?.csv ?? subscription.status?.currentCSV

  async #reconcile(namespace) {
    const cluster = this.#cluster
    const subscriptions = () => cluster.peekAll('Subscription', namespace)
    const noticed = ({ metadata }) =>
      cluster.elapsed(`notice ${metadata.uid} ${metadata.generation}`, cluster.delays.lag)
    if (cluster.olm.isPaused || !subscriptions().every(noticed)) return
    // With no OperatorGroup, or two, nothing happens and nothing is said.
    const shared = cluster.peekAll('OperatorGroup', namespace).length === 1 ? await this.#advance(namespace) : []
    await each(subscriptions(), (one) => cluster.setStatus(one, this.#statusOf(one, shared)))
  }

  /** Returns the conditions that every Subscription of the namespace gets. */
  async #advance(namespace) {
    const cluster = this.#cluster
    const triggers = this.#triggersOf(namespace)
    const old = this.#failures.get(namespace)
    if (old && triggers.every((trigger) => old.triggers.includes(trigger))) return [old.failure]
    const { failure, steps } = resolve(cluster, namespace, this.#currentOf)
    this.#failures.set(namespace, failure && { failure, triggers })
    if (failure) return [failure]
    const isDue = ({ csv, replaces }) =>
      !replaces || cluster.elapsed(`upgrade ${namespace}/${csv}`, cluster.olm.lags.upgrade)
    if (steps.length === 0 || !steps.every(isDue)) return []

    const jobs = await Promise.all(steps.map((step) => this.#unpack(step)))
    const failed = jobs.map((job) => conditionOf(job, 'Failed')).find(Boolean)
    if (failed) {
      const message = `bundle unpacking failed. Reason: ${failed.reason}, and Message: ${failed.message}`
      return [condition('BundleUnpackFailed', true, 'BundleUnpackFailed', message)]
    }
    if (!jobs.every((job) => isTrue(job, 'Complete')))
      return [condition('BundleUnpacking', true, 'UnpackingInProgress')]
    await this.#plan(namespace, steps)
    return []
  }

  /** Only something new starts a resolution: the removal of a Subscription or catalog does not. */
  #triggersOf(namespace) {
    const cluster = this.#cluster
    const csvs = cluster.peekAll('ClusterServiceVersion', namespace).filter((csv) => !isCopy(csv))
    return [
      ...cluster
        .peekAll('Subscription', namespace)
        .map(({ metadata, spec }) => hashOf([metadata.uid, metadata.annotations, spec])),
      ...catalogsFor(cluster, namespace)
        .filter((catalog) => isServing(cluster, catalog))
        .map(({ metadata }) => metadata.resourceVersion),
      `${csvs.length} CSVs`,
    ]
  }

  /** The Job is named after the bundle, so a failed one stays in the way until somebody deletes it. */
  async #unpack({ pkg, csv, version, source }) {
    const cluster = this.#cluster
    const name = hashOf(csv, 63)
    const labels = { [UNPACK_LABEL]: name, 'olm.managed': 'true' }
    const pod = { labels: { ...labels, 'olm.unpacks': pkg.name }, restartPolicy: 'Never' }
    const template = podTemplate('pull', `${pkg.image}-bundle:v${version}`, pod)
    const [pull] = template.spec.containers
    Object.assign(template.spec, { initContainers: [pull], containers: [{ ...pull, name: 'extract' }] })
    const spec = { backoffLimit: 3, template }
    const job = await cluster.ensure(manifest('Job', `${source.split('/')[0]}/${name}`, { metadata: { labels }, spec }))
    const fault = cluster.olm.faults.get(pkg.name)
    const isActive = !job.status.conditions
    if (
      isActive &&
      fault?.startsWith('failed-unpack') &&
      cluster.elapsed(`unpack ${job.metadata.uid}`, cluster.delays.operator)
    ) {
      await cluster.jobs.fail(job, ...DEADLINE)
      if (fault === 'failed-unpack-once') cluster.olm.heal(pkg.name)
    }
    return job
  }

  /** One Manual Subscription makes the namespace's plan Manual, and a plan takes in all that still waits. */
  async #plan(namespace, steps) {
    const cluster = this.#cluster
    const subscriptions = cluster.peekAll('Subscription', namespace)
    const plans = cluster.peekAll('InstallPlan', namespace)
    const waiting = subscriptions.filter((one) => this.#planOf(one)?.spec.approved === false)
    const wanting = [...waiting, ...steps.flatMap(({ subscription }) => subscription ?? [])]
    const names = [
      ...waiting.flatMap((one) => this.#planOf(one).spec.clusterServiceVersionNames),
      ...steps.map(({ csv }) => csv),
    ]
    const manual = subscriptions.some(({ spec }) => spec.installPlanApproval === 'Manual')
    const ownerReferences = wanting.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
      apiVersion,
      kind,
      name,
      uid,
    }))
    const spec = {
      approval: manual ? 'Manual' : 'Automatic',
      approved: !manual,
      clusterServiceVersionNames: [...new Set(names)],
      generation: plans.length + 1,
    }
    const name = `install-${hashOf([namespace, cluster.mirror.revision], 5)}`
    const plan = await cluster.create(
      manifest('InstallPlan', `${namespace}/${name}`, { metadata: { ownerReferences }, spec }),
    )
    for (const one of wanting) {
      const csv = steps.find(({ subscription }) => subscription === one)?.csv ?? this.#currentOf(one)
      this.#assigned.set(one.metadata.uid, { csv, plan: name })
    }
    // OLM subscribes to a dependency by itself.
    await each(
      steps.filter(({ subscription }) => !subscription),
      async ({ pkg, csv, source }) => {
        const [sourceNamespace, catalog] = source.split('/')
        const id = `${namespace}/${pkg.name}-${pkg.defaultChannel}-${catalog}-${sourceNamespace}`
        const wanted = {
          name: pkg.name,
          channel: pkg.defaultChannel,
          source: catalog,
          sourceNamespace,
          startingCSV: csv,
        }
        const metadata = { labels: { 'olm.managed': 'true' }, annotations: { 'olm.generated-by': name } }
        const created = await cluster.create(
          manifest('Subscription', id, { metadata, spec: { ...wanted, installPlanApproval: 'Automatic' } }),
        )
        this.#assigned.set(created.metadata.uid, { csv, plan: plan.metadata.name })
      },
    )
  }

  #planOf({ metadata, status }) {
    const name = this.#assigned.get(metadata.uid)?.plan ?? status?.installPlanRef?.name
    return this.#cluster.peek('InstallPlan', `${metadata.namespace}/${name}`)
  }

  #statusOf(subscription, shared) {
    const cluster = this.#cluster
    const { namespace } = subscription.metadata
    const currentCSV = this.#currentOf(subscription)
    const plan = this.#planOf(subscription)
    // "Installed" only means that a CSV of that name exists.
    const exists = Boolean(cluster.peek('ClusterServiceVersion', `${namespace}/${currentCSV}`))
    const source = sourceOf(subscription)
    const health = catalogsFor(cluster, namespace).some((catalog) => idOf(catalog) === source)
      ? condition(
          'CatalogSourcesUnhealthy',
          false,
          'AllCatalogSourcesHealthy',
          'all available catalogsources are healthy',
        )
      : condition(
          'CatalogSourcesUnhealthy',
          true,
          'UnhealthyCatalogSourceFound',
          `targeted catalogsource ${source} missing`,
        )
    const phase = plan?.status?.phase
    const planConditions = {
      RequiresApproval: [condition('InstallPlanPending', true, phase)],
      Installing: [condition('InstallPlanPending', true, phase)],
      Failed: [condition('InstallPlanFailed', true, 'InstallComponentFailed', plan?.status?.message)],
    }
    return {
      lastUpdated: now(),
      conditions: [health, ...shared, ...(planConditions[phase] ?? [])],
      currentCSV,
      installedCSV: exists ? currentCSV : subscription.status?.installedCSV,
      state: currentCSV && (exists ? 'AtLatestKnown' : 'UpgradePending'),
      installPlanGeneration: plan?.spec.generation,
      installPlanRef: plan && { apiVersion: plan.apiVersion, kind: plan.kind, namespace, name: plan.metadata.name },
    }
  }
}
