import type { GitSource } from '../../core/result.ts'
import { KINDS } from '../../kube/kinds.ts'
import { keyOf, type KubeObject } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import { Ownership } from '../overlay/ownership.ts'
import { rendering } from '../rendering/feature.ts'
import type { Rendering } from '../rendering/rendering.ts'
import { isOwn } from '../source/choice.ts'
import type { SyncTarget } from '../source/feature.ts'
import type { Choice } from './choice.ts'

/** What git holds for the root, without our patches. */
export interface GitContents {
  readonly source: GitSource
  /** Whether the repository is the action's own. */
  readonly isOwn: boolean
  /** If not, `objects` are only the likeliest: the overlay that the runner has, and what the root syncs now. */
  readonly isRendered: boolean
  /** It is unknown if the runner cannot tell what kind of folder the root syncs. */
  readonly takesPatches?: boolean
  readonly objects: readonly KubeObject[]
}

/** Renders the root, or else estimates its objects. An audit always estimates, since it fetches nothing from git. */
export async function readGitContents(
  preflight: Preflight,
  { source }: SyncTarget,
  choices: readonly Choice[],
): Promise<GitContents> {
  const { settings, engine, policy, overlay, decisionOf } = preflight
  const { root, unchecked = [] }: Partial<Rendering> = policy.audits ? {} : await (await decisionOf(rendering)).render()
  const format = root?.format ?? unchecked[0]?.format
  const known = {
    source,
    isOwn: isOwn(source.repo, settings.runner),
    takesPatches: format && (format === 'kustomize' || engine.patchesAnyFolder),
  }
  if (root) return { ...known, isRendered: true, objects: root.objects }

  const synced = await readSyncedSubscriptions(preflight, choices)
  const likely = [...synced, ...overlay.objects, ...overlay.reserved]
  const objects = [...new Map(likely.map((object) => [keyOf(object), object])).values()]
  return { ...known, isRendered: false, objects }
}

/** Returns the Subscriptions that the root syncs. Without choices nothing needs them, so the request is saved. */
export async function readSyncedSubscriptions(
  { kube, engine, cluster }: Preflight,
  choices: readonly Choice[],
): Promise<Subscription[]> {
  if (choices.length === 0) return []
  const ownership = new Ownership(cluster.root, engine, [])
  return (await kube.list<Subscription>(KINDS.subscription)).filter((live) => ownership.syncs(live))
}
