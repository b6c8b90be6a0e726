import { BestEffortReader } from '../kube/best-effort-reader.ts'
import type { Connection } from '../kube/connection.ts'
import { KINDS, type KubeEvent, type Pod } from '../kube/kinds.ts'
import { describe, refOf, type Kind, type KubeObject, type Query } from '../kube/objects.ts'
import { containersOf, type ContainerStatus } from '../kube/pods.ts'
import { safeMessage } from '../manifests/engine-message.ts'
import { redactUrls, withoutUrlCredentials } from '../parsing/url-credentials.ts'
import type { DiagnosticScope } from '../run/feature.ts'
import { statusAfter } from '../run/phases.ts'
import type { Plan } from './plan.ts'
import type { Session } from './session.ts'

interface Observed extends KubeObject {
  spec?: object
  status?: unknown
}

const MOST = { namespaces: 40, objects: 100, events: 50, logs: 10, listItems: 30, characters: 2_000 }

// Of a spec, only fields that are known to hold nothing secret.
const SPEC_FIELDS: Readonly<Record<string, readonly string[] | undefined>> = {
  Subscription: ['name', 'channel', 'source', 'sourceNamespace', 'startingCSV', 'installPlanApproval'],
  InstallPlan: ['approval', 'approved', 'clusterServiceVersionNames'],
  OperatorGroup: ['targetNamespaces'],
  CatalogSource: ['image'],
  Node: ['taints', 'unschedulable'],
}
// Parts of a status that quote manifests or source settings, such as Helm values, or that are mere bulk.
const LEFT_OUT = new Set([
  'manifest',
  'manifests',
  'source',
  'sources',
  'comparedTo',
  'history',
  'images',
  'properties',
])
// Any Event of these kinds may quote the values that they render.
const QUOTING_VALUES = [KINDS.helmRelease, KINDS.resourceSet]

/** If `work` fails, records the cluster's state for those who cannot reach it. A cancelled job has no time for that. */
export async function withDiagnostics(
  { engine, deadline, log, attachments }: Session,
  connection: Connection,
  plan: Plan,
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work()
  } catch (error) {
    if (statusAfter(error) === 'cancelled') throw error
    const reads = new BestEffortReader(connection, { deadline, log })
    attachments.diagnostics = redactUrls(await collectDiagnostics(reads, engine.namespace, plan.diagnostics()))
    throw error
  }
}

async function collectDiagnostics(
  reads: BestEffortReader,
  engineNamespace: string,
  scopes: readonly DiagnosticScope[],
): Promise<unknown> {
  const scope = [...new Set([engineNamespace, ...scopes.flatMap(({ namespaces = [] }) => namespaces)])].slice(
    0,
    MOST.namespaces,
  )
  const inScope = async <T extends KubeObject>(query: Query): Promise<T[]> =>
    (await Promise.all(scope.map((namespace) => reads.list<T>({ ...query, namespace })))).flat()

  const failingPods = inScope<Pod>(KINDS.pod).then((pods) => pods.filter(isFailing))
  const logsOf = (pods: Pod[]): Promise<object[]> =>
    Promise.all(
      pods
        .flatMap((pod) =>
          containersOf(pod)
            .filter(hasLogOfInterest)
            .map((container) => ({ pod, container })),
        )
        .slice(0, MOST.logs)
        .map(async ({ pod, container }) => {
          const previous = container.state?.waiting !== undefined
          const text = await reads.logs(refOf(pod), container.name ?? '', { previous })
          // An engine logs the messages that it puts in a status.
          const filter = pod.metadata.namespace === engineNamespace ? safeMessage : withoutUrlCredentials
          const tail = text?.replace(/.+/g, (line) => filter(line))
          return { pod: describe(pod), container: container.name, tail }
        }),
    )
  const [lists, events, logs] = await Promise.all([
    Promise.all([
      ...[...scopes.flatMap(({ queries = [] }) => queries), KINDS.node].map((query) => reads.list<Observed>(query)),
      inScope<Observed>(KINDS.deployment),
      inScope<Observed>(KINDS.job),
      failingPods,
    ]),
    inScope<KubeEvent>(KINDS.event),
    failingPods.then(logsOf),
  ])

  const isInScope = ({ metadata }: KubeObject): number => Number(scope.includes(metadata.namespace ?? ''))
  const objects = lists.flatMap((items: Observed[]) =>
    items.toSorted((a, b) => isInScope(b) - isInScope(a)).slice(0, MOST.objects),
  )
  return { objects: objects.map(summarize), events: latest(events), logs, unreadable: bounded([...reads.unreadable]) }
}

function isFailing(pod: Pod): boolean {
  const phase = pod.status?.phase
  return phase !== 'Succeeded' && (phase !== 'Running' || containersOf(pod).some(({ ready }) => !ready))
}

function hasLogOfInterest({ ready, state, lastState }: ContainerStatus): boolean {
  const hasStarted = !state?.waiting || lastState?.terminated !== undefined
  return !ready && hasStarted && state?.terminated?.exitCode !== 0
}

function summarize(object: Observed): object {
  const fields = SPEC_FIELDS[object.kind]
  const spec =
    fields && Object.fromEntries(Object.entries(object.spec ?? {}).filter(([field]) => fields.includes(field)))
  return { object: describe(object), created: object.metadata.creationTimestamp, spec, status: bounded(object.status) }
}

/** Warnings first, and of each sort the newest. */
function latest(events: readonly KubeEvent[]): unknown[] {
  const timeOf = (event: KubeEvent): string =>
    event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp ?? ''
  const isWarning = ({ type }: KubeEvent): number => Number(type === 'Warning')
  return events
    .toSorted((a, b) => isWarning(b) - isWarning(a) || timeOf(b).localeCompare(timeOf(a)))
    .slice(0, MOST.events)
    .map((event) => {
      const { type, reason, message, count, involvedObject, metadata } = event
      const object = `${involvedObject?.kind} ${metadata.namespace}/${involvedObject?.name}`
      const subject = QUOTING_VALUES.find(({ kind }) => kind === involvedObject?.kind)
      return { time: timeOf(event), type, object, reason, message: bounded(message, subject), count }
    })
}

/** `subject` is the object that a text is about, where the status says so. */
function bounded(value: unknown, subject?: Pick<Kind, 'kind'>): unknown {
  if (typeof value === 'string') {
    const text = safeMessage(value, subject)
    // Cut at a space: half a secret would slip past the redaction.
    return text.length > MOST.characters ? `${text.slice(0, MOST.characters).replace(/\S*$/, '')}…` : text
  }
  if (Array.isArray(value)) {
    const rest = value.length - MOST.listItems
    return [...value.slice(0, MOST.listItems).map((item) => bounded(item)), ...(rest > 0 ? [`… and ${rest} more`] : [])]
  }
  if (typeof value !== 'object' || value === null) return value
  const kept = Object.entries(value).filter(([key]) => !LEFT_OUT.has(key))
  const about = 'kind' in value && typeof value.kind === 'string' ? { kind: value.kind } : undefined
  return Object.fromEntries(kept.map(([key, part]) => [key, bounded(part, key === 'message' ? about : undefined)]))
}
