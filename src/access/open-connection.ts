import { X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { checkServerIdentity, createSecureContext, type ConnectionOptions } from 'node:tls'
import type { User } from '@kubernetes/client-node'
import type { RunContext } from '../core/run-context.ts'
import { trustedAuthorities } from '../core/trust.ts'
import type { Connection } from '../kube/connection.ts'
import { createAgent } from './agent.ts'
import { ExecPlugin, type ExecConfig, type ExecCredential } from './exec-plugin.ts'
import { invalidKubeconfig, type KubeContext } from './kubeconfig.ts'
import { hostOf, type Proxy } from './proxy.ts'

/** Preflight reads about this many objects side by side. */
const SPARE_CONNECTIONS = 28

/** Builds the connection for a kubeconfig context, without sending a request. */
export function openConnection(context: KubeContext, proxy: Proxy | undefined, run: RunContext): Connection {
  const { cluster, user } = context
  // As with kubectl, no credential travels without TLS.
  const isSecure = cluster.server.startsWith('https:')
  const own = { token: user.token, clientCertificateData: decoded(user.certData), clientKeyData: decoded(user.keyData) }
  const needsPlugin = isSecure && Boolean(user.exec) && !own.token && !own.clientKeyData
  const plugin = needsPlugin ? new ExecPlugin(user.exec as ExecConfig, cluster, run) : undefined
  let pool: { certificate: string | undefined; agent: ReturnType<typeof createAgent> } | undefined

  return {
    server: cluster.server,
    async prepare() {
      const credential = plugin ? await plugin.credential() : own
      const certificate = credential.clientCertificateData
      if (!pool || pool.certificate !== certificate) {
        pool = {
          certificate,
          agent: createAgent(cluster.server, tlsOptions(context, credential), proxy, SPARE_CONNECTIONS),
        }
      }
      const discard = plugin && (() => plugin.discard(credential))
      return { agent: await pool.agent, headers: isSecure ? headersOf(user, credential.token) : {}, discard }
    },
  }
}

function tlsOptions({ source, cluster }: KubeContext, credential: ExecCredential): ConnectionOptions {
  const { clientCertificateData: cert, clientKeyData: key } = credential
  const ca = decoded(cluster.caData)
  const isVerified = cluster.server.startsWith('https:') && !cluster.skipTLSVerify
  const name = cluster.tlsServerName ?? hostOf(new URL(cluster.server))
  const checked = <T>(cause: string, make: () => T): T => {
    try {
      return make()
    } catch {
      throw invalidKubeconfig(source, cause)
    }
  }

  if (ca) checked('its certificate authority is not a PEM certificate', () => new X509Certificate(ca))
  if (!cert !== !key) throw invalidKubeconfig(source, 'it has only one of a client certificate and its key')
  return {
    // Like kubectl, trust whatever the kubeconfig lists, or else the system. ARO lists the server's own certificate.
    secureContext: checked('its client certificate and key are not a matching pair in PEM', () =>
      createSecureContext({
        ca: ca ?? (isVerified ? trustedAuthorities() : undefined),
        cert,
        key,
        allowPartialTrustChain: true,
      }),
    ),
    rejectUnauthorized: !cluster.skipTLSVerify,
    servername: isIP(name) ? '' : name,
    // Through a proxy, Node would check an IP address's certificate against the proxy's name.
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  }
}

function headersOf({ username, password, impersonateUser }: User, token: string | undefined): Record<string, string> {
  const basic = username && `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}`
  const authorization = token ? `Bearer ${token}` : basic
  return { ...(authorization && { authorization }), ...(impersonateUser && { 'impersonate-user': impersonateUser }) }
}

function decoded(data: string | undefined): string | undefined {
  return data ? Buffer.from(data, 'base64').toString() : undefined
}
