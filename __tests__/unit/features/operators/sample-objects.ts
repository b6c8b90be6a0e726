import { KINDS } from '../../../../src/kube/kinds.ts'

export const MARKETPLACE = 'openshift-marketplace'
const MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces']

/** `id` is `namespace/name`. */
export function object({ apiVersion, kind }, id, { labels = undefined, annotations = undefined, ...fields } = {}) {
  const [namespace, name] = id.split('/')
  return { apiVersion, kind, metadata: { namespace, name, labels, annotations }, ...fields }
}

export function subscription(id, spec = {}, status = undefined) {
  const defaults = { name: id.split('/')[1], channel: 'stable', source: 'toy-catalog', sourceNamespace: MARKETPLACE }
  return object(KINDS.subscription, id, { spec: { ...defaults, ...spec }, status })
}

export const installed = (name) => ({ currentCSV: name, installedCSV: name })

export const alarm = (type, message) => ({ conditions: [{ type, status: 'True', message }] })

export const installModes = (supported = MODES) => MODES.map((type) => ({ type, supported: supported.includes(type) }))

export function csv(id, status = { phase: 'Succeeded' }, { spec = {}, ...fields } = {}) {
  const [, name, version] = /\/(.*)\.v(.*)/.exec(id)
  const deployments = [{ name: `${name}-controller`, spec: { selector: { matchLabels: { app: name } } } }]
  return object(KINDS.csv, id, { spec: { version, install: { spec: { deployments } }, ...spec }, status, ...fields })
}

export const OWNED_BY_CSV = { 'olm.owner.kind': 'ClusterServiceVersion' }

/** The Deployment of the operator whose Subscription is `id`. */
export function deployment(id, fields = {}) {
  const status = { conditions: [{ type: 'Available', status: 'True' }] }
  return object(KINDS.deployment, `${id}-controller`, { labels: OWNED_BY_CSV, status, ...fields })
}

/** The annotation in which OLM records a bundle's properties, given as pairs of type and value. */
export const withProperties = (...pairs) => ({
  annotations: {
    'operatorframework.io/properties': JSON.stringify({ properties: pairs.map(([type, value]) => ({ type, value })) }),
  },
})

export const group = (id, targetNamespaces = undefined) =>
  object(KINDS.operatorGroup, id, { spec: { targetNamespaces } })

export const catalog = (id = `${MARKETPLACE}/toy-catalog`, lastObservedState = 'READY') =>
  object(KINDS.catalogSource, id, { status: { connectionState: { lastObservedState } } })

/** `channels` maps a name to its versions, oldest first. `head` gives more of a channel's description. */
export function offer(name, channels = { stable: ['1.0.0'] }, { from = `${MARKETPLACE}/toy-catalog`, head } = {}) {
  const [catalogSourceNamespace, catalogSource] = from.split('/')
  const described = Object.entries(channels).map(([channel, versions]) => ({
    name: channel,
    currentCSV: `${name}.v${versions.at(-1)}`,
    currentCSVDesc: { version: versions.at(-1), installModes: installModes(), ...head?.(channel) },
    entries: versions.map((version) => ({ name: `${name}.v${version}` })),
  }))
  return object(KINDS.packageManifest, `${catalogSourceNamespace}/${name}`, {
    labels: { catalog: catalogSource, 'catalog-namespace': catalogSourceNamespace },
    status: { catalogSource, catalogSourceNamespace, defaultChannel: described[0].name, channels: described },
  })
}

export function waitingPod(id, labels, reason) {
  const container = { name: 'main', image: 'registry.example/toy:1', state: { waiting: { reason, message: 'denied' } } }
  return object(KINDS.pod, id, { labels, status: { phase: 'Pending', containerStatuses: [container] } })
}

/** A Reader over a list of objects, with the selectors that the product uses. It counts its reads. */
export function readerOf(objects) {
  const hasLabel = ({ labels = {} }, term) => {
    const [key, value] = term.split('=')
    if (key.startsWith('!')) return !(key.slice(1) in labels)
    return value === undefined ? key in labels : labels[key] === value
  }
  const find = ({ kind, namespace, name, labelSelector, fieldSelector }) => {
    reader.reads.push(kind)
    const wanted = name ?? fieldSelector?.replace('metadata.name=', '')
    return objects
      .filter((item) => item.kind === kind && (!namespace || item.metadata.namespace === namespace))
      .filter(({ metadata }) => !wanted || metadata.name === wanted)
      .filter(({ metadata }) => labelSelector?.split(',').every((term) => hasLabel(metadata, term)) ?? true)
  }
  const reader = { reads: [], get: async (ref) => find(ref)[0], list: async (query) => find(query) }
  return reader
}
