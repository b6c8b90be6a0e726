import { getOrInsert } from '../../core/get-or-insert.ts'
import type { Clock } from '../../kube/client.ts'
import { describe } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { hasApplied, healthFailure, isCheckingHealth, type Kustomization } from './kustomization.ts'
import { currentCondition, isReady, ownFailure } from './objects.ts'

export const INVENTORY_LAG_MS = 2_000
/** A health check that has run this long is held up by something. */
const LONG_CHECK_MS = 10_000

/** Remembers how far each Kustomization has come with its revision, since Flux clears that whenever it tries again. */
export class SyncProgress {
  readonly #clock: Clock
  readonly #inventoryLagMs: number
  readonly #checkSeenAt = new Map<string, number>()
  readonly #applied = new Set<string>()
  readonly #healthFailures = new Map<string, string>()

  constructor({ kube, policy }: Run) {
    this.#clock = kube
    // A plan looks only once, so it takes the inventory that is there.
    this.#inventoryLagMs = policy.waits === 'not at all' ? 0 : INVENTORY_LAG_MS
  }

  /** Whether the current spec is applied at `revision`, and the inventory is that of this revision. */
  isApplied(live: Kustomization, revision: string | undefined): boolean {
    const key = attemptOf(live, revision)
    if (hasApplied(live, revision) && !this.mayLackInventory(live)) this.#applied.add(key)
    else if (isReady(live) || ownFailure(live)) this.#applied.delete(key)
    return this.#applied.has(key)
  }

  /** Flux announces a commit's health check a moment before it writes that commit's inventory, and nothing marks the two. */
  mayLackInventory(live: Kustomization): boolean {
    if (!isCheckingHealth(live) || this.isHeldUp(live)) return false
    const seenAt = getOrInsert(this.#checkSeenAt, attemptOf(live), () => performance.now())
    return performance.now() - seenAt < this.#inventoryLagMs
  }

  /** Whether the health check has failed for this revision, or takes long. */
  isHeldUp(live: Kustomization): boolean {
    const age = this.#clock.ageOf(currentCondition(live, 'Healthy')?.lastTransitionTime)
    return this.lastHealthFailure(live) !== undefined || (isCheckingHealth(live) && age > LONG_CHECK_MS)
  }

  /** The message with which the health check of this revision last failed, unless it has passed since. */
  lastHealthFailure(live: Kustomization): string | undefined {
    const [key, message] = [attemptOf(live), healthFailure(live)]
    if (message !== undefined) this.#healthFailures.set(key, message)
    if (isReady(live)) this.#healthFailures.delete(key)
    return this.#healthFailures.get(key)
  }
}

function attemptOf(live: Kustomization, revision = live.status?.lastAttemptedRevision): string {
  return [describe(live), live.metadata.uid, live.metadata.generation, revision].join()
}
