import { readFileSync } from 'node:fs'
import { observeOperator } from '../../../../src/features/operators/observe.ts'
import { KINDS } from '../../../../src/kube/kinds.ts'
import { assessOperator } from '../../../../src/features/operators/olm/readiness.ts'
import { UNPACK_REF } from '../../../../src/features/operators/olm/unpacking.ts'
import * as sample from './sample-objects.ts'

export const TRACES = new URL('../../../fixtures/olm-traces/', import.meta.url)

const CHANNELS = { stable: ['1.0.0'], fast: ['1.0.0', '1.1.0', '2.0.0'], island: ['3.0.0'] }
const PREDECESSORS = { '1.1.0': '1.0.0', '2.0.0': '1.1.0' }
const timeAt = (ms) => new Date(ms).toISOString()
const modesOf = (name) => sample.installModes(name === 'ownonly' ? ['OwnNamespace'] : undefined)

/** The recorded objects, with what the recording leaves out: specs, catalog contents and pods. */
class World {
  #objects = new Map([['catalog', sample.catalog()]])
  #specs = new Map()
  #editedAt = new Map()
  #stuckPod
  #isStuck = false
  #isUnpackStuck = false
  /** The namespaces and names of the Deployments that have been available. */
  started = new Set()

  constructor(stuckPod) {
    this.#stuckPod = stuckPod
  }

  act({ namespace: own, action, ms }) {
    const [, namespace = own, text] = /^(?:in namespace (\w+): )?(.*)/.exec(action)
    const [, kind, name, rest] = /^(?:create|patch) (\w+) (\S+) ?(?:spec )?(.*)/.exec(text) ?? []
    const key = `${kind} ${namespace}/${name}`
    if (kind === 'CatalogSource' && name === 'olm/elsewhere') this.#objects.set(key, sample.catalog(name))
    else if (rest?.startsWith('(own')) this.#specs.set(key, { targetNamespaces: [namespace] })
    else if (rest?.startsWith('{')) this.#specs.set(key, { ...this.#specs.get(key), ...JSON.parse(rest) })
    if (kind === 'Subscription') this.#editedAt.set(key, ms)
    if (text.startsWith('operator pod')) this.#isStuck = /not become ready|unready/.test(text)
    if (text.includes('ImagePullBackOff')) this.#isUnpackStuck = true
  }

  change({ kind, namespace, name, deleted, labels, spec, status, ms }) {
    const id = `${namespace}/${name}`
    const key = `${kind} ${id}`
    const resource = Object.values(KINDS).find((known) => known.kind === kind)
    if (deleted) this.#objects.delete(key)
    else if (kind === 'ClusterServiceVersion') {
      const [packageName, version] = name.split('.v')
      const replaces = PREDECESSORS[version] && `${packageName}.v${PREDECESSORS[version]}`
      this.#objects.set(
        key,
        sample.csv(
          id,
          { ...status, lastTransitionTime: timeAt(ms) },
          { labels, spec: { replaces, installModes: modesOf(packageName) } },
        ),
      )
    } else {
      const fields = {
        labels: { Job: { [UNPACK_REF]: name }, Deployment: sample.OWNED_BY_CSV }[kind] ?? labels,
        status,
      }
      this.#objects.set(key, sample.object(resource, id, { ...fields, spec: { ...this.#specs.get(key), ...spec } }))
    }
    // OLM writes the Subscription's config into the Deployment, which only the CSV's status shows here.
    if (kind === 'ClusterServiceVersion' && status?.phase === 'InstallReady') {
      const owner = `${namespace}/${name.split('.v')[0]}`
      const { env, ...pod } = this.#specs.get(`Subscription ${owner}`)?.config ?? {}
      const deployment = { template: { spec: { ...pod, containers: [{ env }] } } }
      this.#specs.set(`Deployment ${owner}-controller`, deployment)
      Object.assign(this.#objects.get(`Deployment ${owner}-controller`)?.spec ?? {}, deployment)
    }
    if (kind === 'Subscription' && !deleted)
      this.#objects.get(key).metadata.managedFields = [{ time: timeAt(this.#editedAt.get(key) ?? 0) }]
    if (kind === 'Deployment' && deleted) this.started.delete(id)
    else if (kind === 'Deployment' && status.conditions[0]?.status === 'True') this.started.add(id)
  }

