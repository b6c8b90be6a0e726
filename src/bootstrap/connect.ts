import { createAzure, type Azure } from '../azure/azure.ts'
import { failOn, together } from '../core/problem.ts'
import { wrongCluster } from '../features/metadata/metadata.ts'
import { splitCredential } from '../git/url.ts'
import { KubeClient } from '../kube/client.ts'
import type { Connection } from '../kube/connection.ts'
import { Waits } from '../kube/waits.ts'
import { ChangeLog } from '../run/change-log.ts'
import type { Feature } from '../run/feature.ts'
import type { Run } from '../run/run.ts'
import type { ClusterState } from '../run/state.ts'
import { TaskGroup } from '../run/task-group.ts'
import { Writer } from '../run/writer.ts'
import { reviewAccess, type AccessReview } from './access-review.ts'
import { CLUSTER_STATE_RIGHTS, readClusterState } from './cluster-state.ts'
import type { Session } from './session.ts'

export interface Connected {
  readonly run: Run
  readonly connection: Connection
  readonly azure: Azure
  readonly cluster: ClusterState
  /** It starts beside the first reads, and preflight reports it. */
  readonly accessReview: Promise<AccessReview>
}

/** Reaches the cluster, reads it, and refuses it if it is the wrong one. */
export async function connectAndRead(session: Session, features: readonly Feature[]): Promise<Connected> {
  const { settings, policy, log, result, attachments } = session
  // The ways into a cluster load only here, so that a dry run starts without them.
  const { connect } = await import('../access/connect.ts')
  const { tenantId, isGovernment } = settings.cluster
  const azure = createAzure({ ...settings.azure, tenantId, isGovernment }, session)
  const ofPlan = session.kept.access
  const access = ofPlan
    ? { ...ofPlan, ...(await ofPlan.reconnect(session)) }
    : await connect(session, azure, policy.longestWaitMs)
  session.kept.access = access
  result.cluster.apiUrl = access.apiUrl
  const first = runOn(access.connection, session)

  const rights = features.flatMap((feature) => feature.rights?.(session) ?? [])
  const accessReview = reviewAccess(first, [...CLUSTER_STATE_RIGHTS, ...rights])
  accessReview.catch(() => undefined)
  const reads = together([
    readClusterState(session, first.kube, access.inAzure),
    session.engine.readTracking(first.kube),
  ])
  const [cluster, tracking] = await reads.catch(async (error: unknown) => {
    // The review names all missing rights, where a refused read names one.
    failOn([(await accessReview).problem])
    throw error
  })
  const engine = { ...session.engine, ...tracking }
  // Only an audit goes on without Secrets, so no other run waits for the review here.
  const readsSecrets = !policy.audits || (await accessReview).readsSecrets
  const parts = { ...first, engine, policy: { ...policy, readsSecrets } }
  const run = { ...parts, writer: new Writer(parts) }

  for (const secret of splitCredential(cluster.root?.source?.repo ?? '').secrets) log.mask(secret)
  failOn([wrongCluster(settings.cluster, cluster.metadata)])
  result.cluster.name ??= cluster.metadata?.data?.clusterName || undefined
  if (settings.access.exportKubeconfig) attachments.kubeconfig = access.kubeconfig()
  return { run, connection: access.connection, azure, cluster, accessReview }
}

function runOn(connection: Connection, session: Session): Run {
  const { settings, policy, engine, log, result } = session
  // A plan waits for nothing on this cluster, so its own work may take the whole timeout.
  const deadline = policy.waits === 'not at all' ? session.deadline : session.deadline.within(policy.longestWaitMs)
  const kube = new KubeClient(connection, { deadline, log })
  const changes = new ChangeLog(result, policy, log)
  const stop = {
    'until the deadline': deadline.signal,
    'until the first change': changes.firstChange,
    'not at all': AbortSignal.abort(),
  }[policy.waits]
  return {
    ...{ settings, policy, engine, log, deadline, kube, changes },
    waits: new Waits(kube, { deadline, log }).stoppedBy(stop),
    writer: new Writer({ kube, policy, changes, log, engine }),
    tasks: new TaskGroup(),
    report: (findings) => void Object.assign(result, findings),
  }
}
