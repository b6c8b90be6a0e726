import { isDeepStrictEqual } from 'node:util'
import { failOn, Failure, listOf, together } from '../core/problem.ts'
import type { GitSource } from '../core/result.ts'
import type { Verdict } from '../core/verdict.ts'
import type { OperatorChoices } from '../features/operator-choices/choices.ts'
import { choiceUnmet } from '../features/operator-choices/problems.ts'
import { otherLeftovers } from '../features/operator-choices/remains.ts'
import { operators, type OperatorPlan } from '../features/operators/feature.ts'
import { catalogRef } from '../features/operators/olm/catalog.ts'
import { isSameSubscription, type Subscription } from '../features/operators/olm/subscription.ts'
import type { OverlayPlan } from '../features/overlay/feature.ts'
import { Ownership } from '../features/overlay/ownership.ts'
import { sameSource } from '../features/source/choice.ts'
import { source, type SyncTarget } from '../features/source/feature.ts'
import { isWrittenByUs } from '../kube/comparison.ts'
import { KINDS } from '../kube/kinds.ts'
import { describe, isKind, keyOf, refOf, type KubeObject, type Reader, type Ref } from '../kube/objects.ts'
import type { Preflight } from '../run/feature.ts'
import type { Run } from '../run/run.ts'
import type { Root } from '../run/state.ts'
import {
  entriesOf,
  noticesOf,
  verdictsOf,
  walkTree,
  warningsOf,
  type Inspect,
  type PlacedNode,
  type TreeNode,
} from './tree.ts'

/** What an engine needs in order to write its root and await the sync. */
export interface HandOver {
  readonly target: SyncTarget
  readonly operators: OperatorPlan
  readonly choices: OperatorChoices
  /** The root as the run found it, before it read any Subscription. */
  readonly rootAtStart?: Root
}

/** What an engine tells with each look at the cluster, while it awaits a sync. */
export interface SyncListener {
  onRoot(root: Root, read: Reader): Promise<void>
  /** Walks the tree from its root, and returns the verdicts to wait for. */
  judgeTree(root: TreeNode, inspect: Inspect, read: Reader): Promise<Verdict[]>
}

export async function decideHandOver({ engine, cluster, decisionOf }: Preflight): Promise<HandOver> {
  const [target, plan] = await together([
    decisionOf(source),
    decisionOf(operators),
    decisionOf(source).then((target) => refuseLockedRoot(engine.root, cluster.root, target.source)),
  ])
  return { target, operators: plan, choices: plan.overlay.choices, rootAtStart: cluster.root }
}

function refuseLockedRoot(ref: Ref, root: Root | undefined, wanted: GitSource): void {
  if (!root?.lock || sameSource(root.source, wanted)) return
  throw new Failure({
    code: 'ENGINE_CONFLICT',
    object: describe(ref),
    cause: `${root.lock}, so we cannot point it at ${wanted.path} of ${wanted.repo} at ${wanted.revision}`,
    fix: root.source
      ? 'Change it in git, or set gitops-repo, gitops-revision and the overlay to what it has.'
      : 'Give it a single source.',
  })
}

/** Waits for the sync. A healthy Subscription does not mean that its operator runs, so git's operators are followed. */
export async function awaitSync(
  run: Run,
  { target, operators, choices, rootAtStart }: HandOver,
  awaitRoot: (run: Run, target: SyncTarget, listener: SyncListener) => Promise<boolean>,
): Promise<void> {
  let latest: { root: Root; subscriptions: Subscription[] } | undefined
  let tree: readonly PlacedNode[] = []
  // The Subscriptions must be read after the root. While neither it nor the run has changed anything, those of the
  // operators' snapshot are, which spares the first look a round trip.
  const subscriptionsAfter = async (root: Root, read: Reader): Promise<readonly Subscription[]> => {
    const isAsFound = !latest && !run.changes.firstChange.aborted && isSameVersion(root, rootAtStart)
    return isAsFound
      ? (await operators.snapshots.current().inventory).subscriptions
      : read.list<Subscription>(KINDS.subscription)
  }
  const onRoot: SyncListener['onRoot'] = async (root, read) => {
    const ownership = new Ownership(root, run.engine, [])
    const subscriptions = (await subscriptionsAfter(root, read)).filter((live) => ownership.syncs(live))
    latest = { root, subscriptions }
    const isApplied = choices.areSynced(root, target)
    const isDue = await Promise.all(
      subscriptions.map(async (live) => isApplied || isSettled(live, root, operators, read)),
    )
    operators.tracker.follow(subscriptions.filter((live, index) => isDue[index] && !choices.skips(live)))
  }
  const judgeTree: SyncListener['judgeTree'] = async (root, inspect, read) => {
    tree = await walkTree(root, inspect, run)
    run.report({ tree: entriesOf(tree) })
    await followChildOperators(tree, operators, read)
    return verdictsOf(tree)
  }

  const isSynced = await awaitRoot(run, target, { onRoot, judgeTree }).finally(() => {
    for (const warning of warningsOf(tree)) run.log.warning(warning)
    for (const notice of noticesOf(tree)) run.log.notice(notice)
    // After the deadline nothing can be read, and each operator would be blamed for a timeout that is the sync's.
    if (!run.deadline.signal.aborted)
      operators.tracker.follow(latest?.subscriptions.filter((live) => !choices.skips(live)) ?? [])
  })
  if (!isSynced || !latest) return
  const { root, subscriptions } = latest
  refuseEmptyRoot(run, target.source, root)
  warnAboutStrays(run, operators.overlay, { ...root, leftovers: otherLeftovers(choices, root.leftovers) })
  // A run that does not write has listed other choices as a change.
  if (run.policy.writes || choices.areSynced(root, target))
    failOn(choices.all.map((choice) => choiceUnmet(choice, subscriptions, run.settings.operators)))
}

