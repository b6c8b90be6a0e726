import { listOf } from '../../core/problem.ts'
import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isTerminating, namespaceTerminating } from '../../kube/namespaces.ts'
import { describe, isKind, keyOf, refOf, type Reader, type Ref } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import type { Run } from '../../run/run.ts'
import type { SyncGoal } from '../sync-goal.ts'
import { TreeReader } from '../tree-reader.ts'
import type { Inspect, TreeNode } from '../tree.ts'
import { INSTALL_RECHECK_MS, type Attempts, type Situation } from './attempts.ts'
import { Graph } from './graph.ts'
import type { HelmRelease } from './helm-release.ts'
import type { Applier, Kustomization } from './kustomization.ts'
import { Members, neverCreated, UNREAD, type Member } from './members.ts'
import { commitOf, isSource, isSuspended, ownFailure, type FluxObject } from './objects.ts'
import type { OtherRepositories } from './other-repositories.ts'
import { lagsBehind, sourceOf } from './prerequisites.ts'
import type { ReadinessMemory } from './readiness-memory.ts'
import { follows, isStatic, ROOT_SOURCE, type GitRepository, type Source } from './source.ts'
import { SHORT_GRACE_MS, stillInstalling, terminatingNamespaceIn, UNHEALTHY_GRACE_MS } from './sync-problems.ts'
import { INVENTORY_LAG_MS, type SyncProgress } from './sync-progress.ts'
import { fetchedCommit, FETCHING, isBehind, statusVerdict } from './sync-verdict.ts'

/** What lasts from one look at the tree to the next. */
export interface WaitMemory {
  readonly run: Run
  readonly goal: SyncGoal
  readonly attempts: Attempts
  readonly progress: SyncProgress
  readonly readiness: ReadinessMemory
  readonly otherRepositories: OtherRepositories
}

/** The parts of a node that differ from the default, which is a ready node without children. */
type NodeDetails = Partial<Omit<TreeNode, 'ref' | 'live'>> & {
  /** It only waits for other nodes. */
  readonly isBlocked?: boolean
}

/** One look at the tree: turns each of Flux's objects into a node. */
export class Inspection {
  /** The children that were judged, without those whose health is ignored. */
  readonly children: (TreeNode & NodeDetails)[] = []
  readonly #state: WaitMemory
  readonly #repository: GitRepository
  readonly #commit: string | undefined
  readonly #isInstalling: boolean
  readonly #reader: TreeReader
  readonly #members: Members
  readonly #graph: Graph
  /** The members that their owners have already judged. */
  readonly #judged = new Map<string, Member>()
  /** All objects of a cycle find it, and only the first reports it. */
  readonly #cycles = new Set<string>()

