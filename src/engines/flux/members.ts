import { shellWord } from '../../core/shell.ts'
import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, keyOf, refOf, type KubeObject, type Ref } from '../../kube/objects.ts'
import { podTrouble } from '../../kube/pods.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import type { ChangeLog } from '../../run/change-log.ts'
import type { TreeReader } from '../tree-reader.ts'
import { isSkipped } from './apply-policy.ts'
import { INSTANCE } from './instance.ts'
import { checkedBy, inventoryOf, type Applier, type Kustomization } from './kustomization.ts'
import { hasHealth, healthOf, isWorkload, pauseOf } from './object-health.ts'
import { isFluxKind, isReady } from './objects.ts'
import { SHORT_GRACE_MS, UNHEALTHY_GRACE_MS } from './sync-problems.ts'
import type { SyncProgress } from './sync-progress.ts'
import { hasFluxLabels } from './tracking.ts'

const RESTORE_GRACE_MS = 60_000

export const UNREAD = 'the credential may not read it or what it waits for, so it was not fully checked'

/** An object that a Kustomization, a HelmRelease or a ResourceSet has applied, or whose health it checks. */
export interface Member {
  readonly ref: Ref
  readonly live?: KubeObject
  /** One of Flux's own objects has none here, since it is a node of the tree in its own right. */
  readonly verdict?: Verdict
  readonly notice?: string
  /** Flux's health check of the owner cannot pass while the object stays as it is. */
  readonly holdsCheck?: boolean
  /** It is absent. If it was deleted, the owner's next reconciliation puts it back. */
  readonly isLost?: boolean
}

/** Reads and judges what has been applied. Flux checks that only at each interval, and says little about it. */
export class Members {
  readonly #reader: TreeReader
  readonly #progress: SyncProgress
  readonly #changes: ChangeLog

  constructor(reader: TreeReader, progress: SyncProgress, changes: ChangeLog) {
    this.#reader = reader
    this.#progress = progress
    this.#changes = changes
  }

  /**
   * Flux's objects, workloads and Subscriptions are always read. The other kinds are left to Flux's health check,
   * unless something holds that up: it then vouches for none of them.
   */
  async ofKustomization(owner: Kustomization): Promise<Member[]> {
    const listed = new Set(inventoryOf(owner).map(keyOf))
    const checked = new Set(isReady(owner) ? [] : checkedBy(owner).map(keyOf))
    const refs = localRefs(owner, [...inventoryOf(owner), ...checkedBy(owner)])
    const judge = (ref: Ref): Promise<Member> =>
      this.#read(ref, async (live) => {
        if (listed.has(keyOf(ref)) && this.#isLost(ref, live)) return lost(ref)
        // A finished Job may have been cleaned up.
        if (!live && (listed.has(keyOf(ref)) || isReady(owner))) return { ref, verdict: ready }
        const member = await this.#judge(ref, live, owner)
        const isUnhealthy = !live || (!isSkipped(live) && healthOf(live).state !== 'current')
        return { ...member, holdsCheck: checked.has(keyOf(ref)) && isUnhealthy }
      })

    // Kustomizations are read first, so that no object is older than the status which says that it was applied.
    const kustomizations = refs.filter((ref) => isKind(ref, KINDS.kustomization))
    await Promise.all(kustomizations.map((ref) => this.#reader.get(ref).catch(unlessForbidden)))
    const isCustom = (ref: Ref): boolean => !isFluxKind(ref) && hasExpression(owner, ref)
    const first = await Promise.all(refs.filter((ref) => isAlwaysRead(ref) && !isCustom(ref)).map(judge))
    if (!first.some(({ holdsCheck }) => holdsCheck) && !this.#progress.isHeldUp(owner)) return first

    const checkedRefs = refs.filter((ref) => checked.has(keyOf(ref)))
    const others = checkedRefs.filter((ref) => !isAlwaysRead(ref) && !isCustom(ref) && hasHealth(ref))
    const members = [...first, ...(await Promise.all(others.map(judge)))]
    if (!members.some(({ holdsCheck }) => holdsCheck)) return members
    return [...members, ...checkedRefs.filter(isCustom).map((ref) => this.#judgeByFlux(ref, owner))]
  }

  /** Helm does not put back what was deleted, so only what exists is judged. */
  ofRelease(owner: Applier): Promise<Member[]> {
    return this.#existing(owner, isAlwaysRead)
  }

  ofResourceSet(owner: Applier): Promise<Member[]> {
    const judge = (ref: Ref): Promise<Member> =>
      this.#read(ref, async (live) => {
        if (live) return this.#judge(ref, live)
        return this.#isLost(ref, live) ? lost(ref) : { ref, verdict: ready }
      })
    return Promise.all(localRefs(owner, inventoryOf(owner)).filter(isAlwaysRead).map(judge))
  }

  /** Under an owner that does not reconcile, only what has a controller of its own is expected to work. */
  ofStopped(owner: Applier): Promise<Member[]> {
    return this.#existing(owner, (ref) => isFluxKind(ref) || isKind(ref, KINDS.subscription))
  }

  #existing(owner: Applier, isWanted: (ref: Ref) => boolean): Promise<Member[]> {
    const judge = (ref: Ref): Promise<Member> =>
      this.#read(ref, async (live) => (live ? this.#judge(ref, live) : { ref, verdict: ready }))
    return Promise.all(localRefs(owner, inventoryOf(owner)).filter(isWanted).map(judge))
  }

  /** No credential but an admin's can be expected to read every kind that a repository holds. */
  async #read(ref: Ref, judge: (live: KubeObject | undefined) => Promise<Member>): Promise<Member> {
    const member = await this.#reader.get(ref).then(judge, unlessForbidden)
    return member ?? { ref, verdict: ready, notice: UNREAD }
  }