function isSameVersion({ resourceVersion }: Root, other: Root | undefined): boolean {
  return resourceVersion !== undefined && resourceVersion === other?.resourceVersion
}

/** Both engines call a path without manifests synced and healthy. Preflight has not seen one that it could not render. */
function refuseEmptyRoot({ engine }: Run, { path, revision }: GitSource, { inventory }: Root): void {
  if (inventory.length > 0) return
  throw new Failure({
    code: 'SYNC_PATH_INVALID',
    object: describe(engine.root),
    cause: `the path ${path} renders no objects at ${revision}`,
    fix: 'Set gitops-source-root and gitops-overlay to a folder that has manifests.',
  })
}

async function followChildOperators(
  tree: readonly PlacedNode[],
  { tracker }: OperatorPlan,
  read: Reader,
): Promise<void> {
  const children = tree.filter(
    ({ ancestors, isDue, subscriptions }) => ancestors.length > 0 && isDue && subscriptions.length > 0,
  )
  if (children.length === 0) return
  const live = new Map((await read.list<Subscription>(KINDS.subscription)).map((one) => [describe(one), one]))
  for (const { subscriptions, isIgnored } of children) {
    tracker.follow(
      subscriptions.flatMap((ref) => live.get(describe(ref)) ?? []),
      { isIgnored },
    )
  }
}

/** False while a sync that is under way may still change the Subscription, or bring its OperatorGroup or catalog. */
async function isSettled(live: Subscription, root: Root, plan: OperatorPlan, read: Reader): Promise<boolean> {
  const before = plan.overlay.subscriptions.find((known) => isSameSubscription(known, live))
  if (before) return !plan.judgedAfterSync.has(describe(live)) || !isDeepStrictEqual(before.spec, live.spec)
  const needs = root.inventory.filter((ref) =>
    isKind(ref, KINDS.operatorGroup)
      ? ref.namespace === live.metadata.namespace
      : keyOf(ref) === keyOf(catalogRef(live)),
  )
  return (await Promise.all(needs.map((ref) => read.get(ref)))).every(Boolean)
}

function warnAboutStrays({ log, engine }: Run, { tiers, added }: OverlayPlan, root: Root): void {
  const ownership = new Ownership(root, engine, [])
  const isNeverSynced = (live: KubeObject): boolean => isWrittenByUs(live) && !engine.isTrackedByRoot(live)
  const unlisted = tiers
    .flat()
    .filter(({ live, claim }) => claim === 'ours' || (claim === 'not in git' && live && isNeverSynced(live)))
    .filter(({ manifest }) => !ownership.lists(refOf(manifest)) && !added.map(describe).includes(describe(manifest)))
  if (unlisted.length > 0) {
    log.warning(
      `We installed objects that git does not list, so nothing keeps them up to date: ${listOf(unlisted.map(({ manifest }) => describe(manifest)))}. Add them to the overlay in git, or delete them.`,
    )
  }
  if (root.leftovers.length > 0) {
    log.warning(
      `Objects that have left git stay on the cluster, because the sync never prunes: ${listOf(root.leftovers.map(describe))}. Delete them when you are sure.`,
    )
  }
}
