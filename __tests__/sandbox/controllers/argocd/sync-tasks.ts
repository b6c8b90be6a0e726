// One pass of a sync over its phases and waves. It has only the rights of the application controller's ServiceAccount.
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { idOf } from '../../api/mirror.ts'
import { manifest } from '../../api/objects.ts'
import { ARGOCD, CONTROLLER } from '../gitops-defaults.ts'
import {
  annotationOf,
  appliedForm,
  healthOf,
  isHook,
  isInSync,
  isTrackedBy,
  keyOf,
  referenceTo,
  targetOf,
  withoutIgnored,
} from './resources.ts'

const MANAGER = 'argocd-controller'
const AS_CONTROLLER = { as: `system:serviceaccount:${ARGOCD}:${CONTROLLER}`, manager: MANAGER }
/** Lets controllers react to a wave before its health is read. Argo CD gives them 2 s. */
const WAVE_DELAY_MS = 700
const PHASES = ['PreSync', 'Sync', 'PostSync']
/** Within a wave. Every other kind comes after these. */
const KIND_ORDER = [
  'Namespace',
  'ServiceAccount',
  'Secret',
  'ConfigMap',
  'StorageClass',
  'PersistentVolumeClaim',
  'CustomResourceDefinition',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
  'Service',
  'Deployment',
  'Job',
]

const phaseOf = (object) => annotationOf(object, 'hook') ?? 'Sync'
const waveOf = (object) => PHASES.indexOf(phaseOf(object)) * 1e6 + Number(annotationOf(object, 'sync-wave') ?? 0)
const rankOf = ({ kind }) => (KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length)
const groupsBy = (items, numberOf) =>
  [...Map.groupBy(items, numberOf)].sort(([a], [b]) => a - b).map(([, group]) => group)
const hasPolicy = (task, policy) =>
  isHook(task) && (annotationOf(task, 'hook-delete-policy') ?? 'BeforeHookCreation').includes(policy)

export class SyncTasks {
  #cluster
  #application
  #sync
  #targets
  #tasks
  #results

