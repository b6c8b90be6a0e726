import { describe, refOf } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { hasSetError, isSetRefreshing, SET_REFRESH_ANNOTATION, type ApplicationSet } from './application-set.ts'
import { REFRESH_ANNOTATION, type Application } from './application.ts'
import { cannotCompare, isRefreshing } from './status.ts'

/** Argo CD itself tries a repository that it could not read again only after minutes. */
export const ASK_AGAIN_MS = 15_000
/** A refresh that is already running takes a request away without reading git again. */
const REFRESHES_AT_ONCE = 2

/**
 * Asks Argo CD to look at git now, where it would otherwise wait for its poll, and keeps those requests few.
 * Each method returns whether there is an answer to wait for. A plan only lists its requests, and so gets none.
 */
export class Refreshes {
  readonly #run: Run
  readonly #requests = new Map<string, { count: number; at: number }>()

  constructor(run: Run) {
    this.#run = run
  }

  /** Asks for as long as `isNeeded` holds: twice at once, and then at intervals. Only the first two are waited for. */
  async insist(
    application: Application,
    commit: string | undefined,
    isNeeded: (live: Application) => boolean,
  ): Promise<boolean> {
    if (!this.#run.policy.nudges || isRefreshing(application) || !isNeeded(application)) return false
    const key = `${describe(application)} ${commit}`
    const { count = 0, at = 0 } = this.#requests.get(key) ?? {}
    if (count >= REFRESHES_AT_ONCE && performance.now() - at < ASK_AGAIN_MS) return false
    this.#requests.set(key, { count: count + 1, at: performance.now() })
    await this.#refresh(application, isNeeded, 'asked to read the repository')
    return this.#run.policy.writes && count < REFRESHES_AT_ONCE
  }

  /** Asks once in a run for each `note`. */
  async once(application: Application, note: string): Promise<boolean> {
    const key = `${describe(application)} ${note}`
    if (!this.#run.policy.nudges || isRefreshing(application) || this.#requests.has(key)) return false
    this.#requests.set(key, { count: 1, at: performance.now() })
    await this.#refresh(application, () => true, note)
    return this.#run.policy.writes
  }

  /** Has an ApplicationSet run its generators: once for each commit, and at intervals while it has an error. */
  async regenerate(set: ApplicationSet, commit: string | undefined): Promise<boolean> {
    // After an error the annotation stays, and only a new value makes the controller try again.
    if (isSetRefreshing(set) && !hasSetError(set)) return false
    const key = `${describe(set)} ${commit}`
    const last = this.#requests.get(key)
    const isDue = !last || (hasSetError(set) && performance.now() - last.at >= ASK_AGAIN_MS)
    if (!this.#run.policy.nudges || !isDue) return false
    this.#requests.set(key, { count: 1, at: performance.now() })
    const patch = { metadata: { annotations: { [SET_REFRESH_ANNOTATION]: new Date().toISOString() } } }
    await this.#run.writer.requestReconcile(refOf(set), () => patch, 'asked to run its generators')
    return this.#run.policy.writes && !last
  }

  async #refresh(application: Application, isNeeded: (live: Application) => boolean, note: string): Promise<void> {
    const refresh = (live: Application): object | undefined => {
      if (isRefreshing(live) || !isNeeded(live)) return undefined
      // Only a hard refresh drops a cached error.
      return { metadata: { annotations: { [REFRESH_ANNOTATION]: cannotCompare(live) ? 'hard' : 'normal' } } }
    }
    await this.#run.writer.requestReconcile(refOf(application), refresh, note)
  }
}
