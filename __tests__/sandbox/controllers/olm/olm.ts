// OLM Classic: its knobs, its catalogs, and the controllers in this folder.
import { idOf } from '../../api/mirror.ts'
import { condition, isOwnedBy, isTrue, manifest, now } from '../../api/objects.ts'
import { podTemplate } from '../kubelet.ts'
import { each } from '../loop.ts'
import { runCsvs } from './csvs.ts'
import { runInstallPlans } from './install-plans.ts'
import { bundleOf, isNewer, MARKETPLACE, packageManifest, PACKAGES, withDefaults } from './packages.ts'
import { Subscriptions } from './subscriptions.ts'

const DEFAULT_CATALOGS = ['redhat-operators', 'community-operators']
const POD_FAULTS = ['image-pull', 'unschedulable', 'crash-loop', 'slow']
const FAULTS = [
  ...POD_FAULTS,
  'failed-plan',
  'unmet-requirement',
  'failed-unpack',
  'failed-unpack-once',
  'max-openshift-version',
]

export class Olm {
  packages = new Map(PACKAGES.map((pkg) => [pkg.name, withDefaults(pkg)]))
  /** By package. */
  faults = new Map()
  /** In milliseconds: how long a busy OLM takes to plan the next upgrade, and to apply a Subscription's `config`. */
  lags = { upgrade: 0, config: 0 }
  isPaused = false
  #cluster
  #catalogStates = new Map()
  #unlisted = []
  #stuckPods = new Set()
  #passes = 0

  constructor(cluster) {
    this.#cluster = cluster
  }

  fail(name, fault) {
    if (!FAULTS.includes(fault)) throw new Error(`Unknown fault ${fault}. Known: ${FAULTS.join(', ')}.`)
    this.faults.set(name, fault)
    this.#cluster.loop.wake()
  }

  heal(name) {
    this.faults.delete(name)
    this.#cluster.loop.wake()
  }

  /** Stops OLM's work on Subscriptions and CSVs, whose statuses stay as they are. */
  async pause() {
    this.isPaused = true
    await this.#cluster.settle()
  }

  resume() {
    this.isPaused = false
    this.#cluster.loop.wake()
  }

  /** The package server refills after a restart, and lacks these packages. OLM itself still finds them. */
  async unlist(...names) {
    this.#unlisted = names
    await this.#catalogsCaughtUp()
  }

  async addPackage(...packages) {
    for (const pkg of packages) this.packages.set(pkg.name, withDefaults(pkg))
    await this.#catalogsCaughtUp()
  }

  /** `state` is ready, down, starting, needs-pull-secret, or unreported: it serves, and its status does not say so. */
  async setCatalog(name, state) {
    this.#catalogStates.set(name, state)
    const spec = { sourceType: 'grpc', image: `registry.redhat.io/redhat/${name}-index:v4.20` }
    await this.#cluster.ensure(manifest('CatalogSource', `${MARKETPLACE}/${name}`, { spec }))
    await this.#catalogsCaughtUp()
  }

  isUnreported = (catalog) => this.#catalogStates.get(catalog.metadata.name) === 'unreported'

  /** The package and version behind a CSV's name. */
  bundleNamed(csv = '') {
    const [, name, version] = /^(.+?)\.v(\d.*)$/.exec(csv) ?? []
    return this.packages.has(name) ? bundleOf(this.packages.get(name), version) : undefined
  }

  /** The version of the operator whose pod is ready, if any. */
  runningVersion(name) {
    const isRunning = (pod) => pod.metadata.annotations?.['olm.package'] === name && isTrue(pod, 'Ready')
    return this.#cluster.peekAll('Pod').find(isRunning)?.spec.containers[0].image.split(':v')[1]
  }

