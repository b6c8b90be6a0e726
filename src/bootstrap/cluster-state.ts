import type { ClusterInAzure } from '../azure/aro-cluster.ts'
import { vaultUriIn } from '../azure/vault-name.ts'
import { together } from '../core/problem.ts'
import { metadataRef } from '../features/metadata/metadata.ts'
import { KINDS, type ConfigMap, type Node } from '../kube/kinds.ts'
import type { KubeObject, Reader } from '../kube/objects.ts'
import { rightsTo } from '../run/feature.ts'
import type { ClusterState } from '../run/state.ts'
import type { Session } from './session.ts'

type ClusterVersion = KubeObject & { status?: { desired?: { version?: string } } }
type Infrastructure = KubeObject & { status?: { controlPlaneTopology?: string; platformStatus?: { type?: string } } }

export const CLUSTER_STATE_RIGHTS = [
  ...rightsTo(['list'], [KINDS.node]),
  ...rightsTo(['get'], [KINDS.clusterVersion, KINDS.infrastructure]),
]

/** Reads what several features need, in one round trip. */
export async function readClusterState(
  session: Session,
  read: Reader,
  inAzure: ClusterInAzure = {},
): Promise<ClusterState> {
  const { settings, engine, log, result } = session
  const [version, infrastructure, nodes, metadata, root] = await together([
    read.get<ClusterVersion>({ ...KINDS.clusterVersion, name: 'version' }),
    read.get<Infrastructure>({ ...KINDS.infrastructure, name: 'cluster' }),
    read.list<Node>(KINDS.node),
    read.get<ConfigMap>(metadataRef(engine.namespace)),
    engine.readRoot(read),
  ])
  const openshiftVersion = version?.status?.desired?.version
  const platform = infrastructure?.status?.platformStatus?.type
  const hosted = infrastructure?.status?.controlPlaneTopology === 'External'
  Object.assign(result.cluster, { openshiftVersion, platform, hosted })
  log.info(
    `OpenShift ${openshiftVersion ?? 'of unknown version'} on ${platform ?? 'an unknown platform'}, ${hosted ? 'hosted' : 'own'} control plane`,
  )
  const isHosted = infrastructure?.status?.controlPlaneTopology ? hosted : undefined
  const apiVisibility = (['public', 'private'] as const).find((one) => one === inAzure.visibility?.toLowerCase())
  const etcdVaultUri = vaultUriIn(settings.cluster, inAzure.etcdVaultName)
  return { openshiftVersion, isHosted, apiVisibility, etcdVaultUri, nodes, metadata, root }
}
