import { isSyncWrite, type SyncPlan } from '../../core/result.ts'
import { describe } from '../../kube/objects.ts'
import { Concealment } from '../../manifests/concealment.ts'
import type { Feature } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import type { ComingSync } from '../coming-sync/coming-sync.ts'
import type { ComingSyncFeature } from '../coming-sync/feature.ts'
import { causeOfRefusal } from '../coming-sync/findings.ts'
import { changesOf } from './changes.ts'
import { compare } from './comparison.ts'
import { readRemovals } from './removals.ts'
import { readUpgrades } from './upgrades.ts'

/** The second part of a plan: what the engine will change once the run has pointed it at the commit. */
export function syncPlan(feature: ComingSyncFeature): Feature<ComingSync | undefined> {
  return {
    decide: ({ decisionOf }) => decisionOf(feature),
    // By the last phase the plan's first part is complete, so nothing of it is listed again.
    async awaitHealthy(run, coming) {
      if (!coming || run.policy.writes) return
      const plan = await planSync(run, coming)
      run.report({ syncPlan: plan, ...(plan.changes.some(isSyncWrite) && { changed: true }) })
    },
  }
}

async function planSync(run: Run, coming: ComingSync): Promise<SyncPlan> {
  const unchecked = [...coming.unchecked]
  const orUnchecked = <T>(object: string, reading: Promise<T[]>): Promise<T[]> =>
    reading.catch((error: unknown) => {
      unchecked.push({ object, reason: causeOfRefusal(run, error) })
      return []
    })

  const [comparisons, removals] = await Promise.all([
    Promise.all(coming.targets.map((target) => compare(run, coming, target))),
    Promise.all(
      coming.syncs.map((sync) =>
        orUnchecked(`What leaves ${describe(sync.owner)}`, readRemovals(run.kube, coming, sync)),
      ),
    ),
  ])
  const upgrades = await orUnchecked('Operator upgrades', readUpgrades(run.kube, comparisons))
  const concealment = new Concealment([...coming.manifests, ...comparisons.flatMap(({ live }) => live ?? [])])
  const changes = coming.syncs.flatMap((sync, index) => {
    const removed = removals[index] ?? []
    const own = comparisons.filter(({ target }) => target.sync === sync)
    return [...changesOf(own, removed.some(isSyncWrite), concealment), ...removed]
  })
  for (const { target, obstacle } of comparisons) {
    if (obstacle) unchecked.push({ object: describe(target.manifest), reason: obstacle })
  }
  return { upgrades, changes, unchecked }
}
