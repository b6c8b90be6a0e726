import type { RunContext } from '../core/run-context.ts'
import { suspect } from '../core/verdict.ts'
import { unlessForbidden } from '../kube/api-error.ts'
import { KubeClient } from '../kube/client.ts'
import type { Connection } from '../kube/connection.ts'
import { KINDS, type Secret } from '../kube/kinds.ts'
import { describe, secretValue, type Reader } from '../kube/objects.ts'
import { Waits } from '../kube/waits.ts'
import {
  hostedClusterVerdict,
  hostedClusterWarnings,
  type HostedCluster,
  type NodePool,
} from './hosted-cluster-health.ts'
import { missingClusterVerdict, type Hub, type HubApplication } from './missing-hosted-cluster.ts'

const SECRET_GRACE_MS = 30_000

/** Waits until the guest cluster is ready, and returns its admin kubeconfig followed by any custom one. */
export async function guestKubeconfigs(
  management: Connection,
  { namespace, name }: { readonly namespace: string; readonly name: string },
  context: RunContext,
): Promise<string[]> {
  const ref = { ...KINDS.hostedCluster, namespace, name }
  const kube = new KubeClient(management, context)
  let kubeconfigs: string[] = []

  await new Waits(kube, context).until(describe(ref), async (read) => {
    const [cluster, pools] = await Promise.all([
      read.get<HostedCluster>(ref),
      read.list<NodePool>({ ...KINDS.nodePool, namespace }),
    ])
    if (!cluster) return missingClusterVerdict(ref, await readHub(kube, read))
    const verdict = hostedClusterVerdict(ref, cluster, pools, kube)
    if (verdict.state !== 'ready') return verdict

    const names = [cluster.status?.kubeconfig, cluster.status?.customKubeconfig].flatMap((secret) => secret?.name ?? [])
    const secrets = await Promise.all(names.map((name) => read.get<Secret>({ ...KINDS.secret, namespace, name })))
    kubeconfigs = secrets.flatMap((secret) => secretValue(secret, 'kubeconfig') ?? [])
    if (kubeconfigs.length === 0) {
      const cause = `its kubeconfig is missing from Secret ${names.join(' and ')}`
      const fix = 'Check the HyperShift operator, which writes that Secret: oc logs deployment/operator -n hypershift'
      return suspect({ code: 'HOSTED_CLUSTER_NOT_READY', object: describe(ref), cause, fix }, SECRET_GRACE_MS)
    }
    for (const warning of hostedClusterWarnings(cluster, kube)) context.log.warning(warning)
    return verdict
  })
  return kubeconfigs
}

/** A credential for the guests alone may not read the hub's engine, which then counts as absent. */
async function readHub(kube: KubeClient, read: Reader): Promise<Hub> {
  const [hasHyperShift, applications = [], kustomizations = []] = await Promise.all([
    kube.serves(KINDS.hostedCluster.apiVersion),
    read.list<HubApplication>(KINDS.application).catch(unlessForbidden),
    read.list(KINDS.kustomization).catch(unlessForbidden),
  ])
  return { hasHyperShift, applications, kustomizations }
}
