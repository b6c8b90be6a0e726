import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { failOn } from '../../core/problem.ts'
import { isOwn } from '../../features/source/choice.ts'
import { isApplied, isWrittenByUs, merged } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, type KubeObject, type Manifest } from '../../kube/objects.ts'
import { readManifest } from '../../manifests/plain-tree.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import { optionalComponentsOf, withComponents } from './components.ts'
import { podsVerdict, readControllers, SYNC_CONTROLLERS } from './controllers.ts'
import { foreignFlux, foreignInstance, INSTANCE, type Instance } from './instance.ts'
import { hasFluxLabels } from './tracking.ts'

/** Throws if the run would take over a Flux that someone else installed. Returns the cluster's FluxInstances. */
export async function refuseForeignFlux({
  kube,
  settings: { git, runner },
  cluster: { root },
}: Preflight): Promise<KubeObject[]> {
  // The reads are in this order because a run beside ours makes the instance before Flux's kinds appear.
  const hasFluxKinds = await kube.serves(KINDS.kustomization.apiVersion)
  const instances = await kube.list(KINDS.fluxInstance)
  const startsBundledTree = !root && (!git.repo || isOwn(git.repo, runner))
  failOn([foreignFlux(instances, hasFluxKinds) ?? (startsBundledTree ? foreignInstance(instances) : undefined)])
  return instances
}

/** Writes the FluxInstance. A missing one is written even if git lists it, because no Flux then runs to restore it. */
export async function installFlux(run: Run, instance: Manifest, components: readonly string[]): Promise<void> {
  const { kube, writer, changes, policy, waits } = run
  const object = describe(INSTANCE)
  const live = await kube.get<Instance>(INSTANCE)
  const wanted = withComponents(instance, [...optionalComponentsOf(live), ...components])

  const note = live && reasonToLeave(run, live, wanted)
  if (note) changes.record({ object, action: 'skipped', note })
  else await writer.ensure(live, wanted, { force: false })
  if (policy.writes)
    await waits.until(object, async (read) =>
      podsVerdict(read, await readControllers(read, SYNC_CONTROLLERS), SYNC_CONTROLLERS),
    )
}

function reasonToLeave({ engine, settings, log }: Run, live: KubeObject, wanted: Manifest): string | undefined {
  if (engine.isTracked(live)) return 'owned by git'
  // Our version and components would undo what was last committed.
  if (hasFluxLabels(live)) return 'not in git'
  if (!isWrittenByUs(live)) return 'someone else made it'

  const file = join(settings.runner.actionRoot, engine.tree, 'bootstrap', 'fluxinstance.yaml')
  const bundled = withComponents(readManifest(file), optionalComponentsOf(live))
  const { kustomize = null } = (live as KubeObject & { spec?: { kustomize?: object } }).spec ?? {}
  const released = merged(bundled, { spec: { kustomize } })
  if (!isDeepStrictEqual(wanted, bundled) || isApplied(bundled, live) || !isApplied(released, live)) return undefined
  log.notice(
    `${describe(live)} lacks the patches of the bundled one, which let Flux remove the fields that git drops and recover sooner from a bad commit or a git outage. They restart its controllers, so they are left to you: add it to your overlay.`,
  )
  return 'as an earlier release left it'
}