  /** `results` are those of the passes before. */
  constructor(cluster, application, sync, objects, results) {
    this.#cluster = cluster
    this.#application = application
    this.#sync = sync
    this.#targets = objects.map((object) => targetOf(cluster, application, object))
    this.#tasks = this.#targets.filter((target) => {
      if (isHook(target)) return !sync.resources && PHASES.includes(phaseOf(target))
      return sync.resources?.some(({ kind, name }) => kind === target.kind && name === target.metadata.name) ?? true
    })
    this.#results = new Map(results.map((result) => [keyOf({ kind: result.kind, metadata: result }), { ...result }]))
  }

  get results() {
    return [...this.#results.values()]
  }

  /** Applies the next wave, unless the sync has to wait. Resolves the operation's `{phase, message}`. */
  async advance() {
    const tasks = this.#tasks
    const unknown = tasks.filter((task) => !this.#isKnown(task))
    for (const task of unknown) this.#record(task, 'SyncFailed', undefined, missingKind(task))
    if (unknown.length > 0) return { phase: 'Failed', message: 'one or more synchronization tasks are not valid' }

    for (const task of this.#inPhase('Running')) this.#updateHealth(task)
    // Every task counts here, also one that is in sync and will not be applied.
    const hasSteps = new Set(tasks.map(waveOf)).size > 1
    const awaited = this.#inPhase('Running').filter((task) => hasSteps || isHook(task))
    if (awaited.length > 0) return waitingFor(awaited[0])
    if (this.#inPhase('Failed').length > 0)
      return this.#fail('one or more synchronization tasks completed unsuccessfully')

    const [wave, ...later] = groupsBy(this.#inPhase(undefined).filter(this.#isDue), waveOf)
    if (!wave) return this.#succeed('no more tasks')
    const oldHooks = wave.filter((task) => hasPolicy(task, 'BeforeHookCreation') && this.#liveOf(task))
    for (const hook of oldHooks) await this.#remove(hook)
    if (oldHooks.length > 0) return waitingFor(oldHooks[0], 'deletion of')

    await this.#createNamespace()
    for (const group of groupsBy(wave, rankOf)) await pLimit(8).map(group, (task) => this.#run(task))
    if (this.#inPhase('Failed').length > 0) return this.#fail('one or more objects failed to apply')
    if (later.length > 0) await sleep(WAVE_DELAY_MS, undefined, { signal: this.#cluster.loop.signal })
    // Nothing waits for a last wave without hooks.
    const [next] = [...wave.filter(isHook), ...later.flat()]
    return next ? waitingFor(next) : this.#succeed('all tasks run')
  }

  /** Deletes every hook that is still running, whoever it belongs to. */
  async terminate() {
    for (const hook of this.#tasks.filter((task) => isHook(task) && this.#liveOf(task))) {
      if (!['Progressing', 'Suspended'].includes(healthOf(this.#liveOf(hook))?.status)) continue
      await this.#remove(hook)
      this.#record(hook, undefined, 'Succeeded', 'Deleted')
    }
    return { phase: 'Failed', message: 'Operation terminated' }
  }

  #liveOf = (task) => this.#cluster.peek(task.kind, idOf(task))
  #remove = (object) => this.#cluster.remove(object.kind, idOf(object), AS_CONTROLLER)
  #inPhase = (phase) => this.#tasks.filter((task) => this.#results.get(keyOf(task))?.hookPhase === phase)

  #isDue = (task) =>
    isHook(task) ||
    !this.#hasOption(task, 'ApplyOutOfSyncOnly=true') ||
    !isInSync(this.#application, task, this.#liveOf(task))

  /** The options come from the operation, not from the Application's spec. */
  #hasOption(task, option) {
    return [...(this.#sync.syncOptions ?? []), ...(annotationOf(task, 'sync-options')?.split(',') ?? [])].includes(
      option,
    )
  }

  async #createNamespace() {
    const { namespace } = this.#application.spec.destination
    if (!this.#sync.syncOptions?.includes('CreateNamespace=true') || this.#cluster.peek('Namespace', namespace)) return
    await this.#cluster.create(manifest('Namespace', namespace), AS_CONTROLLER)
  }

  /** The check covers every wave: with a kind that is not served, nothing at all gets applied. */
  #isKnown(task) {
    return (
      this.#cluster.resourceOf(task.kind) ||
      this.#hasOption(task, 'SkipDryRunOnMissingResource=true') ||
      this.#targets.some(({ kind, spec }) => kind === 'CustomResourceDefinition' && spec.names.kind === task.kind)
    )
  }

  /** A task whose object is gone stays Running. */
  #updateHealth(task) {
    const result = this.#results.get(keyOf(task))
    const { status = 'Healthy', message = result.message } = healthOf(this.#liveOf(task)) ?? {}
    const hookPhase = { Healthy: 'Succeeded', Degraded: 'Failed' }[status]
    if (hookPhase) Object.assign(result, { hookPhase, message })
  }

  #record(task, status, hookPhase, message) {
    const { group = '', namespace = '', ...reference } = referenceTo(task)
    const result = { status, hookPhase, hookType: annotationOf(task, 'hook'), message, syncPhase: phaseOf(task) }
    this.#results.set(keyOf(task), { ...reference, group, namespace, ...result })
  }

  /** A refused object holds up no other of its wave. */
  async #run(task) {
    try {
      const verb = await this.#apply(task)
      const message = `${task.kind.toLowerCase()}/${task.metadata.name} ${verb}`
      this.#record(task, isHook(task) ? undefined : 'Synced', 'Running', message)
    } catch (error) {
      this.#cluster.loop.signal.throwIfAborted()
      this.#record(task, 'SyncFailed', 'Failed', error.message)
    }
  }

  async #apply(task) {
    const cluster = this.#cluster
    if (!cluster.resourceOf(task.kind)) throw new Error(unmappedKind(task))
    if (this.#liveOf(task) && this.#hasOption(task, 'Replace=true') && this.#hasOption(task, 'Force=true')) {
      await this.#remove(task)
      await cluster.create(task, AS_CONTROLLER)
      return 'replaced'
    }
    const live = this.#liveOf(task)
    const respects = live && this.#hasOption(task, 'RespectIgnoreDifferences=true')
    const trim = (object) => (respects ? withoutIgnored(this.#application, object) : object)
    if (this.#hasOption(task, 'ServerSideApply=true')) await cluster.apply(trim(task), MANAGER, AS_CONTROLLER)
    else if (live) await cluster.patch(task.kind, idOf(task), trim(appliedForm(task, live)), MANAGER, AS_CONTROLLER)
    else await cluster.create(appliedForm(task), AS_CONTROLLER)
    return live ? 'configured' : 'created'
  }

  #fail(message) {
    const reasons = new Set(this.results.filter(({ status }) => status === 'SyncFailed').map((one) => one.message))
    return { phase: 'Failed', message: reasons.size > 0 ? `${message}, reason: ${[...reasons].join()}` : message }
  }

  async #succeed(how) {
    const wanted = new Set(this.#targets.map(keyOf))
    const isLeftover = (live) => isTrackedBy(this.#application, live) && !wanted.has(keyOf(live))
    const leftovers = this.#sync.prune ? this.#cluster.mirror.everything().filter(isLeftover) : []
    const unconfirmed = leftovers.find((live) => annotationOf(live, 'sync-options')?.includes('Prune=confirm'))
    const { name, namespace } = this.#application.metadata
    if (unconfirmed && !annotationOf(this.#cluster.peek('Application', `${namespace}/${name}`), 'deletion-approved'))
      return waitingFor(unconfirmed, 'pruning confirmation of')
    const hooks = this.#tasks.filter((task) => hasPolicy(task, 'HookSucceeded'))
    for (const object of [...leftovers, ...hooks]) await this.#remove(object)
    return { phase: 'Succeeded', message: `successfully synced (${how})` }
  }
}

function waitingFor(task, what = isHook(task) ? 'completion of hook' : 'healthy state of') {
  const { group = '', kind, name } = referenceTo(task)
  return { phase: 'Running', message: `waiting for ${what} ${group}/${kind}/${name}` }
}

function missingKind(task) {
  const { group, kind } = referenceTo(task)
  return `The Kubernetes API could not find ${group}/${kind} for requested resource ${idOf(task)}. Make sure the "${kind}" CRD is installed on the destination cluster.`
}

function unmappedKind({ apiVersion, kind, metadata: { name, namespace = '' } }) {
  return `resource mapping not found for name: "${name}" namespace: "${namespace}" from "/dev/shm/1": no matches for kind "${kind}" in version "${apiVersion}"\nensure CRDs are installed first`
}
