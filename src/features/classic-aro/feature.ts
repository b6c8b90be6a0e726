import { failOn, together } from '../../core/problem.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type Secret } from '../../kube/kinds.ts'
import type { KubeObject } from '../../kube/objects.ts'
import type { Feature, Preflight } from '../../run/feature.ts'
import { catalogRef, GLOBAL_NAMESPACE, isServing, type CatalogSource } from '../operators/olm/catalog.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import { overlay } from '../overlay/feature.ts'
import { authsOf } from '../pull-secret/merge.ts'
import { RED_HAT_REGISTRY } from '../pull-secret/validation.ts'
import { catalogsDisabled, CLUSTER_PULL_SECRET, noRedHatCredential } from './problems.ts'

type OperatorHub = KubeObject & { spec?: { sources?: { name?: string; disabled?: boolean }[] } }

const DEFAULT_CATALOGS = ['redhat-operators', 'certified-operators', 'community-operators', 'redhat-marketplace']
/** Only a classic ARO cluster has this registry in its own pull secret. */
const ARO_REGISTRY = /^arosvc\.azurecr\./

/**
 * A classic ARO cluster that was created without a pull secret has no Red Hat credential, and Azure has disabled its
 * catalogs. The cluster's own pull secret is not ours to change, so this only names what to do.
 */
export const classicAro: Feature<void> = {
  async decide(preflight) {
    const { kube, cluster, policy } = preflight
    // A cluster that git has taken over had its catalogs, and the operators' own checks tell what happened since.
    if (cluster.isHosted !== false || cluster.root?.hasSynced || !policy.readsSecrets) return
    const unserved = await unservedCatalogs(preflight)
    if (unserved.length === 0) return

    const [secret, hub] = await together([
      kube.get<Secret>(CLUSTER_PULL_SECRET).catch(unlessForbidden),
      kube.get<OperatorHub>({ ...KINDS.operatorHub, name: 'cluster' }).catch(unlessForbidden),
    ])
    const registries = Object.keys(authsOf(secret))
    if (!registries.some((registry) => ARO_REGISTRY.test(registry))) return
    const sources = hub?.spec?.sources ?? []
    const disabled = sources.flatMap(({ name = '', disabled }, index) =>
      disabled && unserved.includes(name) ? [{ name, index }] : [],
    )
    failOn([
      registries.includes(RED_HAT_REGISTRY) ? undefined : noRedHatCredential(),
      disabled.length > 0 ? catalogsDisabled(disabled) : undefined,
    ])
  },
}

/** Red Hat's catalogs that the overlay needs and that do not serve. A mirror may serve under one of their names. */
async function unservedCatalogs(preflight: Preflight): Promise<string[]> {
  const { subscriptions, tiers } = await preflight.decisionOf(overlay)
  const isBrought = (name: string): boolean =>
    tiers.flat().some(({ manifest }) => manifest.kind === KINDS.catalogSource.kind && manifest.metadata.name === name)
  const isRedHats = ({ spec }: Subscription): boolean =>
    spec.sourceNamespace === GLOBAL_NAMESPACE && DEFAULT_CATALOGS.includes(spec.source) && !isBrought(spec.source)
  const serves = async (subscription: Subscription): Promise<boolean> =>
    isServing(await preflight.kube.get<CatalogSource>(catalogRef(subscription)))

  const needing = subscriptions.filter(isRedHats)
  const served = await together(needing.map(serves))
  return [...new Set(needing.filter((_, index) => !served[index]).map(({ spec }) => spec.source))]
}
