// From a ClusterServiceVersion to its running operator.
import { idOf } from '../../api/mirror.ts'
import { condition, hashOf, manifest, now, ownedBy } from '../../api/objects.ts'
import { isRolledOut } from '../deployments.ts'
import { each } from '../loop.ts'
import { isCopy } from './resolver.ts'

const CSV = 'ClusterServiceVersion'
/** OLM copies a cluster-wide operator's CSV to every namespace. These are enough to be in the way. */
const COPY_TO = ['default', 'openshift-operators', 'openshift-compliance']

export function runCsvs(cluster) {
  const installed = new Set()
  const originals = () => cluster.peekAll(CSV).filter((csv) => !isCopy(csv))
  cluster.control('csvs', [CSV, 'OperatorGroup', 'Deployment', 'InstallPlan', 'Subscription'], () =>
    each(originals(), async (csv) => {
      const pkg = cluster.olm.bundleNamed(csv.metadata.name)?.pkg
      // A CSV that a test planted keeps the status it was given.
      if (cluster.olm.isPaused || !pkg || !csv.spec.install.spec?.deployments?.length) return
      const [phase, reason, message, more] = await advance(cluster, csv, pkg)
      if (phase === 'Deleting') return cluster.remove(CSV, idOf(csv))
      if (phase === 'Succeeded' && !installed.has(pkg.name)) {
        installed.add(pkg.name)
        await pkg.onInstall?.(cluster)
      }
      const history = csv.status?.conditions ?? []
      const moved = csv.status?.phase !== phase || csv.status.reason !== reason
      const entry = { phase, reason, message, lastTransitionTime: moved ? now() : csv.status.lastTransitionTime }
      const status = { ...entry, conditions: moved ? [...history, entry].slice(-20) : history, ...more }
      if (moved || csv.status.message !== message)
        await cluster.replace(csv, { '/status': status }, { suffix: 'status' })
    }),
  )
  cluster.control('csv copies', [CSV, 'Namespace'], () => copyCsvs(cluster, originals()))
  cluster.control('operator groups', ['OperatorGroup'], () =>
    each(cluster.peekAll('OperatorGroup'), (group) => {
      const crowded = cluster.peekAll('OperatorGroup', group.metadata.namespace).length > 1
      const message = 'Multiple OperatorGroup found in the same namespace'
      const conditions = crowded
        ? [condition('MultipleOperatorGroup', true, 'MultipleOperatorGroupsFound', message)]
        : undefined
      return cluster.setStatus(group, {
        lastUpdated: now(),
        namespaces: group.spec?.targetNamespaces ?? [''],
        conditions,
      })
    }),
  )
}

function modeOf({ metadata, spec }) {
  const targets = spec?.targetNamespaces ?? []
  if (targets.length !== 1) return targets.length ? 'MultiNamespace' : 'AllNamespaces'
  return targets[0] === metadata.namespace ? 'OwnNamespace' : 'SingleNamespace'
}

/** Returns the CSV's phase, reason and message. */
async function advance(cluster, csv, pkg) {
  const { namespace, name } = csv.metadata
  const successor = cluster.peekAll(CSV, namespace).find(({ spec }) => spec.replaces === name)
  if (successor?.status?.phase === 'Succeeded') return ['Deleting']
  if (successor) return ['Replacing', 'BeingReplaced', `being replaced by csv: ${successor.metadata.name}`]

  const groups = cluster.peekAll('OperatorGroup', namespace)
  if (groups.length === 0) return ['Failed', 'NoOperatorGroup', 'csv in namespace with no operatorgroups']
  if (groups.length > 1) {
    return [
      'Failed',
      'TooManyOperatorGroups',
      "csv created in namespace with multiple operatorgroups, can't pick one automatically",
    ]
  }
  const mode = modeOf(groups[0])
  if (!pkg.installModes.includes(mode)) {
    const scope = mode === 'AllNamespaces' ? 'all namespaces' : 'own namespace'
    return [
      'Failed',
      'UnsupportedOperatorGroup',
      `${mode} InstallModeType not supported, cannot configure to watch ${scope}`,
    ]
  }

  const requirementStatus = unmetRequirements(cluster, csv, pkg)
  if (requirementStatus.length > 0) {
    return ['Pending', 'RequirementsNotMet', "one or more requirements couldn't be found", { requirementStatus }]
  }
  const live = await deploy(cluster, csv, pkg)
  // A Deployment that is scaled to zero counts as available, and OLM does not scale it back.
  if (isRolledOut(live) || live.spec.replicas === 0)
    return ['Succeeded', 'InstallSucceeded', 'install strategy completed with no errors']
  const deployment = live.metadata.name
  const waiting = `installing: waiting for deployment ${deployment} to become ready: deployment "${deployment}" not available: Deployment does not have minimum availability.`
  return ['Installing', 'InstallWaiting', waiting]
}

