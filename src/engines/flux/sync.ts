import { failOn } from '../../core/problem.ts'
import { failed, ready, waiting, type Verdict } from '../../core/verdict.ts'
import { sameSource } from '../../features/source/choice.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type Lease } from '../../kube/kinds.ts'
import { describe, isKind, type Reader, type Ref } from '../../kube/objects.ts'
import { isInstalling, type Run } from '../../run/run.ts'
import type { HandOver, SyncListener } from '../hand-over.ts'
import { sourceChanged, SyncGoal } from '../sync-goal.ts'
import { Attempts } from './attempts.ts'
import {
  controllerVerdicts,
  deploymentNamed,
  HELM_CONTROLLER,
  KUSTOMIZE_CONTROLLER,
  LEASES,
  readControllers,
  SYNC_CONTROLLERS,
} from './controllers.ts'
import { sharedFieldsNotice } from './field-ownership.ts'
import { Inspection, type WaitMemory } from './inspection.ts'
import { INSTANCE, instanceVerdict, type Instance } from './instance.ts'
import { ROOT_KUSTOMIZATION, rootOf, type Kustomization } from './kustomization.ts'
import { FLUX_NAMESPACE } from './objects.ts'
import { OtherRepositories } from './other-repositories.ts'
import { ReadinessMemory } from './readiness-memory.ts'
import { findCiphertext } from './sops.ts'
import { fluxUrlOf, ROOT_SOURCE, type GitRepository } from './source.ts'
import { SyncProgress } from './sync-progress.ts'
import { fetchedCommit, isBehind, rootBarrier, syncState } from './sync-verdict.ts'

/** A Lease and a health check age without any event. */
const RECHECK_MS = 10_000

export interface TreeWait extends HandOver {
  /** The wait keeps the children that are not ready here, the broken ones first, for the diagnostics. */
  readonly unready: Ref[]
}

/** Waits until the root and all that it brings are synced and healthy. */
export function awaitTree(run: Run, wait: TreeWait, listener: SyncListener): Promise<boolean> {
  const sync = new TreeSync(run, wait, listener)
  return run.waits.until(describe(ROOT_KUSTOMIZATION), async (read) =>
    (await sync.look(read)).map((verdict) => ({ ...verdict, recheckMs: verdict.recheckMs ?? RECHECK_MS })),
  )
}

class TreeSync {
  readonly #state: WaitMemory
  readonly #wait: TreeWait
  readonly #listener: SyncListener
  /** At the last look, a child was still at work, and may bring what another lacks. */
  #isBusy = false

  constructor(run: Run, wait: TreeWait, listener: SyncListener) {
    const { target } = wait
    const goal = new SyncGoal({ ...target, source: { ...target.source, repo: fluxUrlOf(target.source.repo) } })
    this.#state = {
      run,
      goal,
      attempts: new Attempts(run),
      progress: new SyncProgress(run),
      readiness: new ReadinessMemory(),
      otherRepositories: new OtherRepositories(run, goal.source.repo),
    }
    this.#wait = wait
    this.#listener = listener
  }

  async look(read: Reader): Promise<Verdict[]> {
    const { run, goal, progress } = this.#state
    const [repository, root, instance, deployments, leases] = await Promise.all([
      read.get<GitRepository>(ROOT_SOURCE),
      read.get<Kustomization>(ROOT_KUSTOMIZATION),
      read.get<Instance>(INSTANCE),
      readControllers(read, [...SYNC_CONTROLLERS, HELM_CONTROLLER]),
      // Each renewal would wake the wait, so the Leases are not watched.
      run.kube.list<Lease>(LEASES).catch(unlessForbidden),
    ])
    if (!leases) run.changes.leaveUnread(`the Leases in ${FLUX_NAMESPACE}`)
    const judgeControllers = (names: readonly string[]): Promise<Verdict[]> =>
      controllerVerdicts(read, names, { instance, deployments, leases: leases ?? [], clock: run.kube })

    if (!root || !repository) return [gone(run, root ? ROOT_SOURCE : ROOT_KUSTOMIZATION)]
    const found = rootOf(root, repository)
    await this.#listener.onRoot(
      { ...found, ...(progress.mayLackInventory(root) && { appliedCommit: undefined }) },
      read,
    )
    const barred = rootBarrier(repository, root)
    if (barred) return [barred]
    if (!sameSource(found.source, goal.source)) return [sourceChanged(run, found.source)]
    const controllers = await judgeControllers(SYNC_CONTROLLERS)
    if (!areReady(controllers)) return controllers

    const { verdicts, needsHelm } = await this.#judgeTree(read, repository, root)
    const helm = needsHelm ? await judgeControllers([HELM_CONTROLLER]) : [ready]
    if (!areReady(helm)) return helm
    if (!areReady(verdicts)) return verdicts
    failOn(await findCiphertext(run, root))
    const notice = sharedFieldsNotice(deploymentNamed(deployments, KUSTOMIZE_CONTROLLER), this.#wait.operators.overlay)
    // The instance is judged last, since the commit that is being synced may be the one that mends the instance.
    const verdict = instanceVerdict(instance)
    if (notice && verdict.state === 'ready') run.log.notice(notice)
    return [verdict]
  }

  async #judgeTree(
    read: Reader,
    repository: GitRepository,
    root: Kustomization,
  ): Promise<{ verdicts: Verdict[]; needsHelm: boolean }> {
    const { run, goal, attempts } = this.#state
    if (isBehind(repository, goal.commit)) await goal.follow(fetchedCommit(repository))
    const { commit } = goal
    const inspection = new Inspection(this.#state, read, [repository, root], isInstalling(run) || this.#isBusy)
    const node = await inspection.root(root)
    const verdicts = await this.#listener.judgeTree(node, inspection.child, read)
    run.report({ sync: syncState(repository, root, commit, node.isSettled ? verdicts : undefined) })

    const { children } = inspection
    const waiting = children.filter(({ verdict }) => verdict.state === 'waiting')
    const broken = children.filter(({ verdict }) => 'problem' in verdict)
    this.#wait.unready.splice(0, Infinity, ...[...broken, ...waiting].map(({ ref }) => ref))
    this.#isBusy = waiting.some(({ ref, isBlocked }) => !isBlocked && !attempts.hasFailed(ref))
    return { verdicts, needsHelm: children.some(({ ref, notice }) => isKind(ref, KINDS.helmRelease) && !notice) }
  }
}

function areReady(verdicts: readonly Verdict[]): boolean {
  return verdicts.every(({ state }) => state === 'ready')
}

/** A run that writes has made the root objects. Any other lists the missing one as a change. */
function gone({ policy }: Run, ref: Ref): Verdict {
  if (!policy.writes) return waiting(`${describe(ref)} does not exist`)
  const cause = 'it was deleted while the run waited'
  return failed({
    code: 'SYNC_DISABLED',
    object: describe(ref),
    cause,
    fix: 'Find out what deleted it, then run again.',
  })
}
