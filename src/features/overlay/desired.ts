import { failOn, listOf, together } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, keyOf, type Manifest } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { warnOf } from '../../run/run.ts'
import type { DesiredState, Overlay } from '../../run/state.ts'
import type { OperatorChoices } from '../operator-choices/choices.ts'
import { operatorChoices } from '../operator-choices/feature.ts'
import { subscribesTo } from '../operators/olm/subscription.ts'
import { rendering } from '../rendering/feature.ts'
import type { RenderedSync, Rendering } from '../rendering/rendering.ts'
import { isOwn } from '../source/choice.ts'
import { source } from '../source/feature.ts'
import { firstInstall, undoneBySync } from './first-install.ts'
import type { LiveObjects } from './live.ts'
import { overlayOf } from './load.ts'

export interface Desired {
  readonly overlay: Overlay
  readonly choices: OperatorChoices
  /** What installs the engine's operator, where the root is known not to list it. */
  readonly added?: readonly Manifest[]
  /** Whether the objects are those of the rendering, and not of a folder on the runner. */
  readonly isFromGit?: boolean
  /** Whether the objects are from a user's repository, so that the engine may take one that the action cannot apply. */
  readonly isLenient?: boolean
  /** What the engine will sync. It is missing when no sync is to come. */
  readonly rendering?: Rendering
  readonly isUnderWay?: boolean
}

/** Renders the target if a sync is to come, and chooses what the action applies ahead of it. */
export async function decideDesired(given: Preflight, live: LiveObjects): Promise<Desired> {
  const { settings, engine, policy, cluster, decisionOf } = given
  // The source reports its own failure, and the operators' problems are still worth naming beside it.
  const target = await decisionOf(source).catch(() => undefined)
  const { choices } = await decisionOf(operatorChoices)
  const local = withChoices(given, choices)
  const preflight = { ...given, overlay: local }
  if (!target) return { overlay: local, choices }

  // The operator that brings the engine back must be the one that git lists.
  const hasEngine = (await live.subscriptions).some((one) => subscribesTo(one, engine.operatorPackage))
  const installsFromGit = !choices.areSynced(cluster.root, target) || !hasEngine
  // A plan also shows what is left of a commit that the engine has found by itself.
  const hasRestToPlan = !policy.writes && cluster.root?.isBehind === true
  const isDue = !policy.audits && (installsFromGit || hasRestToPlan)
  const isForeign = !isOwn(target.source.repo, settings.runner)
  const rendered = isDue ? asPatched(await (await decisionOf(rendering)).render(), choices) : undefined
  const isOnlyInGit = isForeign && !settings.git.overlaysPath
  const unrendered = isOnlyInGit ? overlayOf(local, [], preflight) : local

  const isFromGit = installsFromGit && rendered?.root !== undefined
  const { overlay, added = [] } = isFromGit
    ? fromGit(preflight, rendered, await withNamespace(rendered.root.objects, rendered, live), isForeign)
    : { overlay: unrendered }
  if (rendered) tellUnchecked(preflight, rendered, overlay)
  const fallback = choices.applyTo(overlay.fallback)
  const origin = { isFromGit, isUnderWay: !installsFromGit, isLenient: isOnlyInGit }
  return { overlay: { ...overlay, fallback }, rendering: rendered, choices, added, ...origin }
}

/** The overlay that the runner has, as the root's patches will leave it. */
export function withChoices(desired: DesiredState, choices: OperatorChoices): Overlay {
  const { overlay } = desired
  if (choices.patches.length === 0) return overlay
  return overlayOf(overlay, choices.applyTo([...overlay.objects, ...overlay.reserved]), desired)
}

function asPatched({ root, ...rest }: Rendering, choices: OperatorChoices): Rendering {
  return { ...rest, root: root && { ...root, objects: choices.applyTo(root.objects) } }
}

