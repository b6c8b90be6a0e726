// One sync, with its retries, as Argo CD 3.1 runs it.
import { setTimeout as sleep } from 'node:timers/promises'
import { idOf } from '../../api/mirror.ts'
import { canonical, now } from '../../api/objects.ts'
import { loadSource } from './source.ts'
import { SyncTasks } from './sync-tasks.ts'

// As a multiple of the first pause.
const LONGEST_BACKOFF = 18
const PASS_MS = 20

export class Operation {
  #cluster
  #application
  #loaded
  #operation
  #state
  #reported

  constructor(cluster, application, loaded) {
    this.#cluster = cluster
    this.#application = application
    this.#loaded = loaded
    // The new state is merged over the last one, so what a client has not cleared carries over.
    const { retryCount, operation: last } = application.status?.operationState ?? {}
    this.#operation = { ...application.operation, sync: { ...last?.sync, ...application.operation.sync } }
    this.#state = { operation: this.#operation, phase: 'Running', startedAt: now(), retryCount }
  }

  async run() {
    const cluster = this.#cluster
    const { sync = {}, retry: { limit = 0 } = {}, initiatedBy } = this.#operation
    const { source } = this.#application.spec
    const isLoaded =
      sync.revision && sync.revision === this.#loaded.sha && canonical(source) === canonical(this.#loaded.spec.source)
    await this.#report({})
    let loaded = isLoaded ? this.#loaded : {}
    let outcome

    for (let retries = this.#state.retryCount ?? 0; ; retries++) {
      if (!loaded.objects) loaded = await loadSource(cluster, source, this.#application, sync.revision || undefined)
      this.#state.syncResult = { ...this.#state.syncResult, revision: loaded.sha ?? sync.revision ?? '', source }
      outcome = loaded.objects
        ? await this.#attempt(loaded.objects)
        : { phase: 'Error', message: `ComparisonError: ${loaded.error}` }
      if (outcome.phase === 'Succeeded') break
      if (this.#isTerminating || (limit >= 0 && retries >= limit)) {
        if (retries > 0) outcome.message += ` (retried ${retries} times).`
        break
      }
      await this.#pause(outcome.message, retries)
    }
    if (outcome.phase === 'Succeeded' && !sync.resources) await this.#addToHistory(loaded.sha, source)
    await this.#report({ ...outcome, finishedAt: now() }, true)
    cluster.argo.syncs.push({
      app: this.#application.metadata.name,
      revision: loaded.sha,
      automated: Boolean(initiatedBy?.automated),
      phase: outcome.phase,
    })
  }

  #addToHistory(revision, source) {
    const earlier = this.#live.status.history ?? []
    const history = [...earlier, { id: (earlier.at(-1)?.id ?? -1) + 1, revision, source, deployedAt: now() }].slice(-10)
    return this.#cluster.patch(
      'Application',
      idOf(this.#live),
      { status: { history } },
      'argocd-application-controller',
    )
  }

  get #live() {
    const live = this.#cluster.peek('Application', idOf(this.#application))
    if (live?.metadata.uid !== this.#application.metadata.uid)
      throw Object.assign(new Error('the Application is gone'), { status: 404 })
    return live
  }

  get #isTerminating() {
    return this.#live.status?.operationState?.phase === 'Terminating'
  }

  /**
   * Each pass goes on from the results in the status, except the first of an attempt. A pass without results does not
   * clear them. So a retry that begins by deleting a hook goes on to wait for the hook of the attempt before, for ever.
   */
  async #attempt(objects) {
    const { syncResult } = this.#state
    for (let results = []; ; results = syncResult.resources ?? []) {
      const tasks = new SyncTasks(this.#cluster, this.#application, this.#operation.sync, objects, results)
      const outcome = this.#isTerminating ? await tasks.terminate() : await tasks.advance()
      if (tasks.results.length > 0) syncResult.resources = tasks.results
      if (outcome.phase !== 'Running') return outcome
      await this.#report(outcome)
      await this.#nextPass()
    }
  }

  /** The pause is counted from `finishedAt` in the live status. */
  async #pause(message, retries) {
    const finishedAt = now()
    const endsAt = Date.now() + this.#cluster.delays.retry * Math.min(2 ** retries, LONGEST_BACKOFF)
    await this.#report({
      finishedAt,
      retryCount: retries + 1,
      message: `${message} due to application controller sync timeout. Retrying attempt #${retries + 1} at 1:00PM.`,
    })
    const shift = () => Date.parse(this.#live.status.operationState.finishedAt) - Date.parse(finishedAt)
    while (Date.now() < endsAt + shift() && !this.#isTerminating) await this.#nextPass()
    await this.#report({ finishedAt: undefined })
  }

  #nextPass = () => sleep(PASS_MS, undefined, { signal: this.#cluster.loop.signal })

  async #report(change, isFinal = false) {
    if (!isFinal && this.#isTerminating) return
    Object.assign(this.#state, change)
    if (canonical(this.#state) === this.#reported) return
    this.#reported = canonical(this.#state)
    const body = [{ op: 'add', path: '/status/operationState', value: this.#state }]
    if (isFinal && this.#live.operation) body.push({ op: 'remove', path: '/operation' })
    const options = { body, type: 'application/json-patch+json', manager: 'argocd-application-controller' }
    await this.#cluster.send('PATCH', 'Application', idOf(this.#live), options)
  }
}
