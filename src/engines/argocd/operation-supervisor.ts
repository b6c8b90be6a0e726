import { isDeepStrictEqual } from 'node:util'
import { failed, waiting, type Verdict } from '../../core/verdict.ts'
import { describe, type Reader } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { Goal } from '../sync-goal.ts'
import { ROOT_APPLICATION, syncOperation, type Application, type OperationState } from './application.ts'
import { findBlocker, findRunningUserHook, TERMINATE } from './blockers.ts'
import { findInstall } from './installs.ts'
import {
  attemptOf,
  couldNotCompare,
  isFailing,
  isOnlyDegraded,
  isPaused,
  LONG_AGO,
  mayHaveGrantedItself,
  mayNeedInstall,
} from './operation.ts'
import { operationProblem } from './sync-problems.ts'
import { hasFailed, isSuperseded, isUpToDate } from './status.ts'

/** Follows the root's sync from attempt to attempt. It ends one that is in the way, and retries one that may now pass. */
export class OperationSupervisor {
  readonly #run: Run
  readonly #goal: Goal
  /** An attempt whose failure may have lost its cause, so that only the next one can tell. */
  #outdated: string | undefined
  #lastFailure: { attempt: string; object: string } | undefined

  /** What had failed before the run came may have been mended by hand. */
  constructor(run: Run, goal: Goal, { status }: Application) {
    this.#run = run
    this.#goal = goal
    const state = status?.operationState
    if (run.policy.nudges && state && (isPaused(state) || state.phase !== 'Running')) this.#outdated = attemptOf(state)
  }

  /** Returns undefined where the Application's status says all that there is to say. */
  async judge(application: Application, read: Reader): Promise<Verdict | undefined> {
    const state = application.status?.operationState
    if (!state || !isUpToDate(application, this.#goal)) return undefined
    if (hasFailed(application, this.#goal)) return this.#judgeFailure(application, state, read)
    if (state.phase !== 'Running') return undefined
    if (isSuperseded(application, this.#goal)) return this.#endIfStuck(application, state, read)
    return isFailing(state)
      ? this.#judgeFailure(application, state, read)
      : findBlocker(read, application, this.#run.settings)
  }

  /** Nothing shows when git is back, so an attempt that could not read it is repeated from time to time. */
  async retryAfterOutage(application: Application): Promise<void> {
    const state = application.status?.operationState
    if (!state || !couldNotCompare(state) || !isUpToDate(application, this.#goal)) return
    if (!(await findRunningUserHook(this.#run.kube, application))) await this.#retry(state)
  }

  async #endIfStuck(application: Application, state: OperationState, read: Reader): Promise<Verdict | undefined> {
    const blocker = await findBlocker(read, application, this.#run.settings)
    if (!this.#run.policy.nudges || !(blocker || isFailing(state))) return blocker
    const sync = `the sync of commit ${state.syncResult?.revision?.slice(0, 7)}`
    const hook = await findRunningUserHook(read, application)
    if (hook) return blocker ?? waiting(`${sync} is failing, but its hook ${describe(hook)} is still running`)

    const terminate = (live: Application): object | undefined => (isAt(live, state) ? TERMINATE : undefined)
    await this.#run.writer.requestReconcile(ROOT_APPLICATION, terminate, `${sync} is ended, as it is stuck`)
    return waiting(`${sync} is being ended`)
  }

  async #judgeFailure(application: Application, state: OperationState, read: Reader): Promise<Verdict | undefined> {
    const attempt = attemptOf(state)
    const problem = operationProblem(application, state)
    const failure = `${problem.object}: ${problem.cause}`
    const install = mayNeedInstall(state) && (await findInstall(read, application, this.#run.kube))
    if (install || mayHaveGrantedItself(state)) this.#outdated = attempt
    if (install) return waiting(`${failure.split('\n')[0]} (expected while ${install} is being installed)`)

    if (attempt === this.#outdated) {
      this.#lastFailure = undefined
      const isRunning = state.phase === 'Running'
      const isBetweenAttempts = isPaused(state) || !isRunning
      if (this.#run.policy.nudges && isBetweenAttempts && !(await findRunningUserHook(read, application))) {
        this.#outdated = undefined
        await this.#retry(state)
        return waiting('its failed sync is being tried again')
      }
      if (!isRunning) return undefined
      return (
        (await findBlocker(read, application, this.#run.settings)) ??
        waiting(`the sync will be tried again after ${failure}`)
      )
    }

    if (!isPaused(state) || couldNotCompare(state) || isOnlyDegraded(state)) return undefined
    // A second failure of the same object is final. A hook's would never outlast a grace period, as each retry runs it.
    const last = this.#lastFailure
    this.#lastFailure = { attempt, object: problem.object }
    return last?.object === problem.object && last.attempt !== attempt ? failed(problem) : undefined
  }

  /** Cuts a pause short, or starts a sync that is out of retries again. */
  async #retry(state: OperationState): Promise<void> {
    const retry = (live: Application): object | undefined => {
      if (!isAt(live, state)) return undefined
      if (isPaused(state)) return { status: { operationState: { finishedAt: LONG_AGO } } }
      if (!hasFailed(live, this.#goal)) return undefined
      // Argo CD merges the new state over the old, whose used-up retries would count again.
      return { operation: syncOperation(live, live.status?.sync?.revision), status: { operationState: null } }
    }
    await this.#run.writer.requestReconcile(ROOT_APPLICATION, retry, 'its failed sync is started again')
  }
}

/** The operation is still as it was judged, so it has started no hook since. */
function isAt({ status }: Application, judged: OperationState): boolean {
  return isDeepStrictEqual(status?.operationState, judged)
}
