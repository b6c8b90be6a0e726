// Argo CD's application controller: compares, reports, and decides when to sync.
import { idOf } from '../../api/mirror.ts'
import { canonical, now } from '../../api/objects.ts'
import { ARGOCD } from '../gitops-defaults.ts'
import { each } from '../loop.ts'
import { runApplicationSets } from './application-sets.ts'
import { Operation } from './operation.ts'
import { annotationOf, healthOf, isHook, isInSync, isTrackedBy, keyOf, referenceTo, targetOf } from './resources.ts'
import { loadSource } from './source.ts'
import { isDenied } from './sync-windows.ts'

const WORST_FIRST = ['Degraded', 'Missing', 'Progressing', 'Suspended']
const CASCADE = 'resources-finalizer.argocd.argoproj.io'
const OMITTED_IF_FALSE = ['prune', 'selfHeal', 'allowEmpty']

const hasEnded = (state) => ['Succeeded', 'Failed', 'Error'].includes(state?.phase)

export class ArgoCd {
  /** Every operation that ended. */
  syncs = []
  /** Exchanges the data of a GitHub App's Secret for a token. */
  githubAppToken = () => undefined
  paused = false
  #cluster
  #polls = 0
  /** By the Application's UID: what git held at its last refresh. */
  #loaded = new Map()
  #operating = new Set()

  constructor(cluster) {
    this.#cluster = cluster
  }

  pause() {
    this.paused = true
  }

  resume() {
    this.paused = false
    this.#cluster.loop.wake()
  }

  /** What happens every three minutes. */
  poll() {
    this.#polls++
    return this.#cluster.settle()
  }

