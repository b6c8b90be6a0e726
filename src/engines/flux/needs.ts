import { failOn, Failure } from '../../core/problem.ts'
import type { OverlayPlan } from '../../features/overlay/feature.ts'
import { rendering } from '../../features/rendering/feature.ts'
import type { Rendering } from '../../features/rendering/rendering.ts'
import { isOwn } from '../../features/source/choice.ts'
import { isWrittenByUs } from '../../kube/comparison.ts'
import { keyOf, type KubeObject, type Manifest } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { componentsFor, componentsLacking } from './components.ts'
import { INSTANCE } from './instance.ts'
import { expectsAlias } from './source-alias.ts'
import { hasFluxLabels } from './tracking.ts'

/** What the repository needs of Flux beyond the bundled setup. */
export interface Needs {
  readonly components: readonly string[]
  readonly needsAlias: boolean
}

/** Throws if the repository needs a component that only its owner can add. `instances` are those on the cluster. */
export async function decideNeeds(
  preflight: Preflight,
  overlay: OverlayPlan,
  instances: readonly KubeObject[],
): Promise<Needs> {
  const { root, children = [] } = overlay.rendering ?? (await renderIfFailing(preflight)) ?? {}
  const objects = [...(root?.objects ?? []), ...children.flatMap((child) => child.objects)]
  const checked = [...(root?.objects ?? []), ...children.flatMap((child) => (child.isIgnored ? [] : child.objects))]

  const isInstance = (object: KubeObject): boolean => keyOf(object) === keyOf(INSTANCE)
  const inGit: Manifest | undefined = objects.find(isInstance)
  const live = instances.find(isInstance)
  if (inGit)
    failOn([componentsLacking(inGit, componentsFor(checked), 'in your overlay, with a patch if a base holds it')])
  // One that carries Flux's labels may come from a part of the tree that was not rendered, and get them with this commit.
  else if (live && !isWrittenByUs(live) && !hasFluxLabels(live))
    failOn([componentsLacking(live, componentsFor(checked), 'on the cluster, since someone else made it')])
  return { components: inGit ? [] : componentsFor(objects), needsAlias: expectsAlias(objects) }
}

/** Renders the commit of a failing root. Flux usually fetches it before a run starts, and may lack a component for it. */
async function renderIfFailing({
  settings,
  policy,
  cluster: { root },
  decisionOf,
}: Preflight): Promise<Rendering | undefined> {
  if (policy.audits || !root?.source || root.isReady !== false || isOwn(root.source.repo, settings.runner))
    return undefined
  return (await decisionOf(rendering)).render().catch((error: unknown) => {
    // The wait for the sync reports a commit that does not render, in Flux's own words.
    if (error instanceof Failure) return undefined
    throw error
  })
}