  constructor(
    state: WaitMemory,
    read: Reader,
    [repository, root]: [GitRepository, Kustomization],
    isInstalling: boolean,
  ) {
    const { run, goal, progress, readiness } = state
    this.#state = state
    this.#repository = repository
    this.#commit = goal.commit ?? fetchedCommit(repository)
    this.#isInstalling = isInstalling
    this.#reader = new TreeReader(read, [repository, root])
    this.#members = new Members(this.#reader, progress, run.changes)
    this.#graph = new Graph({
      reader: this.#reader,
      members: this.#members,
      progress,
      readiness,
      settings: run.settings,
      commitFor: (source) => this.#commitFor(source),
    })
  }

  /** The root's source is no node, so the root's verdict covers it. */
  async root(root: Kustomization): Promise<TreeNode> {
    const { attempts, goal } = this.#state
    const situation = { isRoot: true, isDue: true, isIgnored: false, isInstalling: this.#isInstalling }
    const verdict = await attempts.judgeSource(this.#repository, goal.commit, situation)
    const details =
      verdict.state === 'ready' ? await this.#kustomization(root, situation) : { verdict, isSettled: false }
    return nodeOf(refOf(root), root, details)
  }

  readonly child: Inspect = async (ref, { isDue, isIgnored: isUnderIgnored }) => {
    const member = this.#judged.get(keyOf(ref))
    const live = member ? member.live : await this.#reader.get(ref)
    const isIgnored = isUnderIgnored || isHealthIgnored(this.#state.run.settings, live?.metadata ?? ref)
    const situation = { isRoot: false, isDue, isIgnored, isInstalling: this.#isInstalling }
    const details = member
      ? { verdict: member.verdict, notice: member.notice }
      : await this.#inspect(ref, live, situation)
    const node = nodeOf(ref, live, details)
    if (!isIgnored) this.children.push(node)
    return node
  }

  async #inspect(ref: Ref, live: FluxObject | undefined, situation: Situation): Promise<NodeDetails> {
    if (!live) return { verdict: missing(ref, situation), isBlocked: true }
    if (live.metadata.deletionTimestamp) return { verdict: terminating(live) }
    if (isSuspended(live)) return this.#stopped(live, 'it is suspended')
    const blockers = await this.#graph.blockersOf(live).catch(unlessForbidden)
    if (!blockers) return { verdict: statusVerdict(live), notice: UNREAD }
    if (blockers.length > 0) return this.#blocked(live, blockers)
    if (isSource(live)) return this.#source(live, situation)
    if (isKind(live, KINDS.resourceSet)) return this.#resourceSet(live, situation)
    return isKind(live, KINDS.helmRelease) ? this.#release(live, situation) : this.#kustomization(live, situation)
  }

  async #stopped(live: FluxObject, notice: string, blockers: readonly Ref[] = []): Promise<NodeDetails> {
    const brought = this.#bring(await this.#members.ofStopped(live))
    return { ...brought, children: [...blockers, ...brought.children], notice }
  }

  /** What the object waits for becomes its children, so that the one at fault is named and the object is not. */
  async #blocked(live: FluxObject, blockers: readonly Ref[]): Promise<NodeDetails> {
    const impasse = await this.#graph.impasseOf(live).catch(unlessForbidden)
    if (impasse && 'chosen' in impasse) {
      const notice = `it is not brought up to date while ${describe(impasse.chosen)} is ${impasse.state}`
      return this.#stopped(live, notice, blockers)
    }
    const details = { children: blockers, isBlocked: true }
    const cycle = impasse?.cycle.map(describe).toSorted().join(', ')
    if (!cycle || this.#cycles.has(cycle)) {
      return { ...details, verdict: waiting(`it waits for ${listOf(blockers.map(describe))}`) }
    }
    this.#cycles.add(cycle)
    return { ...details, verdict: deadlock(live, cycle) }
  }

  async #source(live: Source, situation: Situation): Promise<NodeDetails> {
    const { attempts, goal } = this.#state
    if (isStatic(live)) return {}
    const revision = live.status?.artifact?.revision
    const details = { children: listed(sourceOf(live)), status: { revision: commitOf(revision) ?? revision } }
    if (lagsBehind(live, await this.#graph.sourceOf(live))) {
      return { ...details, verdict: waiting('Flux is building the chart') }
    }
    if (await this.#asksForNewCommit(live, situation)) return { ...details, verdict: FETCHING }
    const commit = this.#commitFor(live)
    const verdict = await attempts.judgeSource(live, commit, situation)
    if (!isBehind(live, commit)) return { ...details, verdict }
    // The source may be ahead of the root's, and not behind it. Git can tell, or else a new fetch by the root's source.
    await goal.follow(fetchedCommit(live))
    if (!goal.commit && situation.isDue) await attempts.ask(this.#repository, 'compare', 'asked to read the repository')
    return { ...details, verdict: { ...verdict, recheckMs: INSTALL_RECHECK_MS } }
  }

  /** A run that follows a push to another repository must not pass on the commit before it. An audit cannot ask. */
  async #asksForNewCommit(source: Source, { isDue, isIgnored }: Situation): Promise<boolean> {
    const { run, attempts, otherRepositories } = this.#state
    if (!run.policy.writes || !isDue || isIgnored || follows(source, this.#repository)) return false
    const hasNewCommit = await otherRepositories.hasNewCommit(source)
    return hasNewCommit && attempts.ask(source, 'fetch a new commit', 'asked to read the repository')
  }

  async #release(live: HelmRelease, situation: Situation): Promise<NodeDetails> {
    const judged = await this.#state.attempts.judgeRelease(live, await this.#graph.sourceOf(live), situation)
    const verdict = await this.#blameNamespace(live, judged)
    const isReleased = verdict.state === 'ready'
    const brought = this.#bring(isReleased ? await this.#members.ofRelease(live) : [])
    const status = { sync: isReleased ? 'Synced' : 'OutOfSync', revision: live.status?.lastAttemptedRevision }
    return { ...brought, children: [...listed(sourceOf(live)), ...brought.children], verdict, status }
  }

  /** The objects of a ResourceSet are followed after its failure too, since one of them may be the cause. */
  async #resourceSet(live: Applier, situation: Situation): Promise<NodeDetails> {
    const { attempts, readiness } = this.#state
    const judged = readiness.countsAsReady(live) ? ready : await attempts.judgeResourceSet(live, situation)
    const verdict = await this.#blameNamespace(live, judged)
    if (verdict.state !== 'ready') {
      return { ...this.#bring(await this.#members.ofStopped(live)), verdict, isSettled: verdict.state !== 'waiting' }
    }
    return this.#bring(await this.#restore(live, await this.#members.ofResourceSet(live), situation))
  }

  /** A Kustomization whose members hold up its health check counts as ready, so that the failure names the member. */
  async #kustomization(live: Kustomization, situation: Situation): Promise<NodeDetails> {
    const { attempts, progress, readiness } = this.#state
    const [source, members] = await Promise.all([this.#graph.sourceOf(live), this.#graph.membersOf(live)])
    const isHeld = members?.some(({ holdsCheck }) => holdsCheck)
    const isAtRevision =
      members !== undefined && live.status?.lastAppliedRevision === source?.status?.artifact?.revision
    const isDone = readiness.countsAsReady(live) && isAtRevision
    const judged = isHeld || isDone ? ready : await attempts.judgeKustomization(live, source, situation)
    const verdict = await this.#blameNamespace(live, judged)
    const revision = members ? source?.status?.artifact?.revision : live.status?.lastAppliedRevision
    const status = { sync: members ? 'Synced' : 'OutOfSync', revision: commitOf(revision) ?? revision }
    if (!members) {
      const recheckMs = progress.mayLackInventory(live) ? INVENTORY_LAG_MS : verdict.recheckMs
      return { verdict: { ...verdict, recheckMs }, isSettled: false, status }
    }

    const brought = this.#bring(await this.#restore(live, members, situation))
    return { ...brought, children: [...listed(sourceOf(live)), ...brought.children], verdict, status }
  }

  /** Asks Flux to put back the absent members. One that is still absent afterwards is one that git tells Flux to skip. */
  async #restore(owner: Applier, members: readonly Member[], situation: Situation): Promise<readonly Member[]> {
    const { run, attempts } = this.#state
    const lost = members.filter(({ ref, isLost }) => isLost && !isHealthIgnored(run.settings, ref))
    if (lost.length === 0 || !situation.isDue || situation.isIgnored) return members
    const attempt = `restore ${lost.map(({ ref }) => keyOf(ref)).join()}`
    if (attempts.hasSucceeded(owner, attempt))
      return members.map((one) => (lost.includes(one) ? neverCreated(one) : one))
    await attempts.ask(owner, attempt, 'asked to put back what was deleted')
    return members
  }

  /** While the namespace that a failure names is still being deleted, no further try can end differently. */
  async #blameNamespace(live: Applier, verdict: Verdict): Promise<Verdict> {
    const name = terminatingNamespaceIn(ownFailure(live)?.message)
    if (!name || !('problem' in verdict) || live.spec?.kubeConfig) return verdict
    const namespace = await this.#reader.get({ ...KINDS.namespace, name }).catch(unlessForbidden)
    return isTerminating(namespace) ? failed(namespaceTerminating(name)) : verdict
  }

  /** Flux's own objects are always nodes. Any other member is one only if there is something to say about it. */
  #bring(members: readonly Member[]): Pick<TreeNode, 'children' | 'subscriptions'> {
    const shown = members.filter(({ verdict, notice }) => verdict?.state !== 'ready' || notice)
    for (const member of shown) if (member.verdict) this.#judged.set(keyOf(member.ref), member)
    const subscriptions = members.filter(({ ref, live }) => live && isKind(ref, KINDS.subscription))
    return { children: shown.map(({ ref }) => ref), subscriptions: subscriptions.map(({ ref }) => ref) }
  }

  #commitFor(source: Source): string | undefined {
    return follows(source, this.#repository) ? this.#commit : undefined
  }
}

