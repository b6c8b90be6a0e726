import type { ClusterInAzure } from '../azure/aro-cluster.ts'
import type { RunContext } from '../core/run-context.ts'
import type { Settings } from '../core/settings.ts'
import type { Connection } from '../kube/connection.ts'
import { credentialsInUrl } from '../parsing/credentials.ts'
import { renderKubeconfig, type KubeContext } from './kubeconfig.ts'
import { openConnection } from './open-connection.ts'
import { checkCredential, type Probe } from './probe.ts'
import { chooseProxy } from './proxy.ts'

/** A connection to a cluster whose API has answered and accepted the credential. */
export interface Access {
  readonly connection: Connection
  readonly apiUrl: string
  /** Known if Azure has issued the credential. */
  readonly inAzure?: ClusterInAzure
  /** Renders a self-contained kubeconfig for this connection, with its credential and proxy. */
  kubeconfig(): string
  /** Connects to the same cluster with the same kubeconfig, under the deadline of a later run. */
  reconnect(options: ConnectOptions): Promise<Access>
}

/** What is needed to connect, whichever source the kubeconfig comes from. */
export interface ConnectOptions extends RunContext {
  readonly settings: Pick<Settings, 'access' | 'cluster'>
}

export function probeFor({ settings, deadline, log }: ConnectOptions, server: string, proxyUrl?: string): Probe {
  const proxy = chooseProxy(server, { input: settings.access.proxyUrl, kubeconfig: proxyUrl, environment: process.env })
  for (const secret of credentialsInUrl(proxy?.url.href ?? '')) log.mask(secret)
  return { network: { server, proxy, visibility: settings.cluster.apiVisibility }, deadline, log }
}

/** Connects and checks the credential. The API gets `acceptanceMs` to accept one that was only just issued. */
export async function verifyAccess(options: ConnectOptions, context: KubeContext, acceptanceMs = 0): Promise<Access> {
  const { log } = options
  const { source, cluster } = context
  const probe = probeFor(options, cluster.server, cluster.proxyUrl)
  const { proxy } = probe.network
  const connection = openConnection(context, proxy, options)
  const network = { ...probe.network, serverName: cluster.tlsServerName, hasOwnCa: Boolean(cluster.caData) }
  await checkCredential({ ...probe, network }, connection, source, acceptanceMs)

  log.info(`Reached ${cluster.server} with ${source}${proxy ? `, through ${proxy.description}` : ''}`)
  if (cluster.skipTLSVerify)
    log.warning(`The certificate of ${cluster.server} is not checked (insecure-skip-tls-verify).`)
  const kubeconfig = (): string => renderKubeconfig({ ...context, cluster: { ...cluster, proxyUrl: proxy?.url.href } })
  return { connection, apiUrl: cluster.server, kubeconfig, reconnect: (later) => verifyAccess(later, context) }
}