  get objects() {
    const all = (kind) => [...this.#objects.values()].filter((object) => object.kind === kind)
    const idOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`
    const serving = all('CatalogSource').filter(({ status }) => status.connectionState?.lastObservedState === 'READY')
    const packages = [...new Set(all('Subscription').map(({ spec }) => spec.name))].filter((name) => name !== 'nope')
    const offers = serving.flatMap((source) =>
      packages.map((name) =>
        sample.offer(name, CHANNELS, { from: idOf(source), head: () => ({ installModes: modesOf(name) }) }),
      ),
    )
    const operatorPods = (this.#isStuck && this.#stuckPod ? all('Deployment') : []).map((deployment) =>
      sample.waitingPod(idOf(deployment), { app: deployment.metadata.name.split('-')[0] }, this.#stuckPod),
    )
    const unpackPods = (this.#isUnpackStuck ? all('Job') : [])
      .filter(({ status }) => status.active)
      .map((job) => sample.waitingPod(idOf(job), { 'job-name': job.metadata.name }, 'ImagePullBackOff'))
    // OLM copies a cluster-wide CSV to every namespace with a group; the recording saw the copy only at its end.
    const clusterWide = all('OperatorGroup').find(({ spec }) => !spec.targetNamespaces)?.metadata.namespace
    const copies = all('ClusterServiceVersion')
      .filter(({ metadata }) => metadata.namespace === clusterWide)
      .flatMap(({ metadata: { name } }) =>
        all('OperatorGroup')
          .filter(({ metadata }) => metadata.namespace !== clusterWide)
          .map(({ metadata }) => `${metadata.namespace}/${name}`),
      )
      .map((id) => sample.csv(id, { phase: 'Succeeded' }, { labels: { 'olm.copiedFrom': clusterWide } }))
    return [...this.#objects.values(), ...offers, ...operatorPods, ...unpackPods, ...copies]
  }
}

/**
 * What the product concludes about one Subscription after each line, as one list for each span between two actions,
 * from the Subscription's creation on. Grace periods run on the recording's clock.
 */
export async function replay(trace, name, { stuckPod = undefined, approveInstallPlans = false } = {}) {
  const text = readFileSync(new URL(`${trace}.jsonl`, TRACES), 'utf8')
  const lines = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const { namespace } = lines[0]
  const world = new World(stuckPod)
  const spans = []
  let suspicion

  for (const line of lines) {
    const outcomes = spans.at(-1)?.outcomes
    if (suspicion && line.ms >= suspicion.endsAt) outcomes.push(suspicion.expired)
    if (line.kind === 'Action') {
      world.act(line)
      const isOurs = line.action.startsWith(`create Subscription ${name} `)
      const isRemark = /^\(no action\)|^end of recording/.test(line.action)
      if ((isOurs || outcomes) && !isRemark) spans.push({ action: line.action, outcomes: [] })
      // Most actions show in the lines that follow. Pods and annotations were not recorded.
      if (!/\bpods?\b|annotation/.test(line.action)) continue
    } else world.change(line)

    const observation = await observeOperator(sample.readerOf(world.objects), {
      ...KINDS.subscription,
      namespace,
      name,
    })
    if (!observation) {
      suspicion = undefined
      continue
    }
    const isWithin = (time, ms) => line.ms - Date.parse(time) < ms
    const policy = { ours: [observation.subscription], ignored: [], approveInstallPlans, isWithin }
    const { verdict, remedy } = assessOperator(observation, policy)
    const outcome = (word) => (remedy ? `${word}+${remedy.action}` : word)
    const { code, object } = verdict.problem ?? {}
    const hasStarted = world.started.has(`${namespace}/${observation.subscription.spec.name}-controller`)
    const words = {
      ready: hasStarted ? 'ready' : 'FALSELY-READY',
      waiting: 'waiting',
      suspect: `${code}?`,
      failed: code,
    }

    if (verdict.state !== 'suspect') suspicion = undefined
    else if (suspicion?.key !== code + object) {
      suspicion = { key: code + object, endsAt: line.ms + verdict.graceMs, expired: outcome(code) }
    }
    const isExpired = suspicion && line.ms >= suspicion.endsAt
    spans.at(-1).outcomes.push(isExpired ? suspicion.expired : outcome(words[verdict.state]))
  }
  return spans
}
