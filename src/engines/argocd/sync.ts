import { failed, ready, waiting, type Verdict } from '../../core/verdict.ts'
import { sameSource } from '../../features/source/choice.ts'
import type { SyncTarget } from '../../features/source/feature.ts'
import { isCommit } from '../../git/revision.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, type Reader } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import type { Run } from '../../run/run.ts'
import type { SyncListener } from '../hand-over.ts'
import { sourceChanged, SyncGoal } from '../sync-goal.ts'
import type { Inspect } from '../tree.ts'
import { ARGOCD_NAMESPACE, ROOT_APPLICATION, rootOf, sourceOf, type Application } from './application.ts'
import { rootBarrier } from './barriers.ts'
import { componentVerdict, readInstallation, type Component, type Installation } from './components.ts'
import { Inspector } from './inspector.ts'
import { INSTANCE } from './instance.ts'
import { OperationSupervisor } from './operation-supervisor.ts'
import { ASK_AGAIN_MS, Refreshes } from './refreshes.ts'
import { longestAgeMs } from './staleness.ts'
import { hasFailed, isSyncing, laggingRevision, sourcesOf } from './status.ts'

/** Waits until the root Application and all that it brings are synced and healthy, under an Argo CD that runs. */
export async function awaitApplication(run: Run, target: SyncTarget, listener: SyncListener): Promise<boolean> {
  const sync = new ApplicationSync(run, target, listener)
  const retry = setInterval(() => void sync.retryAfterOutage(), ASK_AGAIN_MS)
  try {
    return await run.waits.until(describe(ROOT_APPLICATION), (read) => sync.judge(read))
  } finally {
    clearInterval(retry)
  }
}

class ApplicationSync {
  readonly #run: Run
  readonly #goal: SyncGoal
  readonly #listener: SyncListener
  readonly #refreshes: Refreshes
  #operations: OperationSupervisor | undefined
  #latest: Application | undefined

  constructor(run: Run, target: SyncTarget, listener: SyncListener) {
    this.#run = run
    this.#goal = new SyncGoal(target)
    this.#listener = listener
    this.#refreshes = new Refreshes(run)
  }

  async judge(read: Reader): Promise<Verdict | Verdict[]> {
    const [root, installation] = await Promise.all([read.get<Application>(ROOT_APPLICATION), readInstallation(read)])
    const host = installation.argoCd?.status?.host
    if (host) this.#run.report({ argocdUrl: `https://${host}` })
    if (!root) return waiting('it does not exist')
    const state = rootOf(root)
    await this.#listener.onRoot(state, read)

    if (!sameSource(state.source, this.#goal.source)) return sourceChanged(this.#run, state.source)
    const barrier = rootBarrier(root)
    if (barrier) return failed(barrier)
    // Without these two, an Application keeps its last status for ever.
    for (const component of ['controller', 'repo'] as const) {
      const verdict = await componentVerdict(read, installation, component)
      if (verdict.state !== 'ready') return verdict
    }
    return this.#judgeTree(root, installation, read)
  }

  async retryAfterOutage(): Promise<void> {
    if (!this.#run.policy.nudges || !this.#latest) return
    // The wait's own reads report an API server that is in trouble.
    await this.#operations?.retryAfterOutage(this.#latest).catch(() => undefined)
  }

  async #judgeTree(root: Application, installation: Installation, read: Reader): Promise<Verdict | Verdict[]> {
    const goal = this.#goal
    const revision = syncedCommit(root)
    await goal.follow(revision)
    const { sync, health } = root.status ?? {}
    const confirmed = goal.commit !== undefined && revision?.startsWith(goal.commit) === true
    this.#run.report({
      sync: { status: sync?.status ?? 'Unknown', health: health?.status ?? 'Unknown', revision, confirmed },
    })
    const isFirstLook = !this.#latest
    this.#latest = root
    const operations = (this.#operations ??= new OperationSupervisor(this.#run, goal, root))

    // Where the runner cannot read git, only Argo CD can find out whether a commit has mended an unfinished sync.
    const mayBeBehind = isFirstLook && !goal.commit && (isSyncing(root) || hasFailed(root, goal))
    if (mayBeBehind && (await this.#refreshes.once(root, 'asked to read the repository'))) {
      return waiting('Argo CD is reading the repository')
    }

    // The children are held to the root's commit, also where the runner cannot confirm that one.
    const commit = goal.commit ?? revision
    const inspector = new Inspector(this.#run, {
      read,
      goal: { source: goal.source, aliases: goal.aliases, commit },
      onChild: (child) => this.#learnFrom(child, root),
      refreshes: this.#refreshes,
      longestAgeMs: longestAgeMs(installation.argoCd),
    })
    const node = await inspector.application(root, true, (application) => operations.judge(application, read))
    const components = new Set<Component>(['redis', 'server'])
    const inspect: Inspect = (ref, position) => {
      const needsSets = isKind(ref, KINDS.applicationSet) && ref.namespace === ARGOCD_NAMESPACE && !position.isIgnored
      if (needsSets) components.add('applicationSet')
      return inspector.child(ref, position)
    }
    const verdicts = await this.#listener.judgeTree(node, inspect, read)
    if (goal.commit !== undefined && goal.commit !== commit) return { ...waiting('the branch has moved'), recheckMs: 0 }

    const others = await Promise.all([...components].map((one) => this.#judgeComponent(one, installation, read)))
    // The commit that is being synced may be the one that switches a component on again.
    const mayBeMended = node.verdict.state === 'waiting' && (!node.isSettled || isSyncing(root))
    return [...verdicts, ...others.filter((verdict) => !mayBeMended || verdict.state !== 'failed')]
  }

  /** A child may call the branch `HEAD`, and may be ahead of the root, since someone may push while the run waits. */
  async #learnFrom(child: Application, root: Application): Promise<void> {
    const { source, aliases, commit } = this.#goal
    await Promise.all(sourcesOf(child.spec).map((one) => this.#goal.checkAlias(sourceOf(one))))
    const seen = laggingRevision(child, { source, aliases, commit: commit ?? syncedCommit(root) })
    if (!seen || !isCommit(seen)) return
    if (commit) await this.#goal.follow(seen)
    else await this.#refreshes.once(root, 'asked whether a child has a newer commit')
  }

  /** Argo CD syncs without its server, so `ignore-health` may excuse that one. */
  async #judgeComponent(component: Component, installation: Installation, read: Reader): Promise<Verdict> {
    const verdict = await componentVerdict(read, installation, component)
    if (component !== 'server' || !isHealthIgnored(this.#run.settings, INSTANCE.server)) return verdict
    if ('problem' in verdict)
      this.#run.log.warning(`Argo CD's server does not run, and its health is ignored: ${verdict.problem.cause}`)
    return ready
  }
}

/** Until Argo CD has read the repository, its status repeats the revision as it was given. */
function syncedCommit({ status }: Application): string | undefined {
  const revision = status?.sync?.revision ?? ''
  return isCommit(revision) ? revision : undefined
}