function nodeOf(ref: Ref, live: TreeNode['live'], { verdict = ready, children = [], ...rest }: NodeDetails): TreeNode {
  const others = children.filter((child) => keyOf(child) !== keyOf(ROOT_SOURCE))
  return { ref, live, verdict, children: others, subscriptions: [], isSettled: true, ...rest }
}

function listed(ref: Ref | undefined): Ref[] {
  return ref ? [ref] : []
}

function missing(ref: Ref, { isInstalling }: Situation): Verdict {
  const cause = 'it does not exist'
  if (isInstalling) return { ...stillInstalling(cause), recheckMs: INSTALL_RECHECK_MS }
  const fix = 'Commit it, or correct the sourceRef, chartRef, dependsOn or healthChecks that names it.'
  return suspect({ code: 'SYNC_FAILED', object: describe(ref), cause, fix }, SHORT_GRACE_MS)
}

function terminating(live: FluxObject): Verdict {
  const cause = `it is being deleted, and waits for ${live.metadata.finalizers?.join(', ')}`
  const fix = 'Find out what holds up its deletion. Once it is gone, run in mode apply, which has Flux put it back.'
  return suspect({ code: 'SYNC_DISABLED', object: describe(live), cause, fix }, UNHEALTHY_GRACE_MS)
}

function deadlock(live: FluxObject, cycle: string): Verdict {
  const cause = `these wait for each other: ${cycle}`
  const fix =
    'Remove one of them from a spec.dependsOn. A Kustomization with wait: true also waits for all that it applies.'
  return suspect({ code: 'SYNC_FAILED', object: describe(live), cause, fix }, SHORT_GRACE_MS)
}
