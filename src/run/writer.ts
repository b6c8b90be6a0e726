import { setTimeout as sleep } from 'node:timers/promises'
import { Failure } from '../core/problem.ts'
import type { Change } from '../core/result.ts'
import type { Log } from '../core/run-context.ts'
import { hasStatus } from '../kube/api-error.ts'
import type { KubeClient } from '../kube/client.ts'
import { isApplied, merged } from '../kube/comparison.ts'
import { diffOf } from '../kube/diff.ts'
import { describe, withoutStringData, type KubeObject, type Manifest, type Ref } from '../kube/objects.ts'
import { backoffMs } from '../kube/retry.ts'
import { Concealment } from '../manifests/concealment.ts'
import type { ChangeLog } from './change-log.ts'
import { fieldDrift, MISSING } from './drift.ts'
import type { ModePolicy } from './mode-policy.ts'
import type { Tracking } from './state.ts'

const NOT_VALIDATED = 'not validated'

/** Returns the merge patch that an object needs, or undefined for none. */
type Patcher<T> = (live: T) => object | undefined

interface ApplyOptions {
  readonly force: boolean
  /** The object as earlier releases wrote it for the same inputs. A changed default of ours is no drift. */
  readonly released?: readonly Manifest[]
  /** The object is a user's, so its diff may hold a secret in any field. */
  readonly conceals?: boolean
}

interface WriterParts {
  readonly kube: KubeClient
  readonly policy: ModePolicy
  readonly changes: ChangeLog
  readonly log: Log
  /** An object that the engine tracks is left alone, since the engine would undo our change. */
  readonly engine: Tracking
}

/** Turns what a step wants into changes, and records them. Where the mode does not write, it asks for dry runs. */
export class Writer {
  readonly #parts: WriterParts

  constructor(parts: WriterParts) {
    this.#parts = parts
  }

  /**
   * Server-side apply, if it would change `live`. Without `force`, an object with a contested field is skipped.
   * A missing namespace or kind is an ApiError with 404.
   */
  async ensure(live: KubeObject | undefined, manifest: Manifest, how: ApplyOptions): Promise<Change> {
    const { kube, policy, changes, log, engine } = this.#parts
    const wanted = withoutStringData(manifest)
    const object = describe(wanted)
    if (live && isApplied(wanted, live)) return changes.record({ object, action: 'unchanged' })
    if (live && engine.isTracked(live)) return this.#leaveToGit(object)
    if (live && policy.audits && how.released?.some((earlier) => isApplied(earlier, live)))
      return this.keepEarlierDefaults(object)

    const action = live ? 'configured' : 'created'
    try {
      if (live || !policy.writes) {
        const send = (): Promise<KubeObject> => kube.apply(wanted, { ...how, dryRun: true })
        const tried = await this.#dryRun(live, wanted, send, how.conceals)
        if (tried.diff === '') return changes.record({ object, action: 'unchanged' })
        if (!policy.writes) return changes.record({ object, action, ...tried })
      }
      await kube.apply(wanted, how)
      return changes.record({ object, action })
    } catch (error) {
      if (!hasStatus(error, 409) || !error.isFieldConflict) throw error
      log.warning(`Left as it is, because someone else set a field that we would change. ${error.message}`)
      return changes.record({ object, action: 'skipped', note: 'someone else set a field' })
    }
  }

  /** Merge-patches an object that someone else made. In `plan` and `verify` it may be missing. */
  edit<T extends KubeObject>(ref: Ref, change: Patcher<T>): Promise<Change> {
    return this.#patch(ref, change)
  }

  /** Like `edit`, for what git never holds, such as a request to a controller. So it is made on git's objects too. */
  requestReconcile<T extends KubeObject>(ref: Ref, change: Patcher<T>, note: string): Promise<Change> {
    return this.#patch(ref, change, note)
  }

  /** Deletes an object so that it is made anew, which is why the change reads as `configured`. */
  async remove(object: KubeObject, note: string): Promise<Change> {
    if (this.#parts.policy.writes) await this.#parts.kube.delete(object)
    return this.#parts.changes.record({ object: describe(object), action: 'configured', note })
  }

  /** For an audit: notes that an object differs only in a default that a later release has changed. */
  keepEarlierDefaults(object: string): Change {
    const { log, changes } = this.#parts
    log.notice(`${object} has the defaults of an earlier release of the action. A run in mode apply updates them.`)
    return changes.record({ object, action: 'skipped', note: 'as an earlier release left it' })
  }

  /** After a concurrent write `change` is asked again, so nobody's edit is lost. Only `requestReconcile` has a `note`. */
  async #patch<T extends KubeObject>(ref: Ref, change: Patcher<T>, note?: string): Promise<Change> {
    const { kube, policy, changes, engine } = this.#parts
    const object = describe(ref)
    for (let attempt = 0; ; attempt++) {
      const live = await kube.get<T>(ref)
      if (!live && !policy.writes)
        return changes.record({
          object,
          action: 'configured',
          note: NOT_VALIDATED,
          ...(policy.audits && { drift: MISSING }),
        })
      if (!live) throw vanished(object)
      const patch = change(live)
      // On a later attempt, the conflict may have been with our own write, whose answer was lost.
      if (!patch)
        return changes.record(attempt > 0 ? { object, action: 'configured', note } : { object, action: 'unchanged' })

      if (note === undefined && engine.isTracked(live)) return this.#leaveToGit(object)
      if (!policy.writes) {
        const tried = await this.#dryRun(live, patch, () => kube.mergePatch(ref, patch, { dryRun: true }))
        return changes.record({ object, action: 'configured', ...tried, note })
      }
      const { resourceVersion } = live.metadata
      try {
        await kube.mergePatch(ref, { ...patch, metadata: { ...(patch as Partial<T>).metadata, resourceVersion } })
        return changes.record({ object, action: 'configured', note })
      } catch (error) {
        if (!hasStatus(error, 409)) throw error
        await sleep(backoffMs(attempt))
      }
    }
  }

  #leaveToGit(object: string): Change {
    const { log, changes } = this.#parts
    log.warning(`${object} is owned by git, so it is left as it is. Make the change that the inputs ask for in git.`)
    return changes.record({ object, action: 'skipped', note: 'owned by git' })
  }

  async #dryRun(
    live: KubeObject | undefined,
    patch: object,
    send: () => Promise<KubeObject>,
    conceals = false,
  ): Promise<Pick<Change, 'diff' | 'drift' | 'note'>> {
    const { audits, toleratedInDryRun } = this.#parts.policy
    const comparedWith = (after: KubeObject): Pick<Change, 'diff' | 'drift'> => {
      const concealment = conceals ? new Concealment([after]) : undefined
      const diff = concealment?.diff(live, after) ?? diffOf(live, after)
      return audits
        ? { diff, drift: fieldDrift(...(concealment?.applyToChange(live, after) ?? [live, after])) }
        : { diff }
    }
    try {
      return comparedWith(await send())
    } catch (error) {
      if (!hasStatus(error, ...toleratedInDryRun)) throw error
      return { ...comparedWith(merged(live, patch) as KubeObject), note: NOT_VALIDATED }
    }
  }
}

function vanished(object: string): Failure {
  const fix = 'Find out what deletes it, then run again.'
  return new Failure({ code: 'API_REJECTED', object, cause: 'it was deleted while we were changing it', fix })
}
