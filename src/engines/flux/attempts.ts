import { waiting, type Verdict } from '../../core/verdict.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, refOf, type Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { hasFailedInHelm, releaseVerdict, type HelmRelease } from './helm-release.ts'
import { isCheckingHealth, type Applier, type Kustomization } from './kustomization.ts'
import { isReady, isSuspended, notReady, ownFailure, type FluxObject } from './objects.ts'
import { hasOpenRequest, reconcileNow, takesRequests } from './reconcile-request.ts'
import { resourceSetVerdict } from './resource-set.ts'
import type { Source } from './source.ts'
import { SHORT_GRACE_MS } from './sync-problems.ts'
import { acrossRetries, fetchFailure, FETCHING, isBehind, kustomizationVerdict, sourceVerdict } from './sync-verdict.ts'

/** How often Flux is asked again, where its own next try may come after the grace period. */
const RETRY_MS = 5_000
export const INSTALL_RECHECK_MS = 2_000

/** The circumstances in which one object is judged. */
export interface Situation {
  readonly isRoot: boolean
  /** No parent is about to change the object, so a request to reconcile it is not wasted. */
  readonly isDue: boolean
  /** Its failure is only a warning, which must not make every run write. */
  readonly isIgnored: boolean
  /** An operator, or another part of the tree, may still bring what it lacks. */
  readonly isInstalling: boolean
}

/** Judges Flux's attempts at each object, and asks for one where Flux would otherwise wait for its next interval. */
export class Attempts {
  readonly #run: Run
  /** When each attempt was last asked for. */
  readonly #requested = new Map<string, number>()
  readonly #verdicts = new Map<string, Verdict>()
  readonly #failed = new Set<string>()
  readonly #fetchFailed = new Set<string>()

  constructor(run: Run) {
    this.#run = run
  }

  /** Whether the object has shown a failure during this run. */
  hasFailed(ref: Ref): boolean {
    return this.#failed.has(describe(ref))
  }

