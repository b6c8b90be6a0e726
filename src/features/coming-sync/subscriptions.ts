import { describe, keyOf, type KubeObject } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { isNamedAsIgnored } from '../operators/ignored.ts'
import { catalogRef } from '../operators/olm/catalog.ts'
import { checkCatalog } from '../operators/olm/preflight.ts'
import { isSameChoice, isSubscription, type Subscription } from '../operators/olm/subscription.ts'
import { lookUpPackage } from '../operators/preflight.ts'
import { Snapshot } from '../operators/snapshot.ts'
import type { ComingSync, TargetObject } from './coming-sync.ts'
import type { Finding } from './findings.ts'

/**
 * Judges each Subscription that the sync adds or moves, by its catalog and the installed version. The operators feature
 * judges the others: those that the run applies, and those that stay as they are.
 */
export async function findSubscriptionProblems(run: Run, coming: ComingSync): Promise<Finding[]> {
  const candidates = await Promise.all(
    coming.targets.map(async (target) => {
      const subscription = await movedSubscription(coming, target)
      return subscription ? [{ subscription, sync: target.sync }] : []
    }),
  )
  const moved = candidates.flat()
  if (moved.length === 0) return []

  const snapshot = new Snapshot(run.kube)
  const findings = moved.map(async ({ subscription, sync }) => {
    const [lookup, cluster] = await Promise.all([lookUpPackage(run, snapshot, subscription), snapshot.inventory])
    const { problems } = checkCatalog(subscription, lookup, cluster, coming.manifests)
    const catalog = cluster.catalogs.find((one) => keyOf(one) === keyOf(catalogRef(subscription)))
    const doubt = isNamedAsIgnored(run, subscription) ? 'its health is ignored' : catalogDoubt(run, coming, catalog)
    return problems.map((problem) => ({ problem, sync, doubt }))
  })
  return (await Promise.all(findings)).flat()
}

/** Returns the Subscription as the sync will leave it, if it then names another package, catalog or channel. */
async function movedSubscription(coming: ComingSync, target: TargetObject): Promise<Subscription | undefined> {
  const { manifest, treatment } = target
  if (!isSubscription(manifest) || coming.model.isEncrypted(manifest)) return undefined
  const isLikeGit = (other: KubeObject | undefined): boolean =>
    other !== undefined && isSubscription(other) && isSameChoice(other, manifest)
  if (isLikeGit(coming.installedFirst(target))) return undefined

  const live = await coming.liveOf(target)
  if (!live || !isSubscription(live)) return manifest
  if (treatment !== 'applied' || isLikeGit(live)) return undefined
  const { after, doubt } = await coming.model.predict(target, live)
  return !doubt && isSubscription(after) && !isSameChoice(after, live) ? after : undefined
}

/** Says what else may create the catalog, or point it at another image. */
function catalogDoubt({ engine }: Run, coming: ComingSync, catalog: KubeObject | undefined): string | undefined {
  const hub = catalog ? undefined : coming.manifests.find(({ kind }) => kind === 'OperatorHub')
  if (hub) return `${describe(hub)} may enable the catalog`
  const [unrendered] = coming.unchecked
  const mayBeThere = !catalog || (engine.isTracked(catalog) && !coming.holds(keyOf(catalog)))
  return unrendered && mayBeThere ? `${unrendered.object} was not rendered, and may hold the catalog` : undefined
}