/** Leaves out the Subscriptions whose namespace a child may have to bring first. */
async function withNamespace(objects: readonly Manifest[], tree: Rendering, live: LiveObjects): Promise<Manifest[]> {
  if (tree.children.length + tree.unchecked.length === 0) return [...objects]
  const listed = objects.filter((one) => isKind(one, KINDS.namespace)).map(({ metadata }) => metadata.name)
  const isReady = async (object: Manifest): Promise<boolean> => {
    const { namespace: name } = object.metadata
    if (!name || !isKind(object, KINDS.subscription) || listed.includes(name)) return true
    return (await live.get({ ...KINDS.namespace, name })) !== undefined
  }
  const ready = await together(objects.map(isReady))
  return objects.filter((_, index) => ready[index])
}

function fromGit(
  preflight: Preflight,
  { root, children }: Rendering,
  inGit: readonly Manifest[],
  isForeign: boolean,
): Pick<Desired, 'overlay' | 'added'> {
  const { settings, engine, cluster, log } = preflight
  const { objects, reserved } = preflight.overlay
  const given = settings.git.overlaysPath ? [...objects, ...reserved] : []
  if (given.length > 0 && !isForeign && !settings.git.repo) {
    const problem = undoneBySync(given, inGit, engine.operatorPackage)
    // Once git has taken over, overlays-path changes nothing.
    if (problem && cluster.root?.hasSynced) warnOf(preflight, [problem])
    else failOn([problem])
  }

  // The engine's operator has to come first, wherever in the tree it is.
  const isEngine = (object: Manifest): boolean => subscribesTo(object, engine.operatorPackage)
  const inTree = [...(root ? [root] : []), ...children].flatMap(withDefaultNamespace)
  const keys = new Set(inGit.map((object) => keyOf(object)))
  const fromTree = inGit.some(isEngine) ? [] : installing(inTree, isEngine).filter((one) => !keys.has(keyOf(one)))
  const overlay = overlayOf(preflight.overlay, firstInstall([...inGit, ...fromTree], given, engine), preflight)
  if (overlay.fallback.length > 0 && !cluster.root) {
    log.notice(
      `Git does not list the operator of ${engine.title}, so the action adds it and nothing else. Commit it to keep it up to date: ${listOf(overlay.fallback.map(describe))}.`,
    )
  }
  return { overlay, added: [...fromTree, ...overlay.fallback] }
}

/** Gives OLM's objects the namespace that the engine will. */
function withDefaultNamespace({ objects, namespace }: RenderedSync): Manifest[] {
  const isOfOlm = (object: Manifest): boolean =>
    isKind(object, KINDS.subscription) || isKind(object, KINDS.operatorGroup)
  return objects.map((one) => (isOfOlm(one) ? { ...one, metadata: { namespace, ...one.metadata } } : one))
}

/** A Subscription among the objects, with its Namespace and its OperatorGroup. */
function installing(objects: readonly Manifest[], isWanted: (object: Manifest) => boolean): Manifest[] {
  const subscription = objects.find(isWanted)
  const namespace = subscription?.metadata.namespace
  if (!subscription || !namespace) return []
  const groups = objects.filter((one) => isKind(one, KINDS.operatorGroup) && one.metadata.namespace === namespace)
  const bare = { apiVersion: KINDS.namespace.apiVersion, kind: KINDS.namespace.kind, metadata: { name: namespace } }
  const listed = objects.find((one) => isKind(one, KINDS.namespace) && one.metadata.name === namespace)
  return [listed ?? bare, ...groups, subscription]
}

function tellUnchecked({ log, engine, cluster }: Preflight, { root, unchecked }: Rendering, ahead: Overlay): void {
  if (root) {
    const parts = unchecked.map(({ object, reason }) => `${object} (${reason})`)
    if (parts.length > 0) log.info(`Not rendered, and so checked only once they sync: ${listOf(parts)}`)
    return
  }
  const isOnlyEngine = ahead.objects.length === 0 && !cluster.root?.hasSynced
  log.notice(
    `What ${engine.title} will sync was not rendered: ${unchecked[0]?.reason}. So its operators, kinds and rights are checked only once it syncs, and a plan does not show its changes.` +
      (isOnlyEngine ? ` Only the operator of ${engine.title} is installed ahead of it.` : ''),
  )
}