  async start() {
    const cluster = this.#cluster
    if (!cluster.options.olm) return
    cluster.kubelet.rules.push((pod) => {
      const name = pod.metadata.annotations?.['olm.package']
      const fault = POD_FAULTS.find((one) => one === this.faults.get(name))
      if (this.#stuckPods.has(idOf(pod))) return { fault: 'image-pull' }
      return name && { fault, startMs: cluster.delays.operator }
    })
    await cluster.create(manifest('OperatorGroup', 'openshift-operators/global-operators', { spec: {} }))
    await cluster.create(manifest('ClusterOperator', 'operator-lifecycle-manager', { spec: {} }))
    cluster.control('catalogs', ['CatalogSource', 'Pod'], () => this.#serveCatalogs())
    cluster.control('upgradeable', ['ClusterServiceVersion'], () => this.#reportUpgradeable())
    new Subscriptions(cluster).start()
    runInstallPlans(cluster)
    runCsvs(cluster)
    if (cluster.options.withoutPullSecret) await this.#startDisabled()
    else await Promise.all(DEFAULT_CATALOGS.map((name) => this.setCatalog(name, 'ready')))
  }

  /** Azure disables the catalogs of a classic cluster that has no pull secret. One that is enabled appears. */
  async #startDisabled() {
    const cluster = this.#cluster
    const sources = ['certified-operators', ...DEFAULT_CATALOGS].map((name) => ({ name, disabled: true }))
    await cluster.create(manifest('OperatorHub', 'cluster', { spec: { sources } }))
    cluster.control('marketplace', ['OperatorHub'], () => {
      const { spec } = cluster.peek('OperatorHub', 'cluster')
      const enabled = spec.sources.filter(({ name, disabled }) => !disabled && !this.#catalogStates.has(name))
      return each(enabled, ({ name }) => this.setCatalog(name, 'needs-pull-secret'))
    })
  }

  /** Two passes, since one may have begun before the change. */
  async #catalogsCaughtUp() {
    const wanted = this.#passes + 2
    await this.#cluster.until(() => this.#passes >= wanted || this.#cluster.loop.wake())
  }

  async #serveCatalogs() {
    const cluster = this.#cluster
    const served = new Map()
    await each(cluster.peekAll('CatalogSource'), async (catalog) => {
      const { namespace, name } = catalog.metadata
      const state = await this.#stateOf(catalog)
      const address = `${name}.${namespace}.svc:50051`
      const lastObservedState = state === 'ready' ? 'READY' : 'TRANSIENT_FAILURE'
      await cluster.setStatus(
        catalog,
        ['starting', 'unreported'].includes(state)
          ? {}
          : { connectionState: { address, lastObservedState, lastConnect: now() } },
      )
      const serves = state === 'ready' || state === 'unreported'
      const offered = [...this.packages.values()].filter((pkg) => serves && pkg.catalog === name)
      const listed = offered.filter((pkg) => !this.#unlisted.includes(pkg.name))
      for (const pkg of listed) served.set(`${namespace}/${pkg.name}`, packageManifest(pkg, namespace))
    })
    await each([...served.values()], (wanted) => cluster.enforce(wanted))
    const gone = cluster.peekAll('PackageManifest').filter((one) => !served.has(idOf(one)))
    await each(gone, (one) => cluster.remove(one.kind, idOf(one)))
    this.#passes++
  }

  /** A pod that was made before the nodes had credentials is in a long back-off, which only its deletion ends. */
  async #stateOf(catalog) {
    const cluster = this.#cluster
    const { namespace, name } = catalog.metadata
    const state = this.#catalogStates.get(name) ?? 'ready'
    if (state !== 'needs-pull-secret') return state
    const pod = cluster.peekAll('Pod', namespace).find((one) => isOwnedBy(one, catalog))
    if (!pod) {
      const podName = `${name}-${cluster.mirror.revision}`
      if (!cluster.pullSecrets.canPull(catalog.spec.image)) this.#stuckPods.add(`${namespace}/${podName}`)
      const template = podTemplate('registry-server', catalog.spec.image, { labels: { 'olm.catalogSource': name } })
      await cluster.kubelet.createPod(catalog, podName, template)
    }
    return isTrue(pod, 'Ready') ? 'ready' : 'down'
  }

  async #reportUpgradeable() {
    const cluster = this.#cluster
    const minor = cluster.options.version.split('.').slice(0, 2).join('.')
    const blockers = cluster.peekAll('ClusterServiceVersion').flatMap((csv) => {
      const properties = JSON.parse(csv.metadata.annotations?.['olm.properties'] ?? '[]')
      const limit = properties.find(({ type }) => type === 'olm.maxOpenShiftVersion')?.value
      if (!limit || isNewer(String(limit), minor) || csv.metadata.labels?.['olm.copiedFrom']) return []
      return `- maximum supported OCP version for ${idOf(csv)} is ${limit}`
    })
    const message = ['ClusterServiceVersions blocking minor version upgrades:', ...blockers].join('\n')
    const upgradeable = blockers.length
      ? condition('Upgradeable', false, 'IncompatibleOperatorsInstalled', message)
      : condition('Upgradeable', true)
    const operator = cluster.peek('ClusterOperator', 'operator-lifecycle-manager')
    await cluster.setStatus(operator, { conditions: [condition('Available', true), upgradeable] })
  }
}
