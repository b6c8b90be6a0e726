import { failOn } from '../../core/problem.ts'
import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { sameSource } from '../../features/source/choice.ts'
import type { SyncTarget } from '../../features/source/feature.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, refOf, type Reader } from '../../kube/objects.ts'
import { isInstalling, type Run } from '../../run/run.ts'
import type { SyncListener } from '../hand-over.ts'
import { SyncGoal } from '../sync-goal.ts'
import { controllersVerdict } from './install.ts'
import { INSTANCE, instanceVerdict } from './instance.ts'
import { revisionBeingChecked, ROOT_KUSTOMIZATION, rootOf, type Kustomization } from './kustomization.ts'
import { hasOpenRequest, type FluxObject } from './objects.ts'
import { reconcileNow } from './root.ts'
import { findCiphertext } from './sops.ts'
import { fluxUrlOf, ROOT_SOURCE, type GitRepository } from './source.ts'
import { SHORT_GRACE_MS } from './sync-problems.ts'
import {
  acrossRetries,
  applyFailure,
  fetchedCommit,
  fetchFailure,
  isBehind,
  kustomizationVerdict,
  sourceVerdict,
  syncState,
} from './sync-verdict.ts'
import { isLabelled } from './tracking.ts'

const RESTORE_GRACE_MS = 60_000
/** How often Flux is asked again, where its own next try may come after the grace period. */
const RETRY_MS = 5_000
const INSTALL_RECHECK_MS = 2_000
const INVENTORY_LAG_MS = 2_000

export function awaitKustomization(run: Run, target: SyncTarget, listener: SyncListener): Promise<boolean> {
  const sync = new KustomizationSync(run, target)
  return run.waits.until(describe(ROOT_KUSTOMIZATION), async (read) => {
    const [repository, root, instance, controllers] = await Promise.all([
      read.get<GitRepository>(ROOT_SOURCE),
      read.get<Kustomization>(ROOT_KUSTOMIZATION),
      read.get<FluxObject>(INSTANCE),
      controllersVerdict(read),
    ])
    if (!root) return waiting('it does not exist')
    if (!repository) return waiting(`${describe(ROOT_SOURCE)} does not exist`)
    const isSettling = sync.mayLackInventory(root)
    await listener.onRoot({ ...rootOf(root, repository), ...(isSettling && { appliedCommit: undefined }) }, read)
    if (controllers.state !== 'ready') return controllers
    const verdict = await sync.judge(repository, root)
    if (verdict.state !== 'ready') return isSettling ? { ...verdict, recheckMs: INVENTORY_LAG_MS } : verdict
    failOn(await findCiphertext(run, root))
    const operators = await sync.judgeSubscriptions(root, read)
    // The instance is judged last, since the commit that is being synced may be the one that mends the instance.
    return operators.state === 'ready' ? instanceVerdict(instance) : operators
  })
}

/** Judges the root objects, and nudges Flux where it would otherwise wait for its next interval. */
class KustomizationSync {
  readonly #run: Run
  readonly #goal: SyncGoal
  /** When each attempt was last asked for. */
  readonly #requested = new Map<string, number>()
  #hasFetchFailed = false
  #healthCheck: { revision: string; seenAt: number } | undefined
  #last: { attempt: string; verdict: Verdict } | undefined

  constructor(run: Run, target: SyncTarget) {
    this.#run = run
    this.#goal = new SyncGoal({ ...target, source: { ...target.source, repo: fluxUrlOf(target.source.repo) } })
  }

