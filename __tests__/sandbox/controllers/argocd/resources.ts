// How Argo CD sees one resource: its identity, whether it differs from git, and its health.
import { idOf } from '../../api/mirror.ts'
import { conditionOf, covers, encodeData, isTrue } from '../../api/objects.ts'
import { isRolledOut } from '../deployments.ts'

const TRACKING = 'argocd.argoproj.io/tracking-id'
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

export const annotationOf = (object, name) => object.metadata.annotations?.[`argocd.argoproj.io/${name}`]
export const isHook = (object) => annotationOf(object, 'hook') !== undefined
export const keyOf = (object) => `${object.kind} ${idOf(object)}`

export function referenceTo({ apiVersion, kind, metadata: { namespace, name } }) {
  const [version, group] = apiVersion.split('/').reverse()
  return { group, version, kind, namespace, name }
}

function trackingId(application, object) {
  const { group = '', kind, namespace = application.spec.destination.namespace ?? '', name } = referenceTo(object)
  return `${application.metadata.name}:${group}/${kind}:${namespace}/${name}`
}

/** A copied annotation names another object, and so does not count. */
export function isTrackedBy(application, live) {
  const id = annotationOf(live, 'tracking-id')
  return id !== undefined && id === trackingId(application, live)
}

/** The object from git as Argo CD applies it. */
export function targetOf(cluster, application, { stringData, ...object }) {
  const target = structuredClone(object)
  if (stringData) target.data = { ...target.data, ...encodeData(stringData) }
  const scope = cluster.resourceOf(target.kind)?.scope
  if (scope === 'Cluster') delete target.metadata.namespace
  if (scope === 'Namespaced') target.metadata.namespace ??= application.spec.destination.namespace
  if (target.kind !== 'CustomResourceDefinition') {
    target.metadata.annotations = { ...target.metadata.annotations, [TRACKING]: trackingId(application, target) }
    const settings = cluster.peek('ConfigMap', `${application.metadata.namespace}/argocd-cm`)?.data
    if (settings?.['application.resourceTrackingMethod'] === 'annotation+label')
      target.metadata.labels = { ...target.metadata.labels, 'app.kubernetes.io/instance': application.metadata.name }
  }
  return target
}

export function withoutIgnored(application, object) {
  const { group, kind, namespace, name } = referenceTo(object)
  const applies = (rule) =>
    rule.kind === kind &&
    (rule.group || undefined) === group &&
    (rule.name ?? name) === name &&
    (rule.namespace ?? namespace) === namespace
  const pointers = (application.spec.ignoreDifferences ?? []).filter(applies).flatMap((rule) => rule.jsonPointers ?? [])
  const copy = pointers.length ? structuredClone(object) : object
  for (const pointer of pointers) {
    const path = pointer
      .split('/')
      .slice(1)
      .map((part) => part.replaceAll('~1', '/'))
    const last = path.pop()
    delete path.reduce((parent, key) => parent?.[key], copy)?.[last]
  }
  return copy
}

const isRecord = (value) => value && typeof value === 'object' && !Array.isArray(value)
const lastApplied = (live) => JSON.parse(live.metadata.annotations?.[LAST_APPLIED] ?? '{}')

/** `wanted`, plus null for each field that was applied before and has since left git. */
function threeWay(before, wanted) {
  if (!isRecord(before) || !isRecord(wanted)) return wanted
  const keys = new Set([...Object.keys(before), ...Object.keys(wanted)])
  return Object.fromEntries([...keys].map((key) => [key, key in wanted ? threeWay(before[key], wanted[key]) : null]))
}

function hasLeftovers(live, patch) {
  if (patch === null) return live !== undefined
  return isRecord(patch) && Object.entries(patch).some(([key, value]) => hasLeftovers(live?.[key], value))
}

/** The fields that a server-side apply of Argo CD owns, without their values and without the items of lists. */
function ownedFields(live) {
  const { fieldsV1 = {} } =
    live.metadata.managedFields?.find(
      ({ manager, operation }) => manager === 'argocd-controller' && operation === 'Apply',
    ) ?? {}
  const unfold = (fields) =>
    Object.fromEntries(
      Object.entries(fields).flatMap(([key, below]) => (key.startsWith('f:') ? [[key.slice(2), unfold(below)]] : [])),
    )
  return unfold(fieldsV1)
}

export function isInSync(application, target, live) {
  if (!live) return false
  const before = { ...ownedFields(live), ...lastApplied(live) }
  const patch = withoutIgnored(application, threeWay(before, target))
  return covers(live, { ...patch, apiVersion: undefined }) && !hasLeftovers(live, patch)
}

/** The body of a client-side apply. */
export function appliedForm(target, live = undefined) {
  const body = structuredClone(live ? threeWay(lastApplied(live), target) : target)
  body.metadata.annotations = { ...body.metadata.annotations, [LAST_APPLIED]: JSON.stringify(target) }
  return body
}

const health = (status, message = undefined) => ({ status, message })

function readyHealth(live) {
  const ready = conditionOf(live, 'Ready')
  return ready ? health(ready.status === 'True' ? 'Healthy' : 'Degraded', ready.message) : health('Progressing')
}

const HEALTH_CHECKS = {
  ApplicationSet(live) {
    if (isTrue(live, 'ErrorOccurred')) return health('Degraded', conditionOf(live, 'ErrorOccurred').message)
    return health(isTrue(live, 'ResourcesUpToDate') ? 'Healthy' : 'Progressing')
  },
  ClusterSecretStore: readyHealth,
  ExternalSecret: readyHealth,
  Deployment(live) {
    if (live.spec.paused) return health('Suspended', 'Deployment is paused')
    return health(isRolledOut(live) ? 'Healthy' : 'Progressing')
  },
  Job(live) {
    if (isTrue(live, 'Failed')) return health('Degraded', conditionOf(live, 'Failed').message)
    if (isTrue(live, 'Suspended')) return health('Suspended')
    return health(isTrue(live, 'Complete') ? 'Healthy' : 'Progressing')
  },
  PersistentVolumeClaim: ({ status }) => health(status?.phase === 'Bound' ? 'Healthy' : 'Progressing'),
  // The CSV is not looked at.
  Subscription(live) {
    const failed = ['CatalogSourcesUnhealthy', 'InstallPlanFailed', 'ResolutionFailed'].find((type) =>
      isTrue(live, type),
    )
    if (failed) return health('Degraded', `${failed} | True`)
    return health(
      live.status?.state === 'AtLatestKnown' && !isTrue(live, 'InstallPlanPending') ? 'Healthy' : 'Progressing',
    )
  },
}

/** Undefined for a kind without a check. */
export const healthOf = (live) => (live ? HEALTH_CHECKS[live.kind]?.(live) : health('Missing'))