  start() {
    const cluster = this.#cluster
    cluster.control('argocd', ['*'], () => {
      if (this.paused || !cluster.gitops.runs('controller')) return undefined
      const applications = cluster
        .peekAll('Application', ARGOCD)
        .filter((one) => annotationOf(one, 'skip-reconcile') !== 'true')
      return each(applications, (application) => this.#reconcile(application))
    })
    runApplicationSets(cluster, () => this.#polls)
  }

  async #reconcile(application) {
    const cluster = this.#cluster
    const { uid } = application.metadata
    if (application.metadata.deletionTimestamp && application.metadata.finalizers?.includes(CASCADE))
      return this.#finalize(application)
    const loaded = await this.#refresh(application)
    application = cluster.peek('Application', idOf(application))
    if (!loaded || application?.metadata.uid !== uid) return

    const { status, operation } = loaded.error
      ? this.#failedComparison(application, loaded)
      : this.#compare(application, loaded)
    const { source, destination } = loaded.spec
    status.sync.comparedTo = { source, destination }
    const conditions = status.conditions.length ? status.conditions : undefined
    const kept = { operationState: application.status?.operationState, history: application.status?.history }
    // A comparison of its own sets the time, and one follows every sync. A changed resource does not.
    const reconciledAt = [loaded.at, hasEnded(kept.operationState) ? kept.operationState.finishedAt : ''].sort().at(-1)
    application = await cluster.setStatus(application, { ...kept, ...status, conditions, reconciledAt })
    if (reconciledAt !== loaded.reportedAt) {
      await cluster.patch(
        'Application',
        idOf(application),
        { status: { reconciledAt } },
        'argocd-application-controller',
      )
      application = cluster.peek('Application', idOf(application))
      loaded.reportedAt = reconciledAt
    }
    if (loaded.answersRefresh) {
      const done = { metadata: { annotations: { 'argocd.argoproj.io/refresh': null } } }
      application = await cluster.patch('Application', idOf(application), done, 'argocd-application-controller')
      loaded.answersRefresh = false
    }
    // A change of the project starts no comparison, so a window that has barred a sync does so until the next one.
    if (operation && !application.operation) loaded.isDenied ||= isDenied(cluster, application)
    if (operation && !application.operation && !loaded.isDenied)
      application = await this.#setOperation(application, operation)
    if (application.operation && !this.#operating.has(uid)) {
      this.#operating.add(uid)
      const run = () => new Operation(cluster, application, loaded).run()
      cluster.loop.background('argocd sync', () => run().finally(() => this.#operating.delete(uid)))
    }
  }

  async #finalize(application) {
    const cluster = this.#cluster
    const objects = cluster.mirror.everything().filter((live) => isTrackedBy(application, live))
    for (const object of objects) await cluster.remove(object.kind, idOf(object))
    const finalizers = application.metadata.finalizers.filter((name) => name !== CASCADE)
    await cluster.patch('Application', idOf(application), { metadata: { finalizers } })
  }

  /** Argo CD writes the whole Application back from its Go type, which omits `false`, and forgets the last operation. */
  #setOperation(application, operation) {
    const { spec, status } = application
    return this.#cluster.replace(application, {
      '/operation': operation,
      '/spec': JSON.parse(
        JSON.stringify(spec, (key, value) => (OMITTED_IF_FALSE.includes(key) && !value ? undefined : value)),
      ),
      '/status': { ...status, operationState: undefined },
    })
  }

  /** Git is read again only for a new spec, the refresh annotation or a poll. Until then even an error stays. */
  async #refresh(application) {
    const cluster = this.#cluster
    const { metadata, spec, status } = application
    const old = this.#loaded.get(metadata.uid)
    const state = status?.operationState
    const lastSync = state?.finishedAt && !state.operation.initiatedBy?.automated ? state.finishedAt : old?.lastSync
    const key = canonical([spec.source, spec.destination, spec.project, this.#polls, lastSync])
    const asked = annotationOf(application, 'refresh') !== undefined
    if (old?.key === key && (!asked || old.answersRefresh)) return old
    if (!cluster.elapsed(`refresh ${metadata.uid} ${old?.count}`, cluster.delays.lag)) return undefined

    const result = cluster.peek('AppProject', `${ARGOCD}/${spec.project}`)
      ? await loadSource(cluster, spec.source, application)
      : { type: 'InvalidSpecError', error: `Application referencing project ${spec.project} which does not exist` }
    const loaded = { ...result, key, spec, lastSync, at: now(), answersRefresh: asked, count: (old?.count ?? 0) + 1 }
    this.#loaded.set(metadata.uid, loaded)
    return loaded
  }

  #compare(application, { sha, objects, spec }) {
    const cluster = this.#cluster
    const targets = objects.filter((object) => !isHook(object)).map((object) => targetOf(cluster, application, object))
    const wanted = new Set(targets.map(keyOf))
    const resources = [
      ...targets.map((target) => {
        const live = cluster.peek(target.kind, idOf(target))
        const status = isInSync(application, target, live) ? 'Synced' : 'OutOfSync'
        return { ...referenceTo(target), status, health: healthOf(live) }
      }),
      ...this.#extraneous(application, wanted),
    ]
    const drifted = resources.filter(({ status }) => status === 'OutOfSync')
    const healths = resources.filter(({ hook }) => !hook).map(({ health }) => health?.status)
    const status = {
      sync: { status: drifted.length ? 'OutOfSync' : 'Synced', revision: sha },
      health: { status: WORST_FIRST.find((one) => healths.includes(one)) ?? 'Healthy' },
      resources,
      sourceType: 'Kustomize',
      conditions: [],
    }
    return { status, operation: autoSync(application, { sha, source: spec.source, drifted }, status.conditions) }
  }

  /** With nothing from git to match them, all tracked objects are listed as due for pruning. */
  #failedComparison(application, { type = 'ComparisonError', error }) {
    const conditions = [{ type, message: error, lastTransitionTime: now() }]
    const unknown = { status: 'Unknown' }
    if (type !== 'ComparisonError') return { status: { sync: { ...unknown }, health: unknown, conditions } }
    const resources = this.#extraneous(application, new Set()).map((resource) => ({ ...resource, ...unknown }))
    return { status: { sync: { ...unknown }, health: { status: 'Healthy' }, resources, conditions } }
  }

  #extraneous(application, wanted) {
    return this.#cluster.mirror
      .everything()
      .filter((live) => isTrackedBy(application, live) && !wanted.has(keyOf(live)))
      .map((live) => ({
        ...referenceTo(live),
        ...(isHook(live) ? { hook: true } : { status: 'OutOfSync', health: healthOf(live) }),
        requiresPruning: true,
      }))
  }
}

/** One attempt for each revision and source. After a success, only self-heal follows, and it runs no hooks. */
function autoSync({ metadata, spec, status, operation }, { sha, source, drifted }, conditions) {
  const { automated, syncOptions, retry = { limit: 5 } } = spec.syncPolicy ?? {}
  const mendable = drifted.filter(({ requiresPruning }) => !requiresPruning || automated?.prune)
  if (!automated || automated.enabled === false || operation || mendable.length === 0) return undefined
  if (metadata.deletionTimestamp) return undefined
  const last = status?.operationState
  const attempted = last?.syncResult?.revision === sha && canonical(last.syncResult.source) === canonical(source)
  if (attempted && last.phase !== 'Succeeded') {
    conditions.push({
      type: 'SyncError',
      message: `Failed last sync attempt to [${sha}]: ${last.message}`,
      lastTransitionTime: now(),
    })
    return undefined
  }
  if (attempted && !automated.selfHeal) return undefined
  const resources = attempted
    ? mendable.map(({ group, kind, namespace, name }) => ({ group, kind, namespace, name }))
    : undefined
  return {
    initiatedBy: { automated: true },
    retry,
    sync: { revision: sha, prune: automated.prune || undefined, syncOptions, resources },
  }
}
