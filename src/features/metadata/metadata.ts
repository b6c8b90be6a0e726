import type { Problem } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import type { ClusterFacts, Settings } from '../../core/settings.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS, type ConfigMap } from '../../kube/kinds.ts'
import { describe, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { recordOf } from '../source/record.ts'

/** What manifests need to know about this cluster but must not have in git. An unknown value is empty. */
export interface Metadata {
  readonly clusterName: string
  readonly azureTenantId: string
  readonly esoClientId: string
  readonly keyVaultUri: string
  readonly keyVaultName: string
  readonly pullSecretKeyVaultSecretName: string
  /** Present only when the pull secret does not come from Key Vault, so that the hook makes no ExternalSecret. */
  readonly pullSecretRefresh?: 'false'
}

export function metadataRef(namespace: string): Ref {
  return { ...KINDS.configMap, namespace, name: 'aro-platform-metadata' }
}

/** The metadata that this run goes by. Whether the pull secret is refreshed is still as the cluster has it. */
export function knownMetadata({ settings, engine, cluster: { metadata: live } }: Preflight): Metadata {
  // The hook reads the ConfigMap, so where git owns that, its values count and the inputs do not.
  return metadataOf(live && engine.isTracked(live) ? {} : settings.cluster, live)
}

/** The metadata of a cluster's first run. */
export function firstMetadata({ cluster, pullSecret }: Settings): Metadata {
  return withRefresh(metadataOf(cluster, undefined), !pullSecret)
}

export function withRefresh(metadata: Metadata, isRefreshed: boolean): Metadata {
  return merged(metadata, { pullSecretRefresh: isRefreshed ? null : 'false' })
}

/** A run that lacks a fact must not blank what an earlier one recorded. */
export function metadataOf(facts: Partial<ClusterFacts>, live: ConfigMap | undefined): Metadata {
  const kept = (key: keyof Metadata): string => live?.data?.[key] ?? ''
  return {
    clusterName: facts.name ?? kept('clusterName'),
    azureTenantId: facts.tenantId ?? kept('azureTenantId'),
    esoClientId: facts.esoClientId ?? kept('esoClientId'),
    keyVaultUri: facts.keyVaultUri ?? kept('keyVaultUri'),
    keyVaultName: facts.keyVaultName ?? kept('keyVaultName'),
    pullSecretKeyVaultSecretName:
      facts.pullSecretName ?? (kept('pullSecretKeyVaultSecretName') || 'redhat-pull-secret'),
    ...(kept('pullSecretRefresh') === 'false' && { pullSecretRefresh: 'false' }),
  }
}

/** The source is an annotation, so that the keys which manifests substitute and the hook reads stay as they are. */
export function metadataConfigMap(namespace: string, data: Metadata, source: GitSource | undefined): Manifest {
  const { apiVersion, kind, name } = metadataRef(namespace)
  return { apiVersion, kind, metadata: { name, namespace, ...(source && { annotations: recordOf(source) }) }, data }
}

export function wrongCluster(facts: ClusterFacts, live: ConfigMap | undefined): Problem | undefined {
  const recorded = live?.data?.clusterName
  if (!live || !recorded || !facts.name || recorded.toLowerCase() === facts.name.toLowerCase()) return undefined
  return {
    code: 'WRONG_CLUSTER',
    object: describe(live),
    cause: `this cluster was bootstrapped as ${recorded}, but the inputs describe ${facts.name}`,
    fix: 'Use the kubeconfig and the outputs of one cluster. If it was renamed, edit clusterName in this ConfigMap.',
  }
}
