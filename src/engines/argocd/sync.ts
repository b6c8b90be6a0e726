import { waiting, type Verdict } from '../../core/verdict.ts'
import type { SyncTarget } from '../../features/source/feature.ts'
import { isCommit } from '../../git/revision.ts'
import { describe, type Reader } from '../../kube/objects.ts'
import { podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import type { SyncListener } from '../hand-over.ts'
import { SyncGoal } from '../sync-goal.ts'
import { REFRESH_ANNOTATION, resourceRef, ROOT_APPLICATION, rootOf, type Application } from './application.ts'
import { INSTANCE, podsOf, type ArgoCd } from './instance.ts'
import { OperationSupervisor } from './operation-supervisor.ts'
import { cannotCompare, hasFailed, isBehind, isRefreshing, isSyncing, syncVerdict } from './sync-verdict.ts'

/** Argo CD itself tries a repository that it could not read again only after minutes. */
const ASK_AGAIN_MS = 15_000
/** A refresh that is already running takes a request away without reading git again. */
const REFRESHES_AT_ONCE = 2

export async function awaitApplication(run: Run, target: SyncTarget, listener: SyncListener): Promise<boolean> {
  const sync = new ApplicationSync(run, target)
  const retry = setInterval(() => void sync.askAgain(), ASK_AGAIN_MS)
  try {
    return await run.waits.until(describe(ROOT_APPLICATION), async (read) => {
      const [application, argoCd] = await Promise.all([
        read.get<Application>(ROOT_APPLICATION),
        read.get<ArgoCd>(INSTANCE.argoCd),
      ])
      if (argoCd?.status?.host) run.report({ argocdUrl: `https://${argoCd.status.host}` })
      if (!application) return waiting('it does not exist')
      await listener.onRoot(rootOf(application), read)
      const verdict = await sync.judge(application, read)
      if (!['Pending', 'Failed'].includes(argoCd?.status?.applicationController ?? '')) return verdict
      // Without its controller, an Application keeps its last status for ever.
      const pods = await read.list(podsOf('application-controller', 'repo-server'))
      return podTrouble(pods) ?? waiting("Argo CD's application controller is not running")
    })
  } finally {
    clearInterval(retry)
  }
}

/** Judges the root Application, and nudges Argo CD where it would otherwise sit still. */
class ApplicationSync {
  readonly #run: Run
  readonly #goal: SyncGoal
  /** By commit. */
  readonly #refreshes = new Map<string | undefined, number>()
  #operations: OperationSupervisor | undefined
  #latest: Application | undefined

  constructor(run: Run, target: SyncTarget) {
    this.#run = run
    this.#goal = new SyncGoal(target)
  }

  async judge(application: Application, read: Reader): Promise<Verdict> {
    const goal = this.#goal
    const { sync, health } = application.status ?? {}
    const revision = syncedCommit(application)
    if (isBehind(application, goal)) await goal.follow(revision)
    const confirmed = goal.commit !== undefined && revision?.startsWith(goal.commit) === true
    this.#run.report({
      sync: { status: sync?.status ?? 'Unknown', health: health?.status ?? 'Unknown', revision, confirmed },
    })
    const isFirstLook = !this.#latest
    this.#latest = application
    this.#operations ??= new OperationSupervisor(this.#run, goal, application)

    // Where the runner cannot read git, only Argo CD can find out whether a commit has mended an unfinished sync.
    const mayBeBehind = isFirstLook && !goal.commit && (isSyncing(application) || hasFailed(application, goal))
    const refreshes = this.#refreshes.get(goal.commit) ?? 0
    const isDue = (mayBeBehind || isBehind(application, goal)) && !isRefreshing(application)
    if (this.#run.policy.nudges && isDue && refreshes < REFRESHES_AT_ONCE) {
      this.#refreshes.set(goal.commit, refreshes + 1)
      await this.#refresh(mayBeBehind)
      return waiting('Argo CD is reading the repository')
    }
    const verdict = (await this.#operations.judge(application, read)) ?? syncVerdict(application, goal)
    if (verdict.state === 'ready') this.#noteSuspended(application)
    return verdict
  }

  async askAgain(): Promise<void> {
    const latest = this.#latest
    if (!this.#run.policy.nudges || !latest) return
    const request = isBehind(latest, this.#goal) ? this.#refresh() : this.#operations?.retryAfterOutage(latest)
    // The wait's own reads report an API server that is in trouble.
    await request?.catch(() => undefined)
  }

  async #refresh(mayBeBehind = false): Promise<void> {
    const refresh = (live: Application): object | undefined => {
      if (isRefreshing(live) || !(mayBeBehind || isBehind(live, this.#goal))) return undefined
      // Only a hard refresh drops a cached error.
      return { metadata: { annotations: { [REFRESH_ANNOTATION]: cannotCompare(live) ? 'hard' : 'normal' } } }
    }
    await this.#run.writer.requestReconcile(ROOT_APPLICATION, refresh, 'asked to read the repository')
  }

  #noteSuspended({ status }: Application): void {
    const suspended = status?.resources?.filter(({ health }) => health?.status === 'Suspended') ?? []
    if (suspended.length === 0) return
    this.#run.log.notice(`Suspended, and so not waited for: ${suspended.map(resourceRef).map(describe).join(', ')}.`)
  }
}

/** Until Argo CD has read the repository, its status repeats the revision as it was given. */
function syncedCommit({ status }: Application): string | undefined {
  const revision = status?.sync?.revision ?? ''
  return isCommit(revision) ? revision : undefined
}