function unmetRequirements(cluster, { metadata, spec }, pkg) {
  const unmet = (kind, name, status, message) => [{ group: '', version: 'v1', kind, name, status, message }]
  if (cluster.olm.faults.get(pkg.name) === 'unmet-requirement' && spec.minKubeVersion) {
    const message = `CSV version requirement not met: minKubeVersion (${spec.minKubeVersion}) > server version (1.34.3)`
    return unmet(CSV, metadata.name, 'PresentNotSatisfied', message)
  }
  const plans = cluster
    .peekAll('InstallPlan', metadata.namespace)
    .filter((plan) => plan.spec.approved && plan.spec.clusterServiceVersionNames.includes(metadata.name))
  const unfinished = plans.length > 0 && !plans.some((plan) => plan.status?.phase === 'Complete')
  return unfinished ? unmet('ServiceAccount', metadata.name, 'NotPresent', 'Service account does not exist') : []
}

/** The Subscription's `config` is found through `installedCSV`, so the first pod may be made without it. */
async function deploy(cluster, csv, pkg) {
  const { namespace } = csv.metadata
  const [{ name, spec }] = structuredClone(csv.spec.install.spec.deployments)
  const subscription = cluster
    .peekAll('Subscription', namespace)
    .find(({ status }) => status?.installedCSV === csv.metadata.name)
  const isNoticed =
    subscription &&
    cluster.elapsed(`config ${subscription.metadata.uid} ${subscription.metadata.generation}`, cluster.olm.lags.config)
  const existing = cluster.peek('Deployment', `${namespace}/${name}`)
  if (subscription && !isNoticed && existing?.metadata.labels['olm.owner'] === csv.metadata.name) return existing
  const { nodeSelector, env } = subscription?.spec.config ?? {}
  spec.template.spec.nodeSelector = nodeSelector ?? pkg.nodeSelector
  spec.template.spec.containers[0].env = env
  const labels = {
    'olm.owner': csv.metadata.name,
    'olm.owner.kind': CSV,
    'olm.owner.namespace': namespace,
    'olm.deployment-spec-hash': hashOf(spec),
  }
  const live = await cluster.ensure(
    manifest('Deployment', `${namespace}/${name}`, { metadata: { labels, ...ownedBy(csv) }, spec }),
  )
  if (live.metadata.labels['olm.deployment-spec-hash'] === labels['olm.deployment-spec-hash']) return live
  const owners = ownedBy(csv).ownerReferences
  return cluster.replace(live, { '/spec': spec, '/metadata/labels': labels, '/metadata/ownerReferences': owners })
}

async function copyCsvs(cluster, originals) {
  const isGlobal = ({ metadata }) =>
    cluster.peekAll('OperatorGroup', metadata.namespace).map(modeOf).join() === 'AllNamespaces'
  const sources = originals.filter((csv) => csv.status?.phase === 'Succeeded' && isGlobal(csv))
  const namespaces = COPY_TO.filter((namespace) => cluster.peek('Namespace', namespace))
  await each(sources, ({ metadata, spec }) =>
    each(namespaces, async (namespace) => {
      const labels = { 'olm.copiedFrom': metadata.namespace }
      const copy = await cluster.ensure(manifest(CSV, `${namespace}/${metadata.name}`, { metadata: { labels }, spec }))
      const message = `The operator is running in ${metadata.namespace} but is managing this namespace`
      if (isCopy(copy)) await cluster.setStatus(copy, { phase: 'Succeeded', reason: 'Copied', message })
    }),
  )
  const hasSource = ({ metadata }) => cluster.peek(CSV, `${metadata.labels['olm.copiedFrom']}/${metadata.name}`)
  await each(
    cluster.peekAll(CSV).filter((csv) => isCopy(csv) && !hasSource(csv)),
    (copy) => cluster.remove(CSV, idOf(copy)),
  )
}
