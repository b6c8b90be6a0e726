import { failOn, Failure, together } from '../../core/problem.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import { rightsTo, type Feature, type Preflight } from '../../run/feature.ts'
import { classicAro } from '../classic-aro/feature.ts'
import { applyDeferred, applyOverlay } from '../overlay/apply.ts'
import { overlay, withLateChoices, type OverlayPlan } from '../overlay/feature.ts'
import { checkNamespaces, getNamespaces } from '../overlay/namespaces.ts'
import { source } from '../source/feature.ts'
import { findObstacles, type Obstacle } from './obstacles.ts'
import { ignoredWarning } from './ignored.ts'
import { ORIGINAL_CSVS } from './observe.ts'
import { GLOBAL_NAMESPACE } from './olm/catalog.ts'
import { OLM_MISSING, oneProblemPerCause } from './preflight.ts'
import { Snapshots } from './snapshot.ts'
import { OperatorTracker } from './tracker.ts'

export interface OperatorPlan {
  readonly overlay: OverlayPlan
  readonly tracker: OperatorTracker
  readonly snapshots: Snapshots
  /** The names of git's Subscriptions, if a sync is to come that may mend them. */
  readonly judgedAfterSync: ReadonlySet<string>
}

const { subscription, csv, installPlan, operatorGroup, catalogSource, packageManifest } = KINDS

/** Applies the overlay and waits for the engine's operator. The other operators go on installing in the background. */
export const operators: Feature<OperatorPlan> = {
  rights: () => [
    ...rightsTo(['list'], [operatorGroup, packageManifest, KINDS.pod, KINDS.job]),
    ...rightsTo(['get', 'list'], [subscription, csv, installPlan, catalogSource]),
    ...rightsTo(['get'], [KINDS.deployment]),
  ],
  diagnostics: (plan) => ({
    queries: [subscription, ORIGINAL_CSVS, installPlan, operatorGroup, catalogSource],
    namespaces: [GLOBAL_NAMESPACE, ...(plan?.tracker.namespaces() ?? [])],
  }),

  async decide(preflight) {
    const { kube, log, cluster } = preflight
    // These reads start now, so that they overlap with the overlay's and with those of the catalogs.
    const snapshots = new Snapshots(kube)
    const snapshot = snapshots.current()
    const [listed, plan] = await together([
      kube.list(KINDS.namespace).catch(unlessForbidden),
      preflight.decisionOf(overlay),
      // That feature knows why a catalog is missing, where this one would only say that it is.
      preflight.decisionOf(classicAro),
    ])
    const objects = plan.tiers.flat().flatMap(({ manifest, claim }) => (claim === 'ours' ? [manifest] : []))
    const namespaces = listed ?? (await getNamespaces(preflight, [...objects, ...plan.subscriptions]))

    const check = async (): Promise<Set<string>> => {
      // Subscriptions in git prove that OLM is there, which spares later runs a round trip.
      if (plan.inGit.size === 0 && !(await kube.serves(subscription.apiVersion))) throw new Failure(OLM_MISSING)
      const { obstacles, notices } = await findObstacles(preflight, { plan, objects, snapshot, namespaces })
      for (const notice of notices) log.notice(notice)
      return judgeObstacles(preflight, plan, obstacles)
    }
    const [judgedAfterSync] = await together([check(), checkNamespaces(preflight, objects, namespaces)])
    const checked = new Set(plan.subscriptions.map(describe))
    const { openshiftVersion } = cluster
    const tracker = new OperatorTracker(preflight, { openshiftVersion, snapshots, checked })
    return { overlay: plan, judgedAfterSync, tracker, snapshots }
  },

  async apply(run, { overlay: plan, tracker, judgedAfterSync }) {
    const deferred = await applyOverlay(run, withLateChoices(plan))
    tracker.follow(plan.subscriptions.filter((one) => !judgedAfterSync.has(describe(one))))
    applyDeferred(run, deferred, plan.ownership)
    await run.tasks.outcome(describe(plan.engine))
  },
}

/** Throws the obstacles that count now. Returns the Subscriptions that are judged after the sync, which may mend them. */
async function judgeObstacles(
  preflight: Preflight,
  { inGit, choices }: OverlayPlan,
  obstacles: Obstacle[],
): Promise<Set<string>> {
  const { log, policy, cluster } = preflight
  const target = await preflight.decisionOf(source).catch(() => undefined)
  const isSyncToCome = !policy.audits && target !== undefined && !choices.areSynced(cluster.root, target)
  const { later = [], now = [] } = Object.groupBy(obstacles, ({ isInGit }) =>
    isInGit && isSyncToCome ? 'later' : 'now',
  )

  for (const { problem, ignored } of now) if (ignored) log.warning(ignoredWarning(ignored, problem))
  failOn(oneProblemPerCause(now.flatMap(({ problem, ignored }) => (ignored ? [] : [problem]))))
  for (const { object, cause, fix } of oneProblemPerCause(later.map(({ problem }) => problem))) {
    if (policy.badHealth === 'fails') log.notice(`${object}: ${cause}. It is checked again after the sync.`)
    else log.warning(`${object}: ${cause}. Unless the coming sync mends that: ${fix}`)
  }
  return new Set(isSyncToCome && policy.writes ? inGit : [])
}
