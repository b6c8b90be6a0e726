// Follows the source of helm-controller 1.5 on both back ends, but runs no Helm. Every chart renders the list
// `.Values.objects`, and calls `fail` with `.Values.error` if that is set. There are no retries and no rollbacks.
import { parse } from 'yaml'
import { idOf } from '../../api/mirror.ts'
import { conditionOf, decodeData, hashOf, isTrue, manifest } from '../../api/objects.ts'
import { warn } from '../kubelet.ts'
import { each } from '../loop.ts'
import { entryOf } from './kustomize-controller.ts'
import { Leader } from './leader.ts'
import { mark, Reconciler, requestOf } from './reconciler.ts'

const MANAGER = 'helm-controller'

function chartIdOf({ metadata: { namespace, name }, spec }) {
  return `${spec.chart.spec.sourceRef.namespace ?? namespace}/${namespace}-${name}`
}

export class HelmController {
  #cluster
  #leader
  #reconciler

  constructor(cluster) {
    this.#cluster = cluster
    this.#leader = new Leader(cluster, MANAGER)
    this.#reconciler = new Reconciler(cluster, {
      leader: this.#leader,
      kind: 'HelmRelease',
      watches: ['HelmChart'],
      inputOf: (release) => cluster.peek('HelmChart', chartIdOf(release))?.status?.artifact?.revision,
      reconcile: (release) => this.#reconcile(release),
    })
  }

  freeze = () => this.#leader.freeze()
  thaw = () => this.#leader.thaw()

  async #reconcile(release) {
    const cluster = this.#cluster
    const { metadata, spec } = release
    const helmChart = chartIdOf(release)
    const { kind, name } = spec.chart.spec.sourceRef
    const chartSpec = { ...spec.chart.spec, interval: spec.interval, sourceRef: { kind, name } }
    await cluster.apply(manifest('HelmChart', helmChart, { spec: chartSpec }), MANAGER)
    const notReady = (reason, message) => ({
      helmChart,
      conditions: [mark(release, 'Ready', 'False', reason, message)],
    })

    for (const dependency of spec.dependsOn ?? []) {
      const id = `${dependency.namespace ?? metadata.namespace}/${dependency.name}`
      const live = cluster.peek('HelmRelease', id)
      const isMet = isTrue(live, 'Ready') && live.status.observedGeneration === live.metadata.generation
      if (!isMet) return notReady('DependencyNotReady', `dependency '${id}' is not ready`)
    }
    const chart = cluster.peek('HelmChart', helmChart)
    if (chart.status?.observedGeneration !== chart.metadata.generation || !chart.status.artifact) {
      return notReady('SourceNotReady', `HelmChart '${helmChart}' is not ready: does not have an artifact`)
    }
    const values = {}
    for (const reference of spec.valuesFrom ?? []) {
      const id = `${metadata.namespace}/${reference.name}`
      const secret = cluster.peek('Secret', id)
      const lead = `could not resolve Secret chart values reference '${id}' with key 'values.yaml'`
      if (!secret) return notReady('ValuesError', `${lead}: secrets "${reference.name}" not found`)
      Object.assign(values, parse(decodeData(secret)['values.yaml']))
    }
    return { helmChart, ...(await this.#release(release, chart, { ...values, ...spec.values })) }
  }

  async #release(release, chart, values) {
    const { metadata, status = {} } = release
    const attempt = {
      lastAttemptedRevision: chart.status.artifact.revision,
      lastAttemptedConfigDigest: `sha256:${hashOf(values, 64)}`,
    }
    const resetAt = metadata.annotations?.['reconcile.fluxcd.io/resetAt']
    const isReset = resetAt && resetAt === requestOf(release) && resetAt !== status.lastHandledResetAt
    const isSame = Object.entries(attempt).every(([field, value]) => status[field] === value)
    // Once its retries are used up, a release is tried again only with another chart or other values, or after a reset.
    if (isSame && !isReset && isTrue(release, 'Stalled'))
      return { conditions: failure(release, conditionOf(release, 'Released')) }

    if (!isSame) await this.#reconciler.begin(release)
    const [action, Action] = status.inventory ? ['upgrade', 'Upgrade'] : ['install', 'Install']
    const name = chart.spec.chart.split('/').at(-1)
    const subject = `for release ${idOf(release)} with chart ${name}@${attempt.lastAttemptedRevision}`
    const objects = values.objects ?? []
    const error = values.error
      ? `execution error at (${name}/templates/objects.yaml:1:4): ${values.error}`
      : await each(objects, (object) => this.#cluster.apply(object, MANAGER)).catch(({ message }) => message)
    const rest = { ...attempt, lastHandledResetAt: resetAt }
    if (error) {
      const released = { reason: `${Action}Failed`, message: `Helm ${action} failed ${subject}: ${error}` }
      await warn(this.#cluster, release, released.reason, `${released.message}\n\nLast Helm logs:\n\n${error}`)
      return { ...rest, conditions: failure(release, released) }
    }
    const outcome = ['True', `${Action}Succeeded`, `Helm ${action} succeeded ${subject}`]
    const conditions = ['Ready', 'Released'].map((type) => mark(release, type, ...outcome))
    return { ...rest, conditions, inventory: { entries: objects.map(entryOf) } }
  }
}

function failure(release, { reason, message }) {
  return [
    mark(release, 'Stalled', 'True', 'RetriesExceeded', 'Failed to install after 1 attempt(s)'),
    ...['Ready', 'Released'].map((type) => mark(release, type, 'False', reason, message)),
  ]
}