  async judge(repository: GitRepository, root: Kustomization): Promise<Verdict> {
    if (!sameSource(rootOf(root, repository).source, this.#goal.source)) return waiting('it syncs another source')
    if (isBehind(repository, this.#goal.commit)) await this.#goal.follow(fetchedCommit(repository))
    this.#run.report({ sync: syncState(repository, root, this.#goal.commit) })
    const source = await this.#judgeSource(repository)
    return source.state === 'ready' ? this.#judgeRoot(root, repository.status?.artifact?.revision) : source
  }

  /** Flux announces a commit's health check a moment before it writes that commit's inventory, and nothing marks the two. */
  mayLackInventory(root: Kustomization): boolean {
    const revision = revisionBeingChecked(root)
    if (revision === undefined) return false
    if (this.#healthCheck?.revision !== revision) this.#healthCheck = { revision, seenAt: performance.now() }
    return performance.now() - this.#healthCheck.seenAt < INVENTORY_LAG_MS
  }

  /** Flux notices a deletion only at its next interval, and stays Ready until then. */
  async judgeSubscriptions(root: Kustomization, read: Reader): Promise<Verdict> {
    const live = new Map((await read.list(KINDS.subscription)).map((one) => [describe(one), one]))
    const lost = rootOf(root, undefined).inventory.find((ref) => {
      const found = live.get(describe(ref))
      // An object that this run has put back is not git's until Flux applies it again.
      const isOurs = this.#run.changes.hasCreated(describe(ref))
      return isKind(ref, KINDS.subscription) && (!found || (isOurs && !isLabelled(found)))
    })
    if (!lost) return ready
    await this.#ask(root, 'restore', 'asked to put back what was deleted')
    const cause = 'git lists it, but it was deleted, and Flux has not put it back yet'
    const fix = 'Run in mode apply, which asks Flux to. If it goes again, find out what deletes it.'
    return suspect({ code: 'SYNC_UNHEALTHY', object: describe(lost), cause, fix }, RESTORE_GRACE_MS)
  }

  /** Flux doubles its pause after each failed fetch, so by itself it would not notice that an outage has ended. */
  async #judgeSource(repository: GitRepository): Promise<Verdict> {
    const { commit } = this.#goal
    const attempt = `fetch ${commit}`
    const isFailing = fetchFailure(repository) !== undefined
    if (isFailing || isBehind(repository, commit)) {
      const isFirst = !this.#requested.has(attempt)
      const hasAsked = await this.#ask(repository, attempt, 'asked to read the repository', isFailing)
      if (hasAsked && isFirst) return waiting('Flux is reading the repository')
    }
    const verdict = sourceVerdict(repository, commit)
    if (verdict.state !== 'suspect') return verdict
    // The failure may be from before the request that is still open. Later requests must not restart its grace period.
    if (hasOpenRequest(repository) && !this.#hasFetchFailed) return waiting('Flux is reading the repository')
    this.#hasFetchFailed = true
    return this.#run.policy.nudges ? { ...verdict, recheckMs: RETRY_MS } : verdict
  }

  /** A failure does not say which revision or key it is about, so only one that follows our request is final. */
  async #judgeRoot(root: Kustomization, revision: string | undefined): Promise<Verdict> {
    const installing = isInstalling(this.#run)
    // The end of the installs starts a new attempt, since they may have brought what was missing.
    const attempt = `apply ${root.metadata.generation} ${revision} ${installing}`
    const earlier = this.#last?.attempt === attempt ? this.#last.verdict : undefined
    if (applyFailure(root)) {
      const hasAsked = await this.#ask(root, attempt, 'its failed sync is started again', hasShortGrace(earlier))
      if (hasAsked) return earlier ?? waiting('its failed sync has been started again')
    }
    const state = { isFresh: this.#requested.has(attempt), isInstalling: installing }
    const verdict = acrossRetries(earlier, kustomizationVerdict(root, revision, state), root)
    this.#last = { attempt, verdict }
    if (hasShortGrace(verdict)) return { ...verdict, recheckMs: RETRY_MS }
    const awaitsInstalls = installing && verdict.state === 'waiting' && applyFailure(root) !== undefined
    return awaitsInstalls ? { ...verdict, recheckMs: INSTALL_RECHECK_MS } : verdict
  }

  /** Asks Flux to reconcile an object, once for each attempt unless it `repeats`. Returns whether it did. */
  async #ask(object: FluxObject, attempt: string, note: string, repeats = false): Promise<boolean> {
    const askedAt = this.#requested.get(attempt)
    const isDue = askedAt === undefined || (repeats && performance.now() - askedAt >= RETRY_MS)
    if (!isDue || !this.#run.policy.nudges || object.spec?.suspend || hasOpenRequest(object)) return false
    this.#requested.set(attempt, performance.now())
    await reconcileNow(this.#run, refOf(object), note)
    return true
  }
}

function hasShortGrace(verdict: Verdict | undefined): boolean {
  return verdict?.state === 'suspect' && verdict.graceMs <= SHORT_GRACE_MS
}