  /** Flux doubles its pause after each failed fetch, so by itself it would not notice that an outage has ended. */
  async judgeSource(source: Source, commit: string | undefined, situation: Situation): Promise<Verdict> {
    const object = describe(source)
    const attempt = `fetch ${commit}`
    const isFailing = fetchFailure(source) !== undefined
    if (isFailing) this.#failed.add(object)
    if (situation.isDue && (isFailing ? !situation.isIgnored : isBehind(source, commit))) {
      const isFirst = !this.#hasAsked(source, attempt)
      const hasAsked = await this.ask(source, attempt, 'asked to read the repository', isFailing)
      if (hasAsked && isFirst) return FETCHING
    }
    const verdict = sourceVerdict(source, commit, situation.isInstalling)
    if (verdict.state !== 'suspect') return isFailing ? { ...verdict, recheckMs: INSTALL_RECHECK_MS } : verdict
    // The failure may be from before the request that is still open. Later requests must not restart its grace period.
    if (hasOpenRequest(source) && !this.#fetchFailed.has(object)) return FETCHING
    this.#fetchFailed.add(object)
    return this.#run.policy.nudges ? { ...verdict, recheckMs: RETRY_MS } : verdict
  }

  /** A failure does not say which revision or key it is about, so it is final only once Flux has tried again on request. */
  judgeKustomization(live: Kustomization, source: Source | undefined, situation: Situation): Promise<Verdict> {
    const { isRoot, isIgnored, isDue, isInstalling } = situation
    const revision = source?.status?.artifact?.revision
    // The root tries again within 30 s. A child may take its whole interval, which a run that cannot ask must not await.
    const isFinal = !isRoot && isDue && (isIgnored || !this.#run.policy.nudges) && hasFailedOn(live, source)
    return this.#judge(live, revision, situation, (hasAsked) =>
      kustomizationVerdict(live, revision, { isFresh: hasAsked || isFinal, isInstalling }),
    )
  }

  judgeRelease(release: HelmRelease, chart: Source | undefined, situation: Situation): Promise<Verdict> {
    const revision = chart?.status?.artifact?.revision
    return this.#judge(release, revision, situation, () => releaseVerdict(release, chart, situation.isInstalling))
  }

  judgeResourceSet(set: Applier, situation: Situation): Promise<Verdict> {
    return this.#judge(set, undefined, situation, () => resourceSetVerdict(set, situation.isInstalling))
  }

  /** Whether Flux has handled the request for this attempt, and found nothing wrong. */
  hasSucceeded(object: FluxObject, attempt: string): boolean {
    return this.#run.policy.writes && this.#hasAsked(object, attempt) && !hasOpenRequest(object) && isReady(object)
  }

  /** Asks Flux to reconcile an object, once for each attempt unless it `repeats`. Returns whether Flux got the request. */
  async ask(object: FluxObject, attempt: string, note: string, repeats = false): Promise<boolean> {
    const { policy } = this.#run
    const key = attemptKey(object, attempt)
    const askedAt = this.#requested.get(key)
    const isDue = askedAt === undefined || (repeats && performance.now() - askedAt >= RETRY_MS)
    // Flux acknowledges a request only when the health check that follows it has ended.
    const isAsked = hasOpenRequest(object) && !isCheckingHealth(object)
    if (!isDue || !policy.nudges || isSuspended(object) || !takesRequests(object) || isAsked) return false
    this.#requested.set(key, performance.now())
    await reconcileNow(this.#run, refOf(object), note)
    return policy.writes
  }

  async #judge(
    live: Applier,
    revision: string | undefined,
    { isDue, isIgnored, isInstalling }: Situation,
    verdictOf: (hasAsked: boolean) => Verdict,
  ): Promise<Verdict> {
    // The end of the installs starts a new attempt, since they may have brought what was missing.
    const attempt = `apply ${live.metadata.generation} ${revision} ${isInstalling}`
    const earlier = this.#verdicts.get(attemptKey(live, attempt))
    const isFailing = ownFailure(live) !== undefined
    if (isFailing) this.#failed.add(describe(live))
    if (isFailing && isDue && !isIgnored && !hasFailedInHelm(live)) {
      const hasAsked = await this.ask(live, attempt, 'its failed sync is started again', hasShortGrace(earlier))
      if (hasAsked) return earlier ?? waiting('its failed sync has been started again')
    }
    // The operator looks at the dependencies of a ResourceSet every 5 s by itself.
    const isLagging =
      isDue && !isKind(live, KINDS.resourceSet) && /^(Dependency|Source)NotReady$/.test(notReady(live)?.reason ?? '')
    if (isLagging) {
      // Only Flux can tell whether an expression is met, so for such a dependency one request must do.
      const repeats = !live.spec?.dependsOn?.some(({ readyExpr }) => readyExpr)
      await this.ask(live, `follow ${live.metadata.generation} ${revision}`, 'what it waits for is ready', repeats)
    }

    const verdict = acrossRetries(earlier, verdictOf(this.#hasAsked(live, attempt)), live)
    this.#verdicts.set(attemptKey(live, attempt), verdict)
    if (isLagging || hasShortGrace(verdict)) return { ...verdict, recheckMs: RETRY_MS }
    const awaitsInstalls = isInstalling && isFailing && verdict.state === 'waiting'
    return awaitsInstalls ? { ...verdict, recheckMs: INSTALL_RECHECK_MS } : verdict
  }

  #hasAsked(object: FluxObject, attempt: string): boolean {
    return this.#requested.has(attemptKey(object, attempt))
  }
}

function attemptKey(object: FluxObject, attempt: string): string {
  return `${describe(object)} ${attempt}`
}

/** Whether the failure is about what the source now holds. For a missing path, only its time tells. */
function hasFailedOn(live: Kustomization, source: Source | undefined): boolean {
  const { revision, lastUpdateTime = '' } = source?.status?.artifact ?? {}
  const { lastTransitionTime = '' } = ownFailure(live) ?? {}
  return live.status?.lastAttemptedRevision === revision || lastTransitionTime >= lastUpdateTime
}

function hasShortGrace(verdict: Verdict | undefined): boolean {
  return verdict?.state === 'suspect' && verdict.graceMs <= SHORT_GRACE_MS
}
