import { isDeepStrictEqual } from 'node:util'
import { waiting } from '../../core/verdict.ts'
import { hasPatches, ownPatches, withPatches } from '../../features/operator-choices/patches.ts'
import { isAtTarget } from '../../features/source/choice.ts'
import type { SyncTarget } from '../../features/source/feature.ts'
import { describe } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { Root, RootPatch } from '../../run/state.ts'
import { SyncGoal } from '../sync-goal.ts'
import { Attempts } from './attempts.ts'
import { ROOT_KUSTOMIZATION, type Kustomization } from './kustomization.ts'
import { ROOT_SOURCE, type GitRepository } from './source.ts'
import { fetchedCommit } from './sync-verdict.ts'

interface PatchChange {
  /** The root as the run found it. */
  readonly root: Root | undefined
  readonly target: SyncTarget
  readonly patches: readonly RootPatch[]
}

/**
 * Changes our patches around `writeRoot`, which moves the source. Flux applies the patches of the moment to the commit
 * of the moment, and one sync without a channel's patch is an upgrade for good. So a new patch comes before the move,
 * and an old one goes once Flux has the new commit.
 */
export async function changePatches(
  run: Run,
  { root, target, patches }: PatchChange,
  writeRoot: (patches: readonly RootPatch[]) => Promise<void>,
): Promise<void> {
  if (!root || !run.policy.writes || hasPatches(root.patches, patches)) return writeRoot(patches)
  const isDropped = (old: RootPatch): boolean => !patches.some((patch) => isDeepStrictEqual(patch, old))
  const lingering = isAtTarget(root, target) ? [] : ownPatches(root.patches).filter(isDropped)
  await setPatches(run, [...lingering, ...patches])
  await writeRoot([...lingering, ...patches])
  if (lingering.length === 0) return
  await awaitFetch(run, target)
  await setPatches(run, patches)
}

async function setPatches({ writer }: Run, patches: readonly RootPatch[]): Promise<void> {
  await writer.edit<Kustomization>(ROOT_KUSTOMIZATION, ({ spec }) =>
    hasPatches(spec?.patches, patches) ? undefined : { spec: { patches: withPatches(spec?.patches, patches) ?? null } },
  )
}

async function awaitFetch(run: Run, target: SyncTarget): Promise<void> {
  const [goal, attempts] = [new SyncGoal(target), new Attempts(run)]
  const situation = { isRoot: true, isDue: true, isIgnored: false, isInstalling: false }
  await run.waits.until(describe(ROOT_SOURCE), async (read) => {
    const repository = await read.get<GitRepository>(ROOT_SOURCE)
    if (!repository) return waiting('it does not exist')
    await goal.follow(fetchedCommit(repository))
    return attempts.judgeSource(repository, goal.commit, situation)
  })
}