  #isLost(ref: Ref, live: KubeObject | undefined): boolean {
    if (!live) return !isKind(ref, KINDS.job)
    // A Subscription that this run has put back is not git's until Flux applies it again.
    return isKind(ref, KINDS.subscription) && this.#changes.hasCreated(describe(ref)) && !hasFluxLabels(live)
  }

  async #judge(ref: Ref, live: KubeObject | undefined, owner?: Kustomization): Promise<Member> {
    if (isFluxKind(ref)) return { ref, live }
    const notice = live && pauseOf(live)
    if (live && (notice !== undefined || isSkipped(live))) return { ref, live, verdict: ready, notice }
    const { state, reason = '' } = live ? healthOf(live) : { state: 'progressing', reason: 'it does not exist' }
    if (state === 'current') return { ref, live, verdict: ready }

    const cause = safeMessage(reason)
    if (state === 'failed') return { ref, live, verdict: unhealthy(ref, cause, SHORT_GRACE_MS) }
    // A Job's failed pods are replaced, so they say nothing about the Job.
    const pods = live && isWorkload(ref) && !isKind(ref, KINDS.job) ? await this.#reader.podsOf(live) : []
    const isOverdue = owner && isNamedIn(this.#progress.lastHealthFailure(owner), ref)
    return {
      ref,
      live,
      verdict: podTrouble(pods) ?? (isOverdue ? unhealthy(ref, cause, UNHEALTHY_GRACE_MS) : waiting(cause)),
    }
  }

  /** Only Flux evaluates `healthCheckExprs`. A check that it holds up tells the outcome when it times out. */
  #judgeByFlux(ref: Ref, owner: Kustomization): Member {
    const message = this.#progress.lastHealthFailure(owner)
    const cause = `the healthCheckExprs of ${describe(owner)}`
    if (isNamedIn(message, ref))
      return { ref, verdict: unhealthy(ref, `it does not meet ${cause}`, UNHEALTHY_GRACE_MS) }
    const hasPassed = message?.includes('timeout waiting for')
    return { ref, verdict: hasPassed ? ready : waiting(`Flux has yet to report on ${cause}`) }
  }
}

/** The objects of an owner for another cluster cannot be read here. The instance has a verdict of its own. */
function localRefs(owner: Applier, refs: readonly Ref[]): Ref[] {
  const unique = new Map((owner.spec?.kubeConfig ? [] : refs).map((ref) => [keyOf(ref), ref]))
  for (const ref of [refOf(owner), INSTANCE]) unique.delete(keyOf(ref))
  return [...unique.values()]
}

function isAlwaysRead(ref: Ref): boolean {
  return isFluxKind(ref) || isWorkload(ref) || isKind(ref, KINDS.subscription)
}

function hasExpression({ spec }: Kustomization, ref: Ref): boolean {
  return spec?.healthCheckExprs?.some((kind) => isKind(ref, kind)) ?? false
}

function isNamedIn(healthFailure: string | undefined, { kind, namespace, name }: Ref): boolean {
  const id = [kind, namespace, name].filter(Boolean).join('/')
  return healthFailure?.split(/[\s[]/).includes(id) ?? false
}

function unhealthy(ref: Ref, cause: string, graceMs: number): Verdict {
  const place = ref.namespace ? `-n ${shellWord(ref.namespace)} ` : ''
  const fix = `Look into it: oc describe ${shellWord(ref.kind.toLowerCase())} ${place}${shellWord(ref.name)}`
  return suspect({ code: 'SYNC_UNHEALTHY', object: describe(ref), cause, fix }, graceMs)
}

/** Flux notices a deletion only at its next interval, and stays Ready until then. */
function lost(ref: Ref): Member {
  const cause = 'git lists it, but it was deleted or never created'
  const fix =
    'Run in mode apply, which asks Flux to put it back. If it goes again, find out what deletes it. If git tells Flux to skip it, only apply can tell.'
  const verdict = suspect({ code: 'SYNC_UNHEALTHY', object: describe(ref), cause, fix }, RESTORE_GRACE_MS)
  return { ref, verdict, isLost: true }
}

/** Flux lists an object that git tells it to skip, and nothing on the cluster marks that entry. */
export function neverCreated({ ref }: Member): Member {
  const notice = 'git lists it, but Flux does not apply it, as with ssa: Ignore or reconcile: disabled'
  return { ref, verdict: ready, notice }
}
