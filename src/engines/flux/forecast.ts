import { dryRunOutcome } from '../../features/coming-sync/dry-run.ts'
import { comingSync, syncChecks } from '../../features/coming-sync/feature.ts'
import type { Prediction, SyncModel, SyncObject, Treatment } from '../../features/coming-sync/sync-model.ts'
import { syncPlan } from '../../features/sync-plan/feature.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, withoutStringData, type KubeObject, type Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { applyPolicyOf, isSkipped } from './apply-policy.ts'
import { inventoryOf, type Applier } from './kustomization.ts'
import { isEncrypted } from './sops.ts'
import { FLUX_MANAGER, NAME_LABEL, NAMESPACE_LABEL } from './tracking.ts'

interface Deletable extends Applier {
  spec?: Applier['spec'] & { prune?: boolean; deletionPolicy?: string }
}

const coming = comingSync((run) => Promise.resolve(fluxModel(run)))

/** Judges and plans the coming sync. Flux's controller is cluster-admin, so its rights need no check. */
export const fluxForecast = [syncChecks(coming), syncPlan(coming)]

function fluxModel(run: Run): SyncModel {
  return {
    objectsOf: (sync) => sync.objects.map((manifest) => ({ sync, manifest, treatment: treatmentOf(manifest) })),
    isEncrypted,
    predict: (object, live) => predict(run, object, live),
    inventoryOf: (owner) => inventoryOf(owner),
    isKept: (live) => isSkipped(live) || applyPolicyOf(live, 'prune') === 'disabled',
    dependentsOf,
  }
}

function treatmentOf(manifest: KubeObject): Treatment {
  if (isSkipped(manifest)) return 'skipped'
  return applyPolicyOf(manifest, 'ssa') === 'ifnotpresent' ? 'created if missing' : 'applied'
}

/** The dry run is the one that Flux makes, under its field manager, so it also drops the fields that have left git. */
async function predict(run: Run, { sync, manifest }: SyncObject, live: KubeObject): Promise<Prediction> {
  if (isSkipped(live)) return { after: live, adopts: false }
  const { labels = {} } = live.metadata
  const marks = { [NAME_LABEL]: labels[NAME_LABEL], [NAMESPACE_LABEL]: labels[NAMESPACE_LABEL] }
  const wanted = merged(withoutStringData(manifest), { metadata: { labels: marks } })
  const dryRun = run.kube.apply(wanted, { dryRun: true, force: true, fieldManager: FLUX_MANAGER })
  const adopts = marks[NAME_LABEL] !== sync.owner.name || marks[NAMESPACE_LABEL] !== sync.owner.namespace
  return { ...(await dryRunOutcome(run, dryRun, merged(live, wanted))), adopts }
}

function dependentsOf(live: Deletable): Ref[] {
  if (!isKind(live, KINDS.kustomization) || live.spec?.suspend) return []
  const { prune, deletionPolicy = 'MirrorPrune' } = live.spec ?? {}
  const deletes = deletionPolicy === 'MirrorPrune' ? prune : deletionPolicy !== 'Orphan'
  return deletes ? inventoryOf(live) : []
}
