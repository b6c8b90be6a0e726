import { withoutNulls } from '../../core/json.ts'
import { together } from '../../core/problem.ts'
import type { Feature, Preflight } from '../../run/feature.ts'
import { overlay } from '../overlay/feature.ts'
import { ComingSync } from './coming-sync.ts'
import { causeOfRefusal, reportFindings } from './findings.ts'
import { findMissingNamespaces } from './missing-namespaces.ts'
import { findMissingCrds } from './required-crds.ts'
import { findSubscriptionProblems } from './subscriptions.ts'
import type { ReadSyncModel, SyncModel } from './sync-model.ts'
import { resolveTargets } from './targets.ts'
import { findUnknownKinds } from './unknown-kinds.ts'

/** There is no decision when no sync is to come. */
export type ComingSyncFeature<Model extends SyncModel = SyncModel> = Feature<ComingSync<Model> | undefined>

/**
 * Finds out what an engine will apply. Each engine makes this feature once, for the features that build on it.
 * None of them asks for rights: what they may not read goes unchecked.
 */
export function comingSync<Model extends SyncModel>(readModel: ReadSyncModel<Model>): ComingSyncFeature<Model> {
  return { decide: (preflight) => readComingSync(preflight, readModel) }
}

/** Fails the run on a Subscription, a kind or a namespace that the sync is certain to fail on. */
export function syncChecks(feature: ComingSyncFeature): Feature<void> {
  return {
    async decide(preflight) {
      const coming = await preflight.decisionOf(feature)
      if (!coming) return
      await together([
        reportFindings(preflight, coming, "the commit's Subscriptions", findSubscriptionProblems(preflight, coming)),
        reportFindings(preflight, coming, "the commit's kinds", findUnknownKinds(preflight, coming)),
        reportFindings(preflight, coming, "the commit's namespaces", findMissingNamespaces(preflight, coming)),
        reportFindings(preflight, coming, 'the CRDs that the commit requires', findMissingCrds(preflight, coming)),
      ])
    },
  }
}

async function readComingSync<Model extends SyncModel>(
  preflight: Preflight,
  readModel: ReadSyncModel<Model>,
): Promise<ComingSync<Model> | undefined> {
  const { kube, log } = preflight
  const { rendering, tiers, isUnderWay } = await preflight.decisionOf(overlay)
  if (!rendering) return undefined
  const syncs = (rendering.root ? [rendering.root, ...rendering.children] : []).map((sync) => ({
    ...sync,
    objects: withoutNulls(sync.objects),
  }))
  const firstInstall = tiers.flat().flatMap(({ manifest, claim }) => (claim === 'ours' ? [withoutNulls(manifest)] : []))
  try {
    const model = await readModel(preflight, syncs)
    const objects = syncs.flatMap((sync) => model.objectsOf(sync))
    const targets = await resolveTargets(kube, objects, firstInstall)
    return new ComingSync(kube, { model, syncs, targets, unchecked: rendering.unchecked, firstInstall, isUnderWay })
  } catch (error) {
    log.warning(
      `What the sync will apply was not compared with the cluster, because ${causeOfRefusal(preflight, error)}.`,
    )
    return undefined
  }
}
