import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, refOf, type Reader, type Ref } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import type { Run } from '../../run/run.ts'
import type { Goal } from '../sync-goal.ts'
import type { Position, TreeNode } from '../tree.ts'
import { TreeReader } from '../tree-reader.ts'
import { ApplicationReader } from './application-reader.ts'
import { applicationSetVerdict, isInRollingSync, type ApplicationSet } from './application-set.ts'
import type { Application } from './application.ts'
import { deletionProblem, isSkipped } from './barriers.ts'
import { findBlocker, retriesOlderCommit } from './blockers.ts'
import { findInstall } from './installs.ts'
import { noticeOf } from './notices.ts'
import { isFailing, mayHaveGrantedItself, mayNeedInstall } from './operation.ts'
import { readProjects } from './projects.ts'
import { ASK_AGAIN_MS, type Refreshes } from './refreshes.ts'
import { branchesOf, isForThisCluster } from './branches.ts'
import { unlessNamespaceHasGone } from './terminating.ts'
import { MOMENTS_MS, stalenessOf } from './staleness.ts'
import {
  awaitsSync,
  differencesOf,
  hasFailed,
  isBehind,
  isSuperseded,
  isSyncing,
  isUpToDate,
  revisionsOf,
} from './status.ts'
import { operationProblem, SYNC_GRACE_MS } from './sync-problems.ts'
import { refusalOf, syncVerdict } from './sync-verdict.ts'
import { windowProblem } from './sync-windows.ts'
import { findPodTrouble } from './workloads.ts'

const BLOCKED_BY_WINDOW = 'Sync operation blocked by sync window'

/** What holds for every Application during one look at the cluster. */
export interface Look {
  readonly read: Reader
  readonly goal: Goal
  /** Lets the goal learn from a child what git has not been asked yet. */
  readonly onChild: (application: Application) => Promise<void>
  readonly refreshes: Refreshes
  /** How old a status may be. */
  readonly longestAgeMs: number
}

/** Judges a sync that runs or has failed. Returns undefined where the Application's status says all there is to say. */
type OperationJudge = (application: Application) => Promise<Verdict | undefined>

/** Turns Applications and ApplicationSets into nodes of the tree, and asks those that lag to catch up. */
export class Inspector {
  readonly #run: Run
  readonly #look: Look
  readonly #reader: ApplicationReader
  readonly #workloads: TreeReader

  constructor(run: Run, look: Look) {
    this.#run = run
    this.#look = look
    this.#reader = new ApplicationReader(look.read, (object) => run.changes.leaveUnread(object))
    this.#workloads = new TreeReader(look.read, [])
  }

  async child(ref: Ref, position: Position): Promise<TreeNode> {
    const live = await this.#reader.get(ref)
    const leaf = { ref, live, children: [], subscriptions: [], isSettled: true }
    if (!live) {
      const fix = 'Find out what deletes it, and sync its parent in Argo CD.'
      const problem = {
        code: 'SYNC_FAILED',
        object: describe(ref),
        cause: 'git lists it, but it does not exist',
        fix,
      } as const
      return { ...leaf, verdict: suspect(problem, SYNC_GRACE_MS.drifting) }
    }
    // A request is wasted on a child that its parent is about to change, and nobody waits for an ignored one.
    const mayAsk = position.isDue && !position.isIgnored && !isHealthIgnored(this.#run.settings, live.metadata)
    if (isKind(ref, KINDS.applicationSet)) return { ...leaf, ...(await this.#applicationSet(live, mayAsk)) }
    if (live.metadata.deletionTimestamp)
      return { ...leaf, verdict: suspect(deletionProblem(live), SYNC_GRACE_MS.degraded) }
    if (isSkipped(live))
      return { ...leaf, verdict: ready, notice: 'reconciliation is switched off, so nothing is known of its health' }
    await this.#look.onChild(live)
    return this.#childApplication(live, mayAsk)
  }

  async #childApplication(application: Application, mayAsk: boolean): Promise<TreeNode> {
    const node = await this.application(application, mayAsk, (live) => this.#judgeChildOperation(live))
    if (refusalOf(application) !== undefined)
      return { ...node, verdict: await this.#unlessProjectIsComing(node.verdict) }
    const set = await this.#reader.generatorOf(application)
    if (!set || !isInRollingSync(set, application)) return node
    const isWaitingItsTurn = node.verdict.state === 'ready' && differencesOf(application).length > 0
    return {
      ...node,
      notice: undefined,
      verdict: isWaitingItsTurn ? waiting('its step of the progressive sync has not come') : node.verdict,
    }
  }

  /** One child often brings the AppProject of another, which Argo CD refuses until it is asked again. */
  async #unlessProjectIsComing(verdict: Verdict): Promise<Verdict> {
    if (verdict.state !== 'suspect') return verdict
    const { cause } = verdict.problem
    const sibling = /project \S+ which does not exist/.test(cause) ? await this.#reader.syncing() : undefined
    return {
      ...(sibling ? waiting(`${cause} (expected while ${describe(sibling)} is syncing)`) : verdict),
      recheckMs: ASK_AGAIN_MS,
    }
  }

  async application(application: Application, mayAsk: boolean, judgeOperation: OperationJudge): Promise<TreeNode> {
    const { goal, longestAgeMs } = this.#look
    const { isExcused, suspended, ...branches } = await branchesOf(application, this.#reader, this.#run.settings)
    const staleness = stalenessOf(application, this.#run.kube, longestAgeMs)
    const hasAsked = mayAsk && (await this.#askToCatchUp(application, staleness))
    const isSettled = !hasAsked && !staleness && isUpToDate(application, goal) && refusalOf(application) === undefined

    const judge = async (): Promise<Verdict> => {
      if (hasAsked) return waiting('Argo CD is reading the repository')
      const verdict =
        staleness ??
        (await this.#judgeOwedSync(application, mayAsk)) ??
        (await judgeOperation(application)) ??
        (await this.#withPodTrouble(application, syncVerdict(application, goal, isExcused)))
      if (verdict.state === 'ready' || !this.#run.policy.nudges) return verdict
      // Time alone makes another request due.
      if (awaitsSync(application)) return { ...verdict, recheckMs: MOMENTS_MS }
      return needsRefresh(application, goal) ? { ...verdict, recheckMs: ASK_AGAIN_MS } : verdict
    }
    const { sync, health } = application.status ?? {}
    return {
      ...branches,
      ref: refOf(application),
      live: application,
      verdict: await unlessNamespaceHasGone(this.#look.read, application, await judge()),
      isSettled,
      subscriptions: isSettled ? branches.subscriptions : [],
      status: {
        sync: sync?.status ?? 'Unknown',
        health: health?.status ?? 'Unknown',
        revision: revisionsOf(sync).join(', ') || undefined,
      },
      notice: noticeOf(application, suspended),
    }
  }

  /** A sync that is running or owed may be the very one that mends the pods. */
  async #withPodTrouble(application: Application, verdict: Verdict): Promise<Verdict> {
    const isAtRest = isUpToDate(application, this.#look.goal) && !isSyncing(application) && !awaitsSync(application)
    if (verdict.state !== 'waiting' || !isAtRest) return verdict
    return (await findPodTrouble(this.#workloads, application)) ?? verdict
  }

  async #applicationSet(
    set: ApplicationSet,
    mayAsk: boolean,
  ): Promise<Pick<TreeNode, 'verdict' | 'children' | 'isSettled'>> {
    const children = (await this.#reader.generatedBy(set)).map(refOf)
    const verdict = applicationSetVerdict(set)
    // A set does not say which commit its generators have read, so it is asked whenever the run has found a change.
    const isDue = this.#run.changes.firstChange.aborted || verdict.state === 'suspect'
    if (mayAsk && isDue && (await this.#look.refreshes.regenerate(set, this.#look.goal.commit))) {
      return { children, isSettled: false, verdict: waiting('its generators are running') }
    }
    return { children, verdict: await this.#unlessProjectIsComing(verdict), isSettled: verdict.state !== 'suspect' }
  }

  async #askToCatchUp(application: Application, staleness: Verdict | undefined): Promise<boolean> {
    const { goal, refreshes } = this.#look
    if (staleness?.state === 'suspect') return refreshes.once(application, 'asked for a current status')
    return refreshes.insist(application, goal.commit, (live) => needsRefresh(live, goal))
  }

  /** A sync window bars only an Application that needs a sync. Once it is lifted, Argo CD waits for its next poll. */
  async #judgeOwedSync(application: Application, mayAsk: boolean): Promise<Verdict | undefined> {
    const { read, goal, refreshes } = this.#look
    const { status } = application
    const isOwed = awaitsSync(application) && !hasFailed(application, goal)
    const isHeld = status?.operationState?.phase === 'Running' && status.operationState.message === BLOCKED_BY_WINDOW
    if (!isUpToDate(application, goal) || !(isOwed || isHeld)) return undefined

    const barrier = windowProblem(application, await readProjects(read, application), this.#run.kube.now())
    if (barrier) return failed(barrier)
    const isOverdue = mayAsk && this.#run.kube.ageOf(status?.reconciledAt) > MOMENTS_MS
    return isOverdue && (await refreshes.once(application, 'asked to start the sync that it needs'))
      ? waiting('Argo CD is reading the repository')
      : undefined
  }

  /** A child's sync is only watched: ending or repeating it could cut short or repeat another team's hooks. */
  async #judgeChildOperation(application: Application): Promise<Verdict | undefined> {
    const { read, goal } = this.#look
    const state = application.status?.operationState
    if (state?.phase !== 'Running' || !isUpToDate(application, goal)) return undefined
    if (isSuperseded(application, goal) && (isFailing(state) || state.retryCount))
      return retriesOlderCommit(application, state)
    if (!isFailing(state)) return findBlocker(read, application, this.#run.settings)
    const problem = operationProblem(application, state)
    if (mayHaveGrantedItself(state)) {
      const reason = `${problem.object}: ${problem.cause} (the sync has made a binding since, so its retry will have the rights that this grants)`
      return (await findBlocker(read, application, this.#run.settings)) ?? waiting(reason)
    }
    if (!mayNeedInstall(state) || !isForThisCluster(application)) return undefined
    const install = await findInstall(read, application, this.#run.kube)
    if (install)
      return waiting(
        `${problem.object}: ${problem.cause.split('\n')[0]} (expected while ${install} is being installed)`,
      )
    // What it lacked may have come since, which only its next attempt can show.
    return suspect(problem, SYNC_GRACE_MS.longestPause)
  }
}

/** An Application that came before its project is refused, and like one that lags is not looked at again for minutes. */
function needsRefresh(application: Application, goal: Goal): boolean {
  return isBehind(application, goal) || refusalOf(application) !== undefined
}
