import { Agent } from 'node:https'
import { isIP } from 'node:net'
import { Failure } from '../core/problem.ts'
import { shellWord } from '../core/shell.ts'
import { issuerAt, notTrustedBy, TRUST_ON_RUNNER } from '../core/unknown-issuer.ts'
import { createAgent } from './agent.ts'
import { hostOf } from './proxy.ts'
import type { NetworkPath } from './unreachable.ts'

const TRUST_IN_KUBECONFIG =
  'If you trust that issuer, add its certificate to certificate-authority-data, or drop that field and set SSL_CERT_FILE. ' +
  "If it is a proxy that inspects TLS, exempt the API's host: a client certificate does not pass such a proxy. " +
  'If the cluster was created anew, this kubeconfig is that of the earlier one.'

/** Names the issuer of a certificate that is not trusted, and the setting that decides on it. */
export async function explainUntrusted({ server, proxy, serverName, hasOwnCa }: NetworkPath): Promise<Failure> {
  const failure = (cause: string, fix: string): Failure =>
    new Failure({ code: 'API_TLS', object: `API server ${server}`, cause: `TLS: ${cause}`, fix })
  const name = serverName ?? hostOf(new URL(server))
  const issuer = await issuerAt(server, await createAgent(server, { servername: isIP(name) ? '' : name }, proxy))

  // An HTTPS proxy has a certificate of its own, and no handshake gets past one that is not trusted.
  if (!issuer && proxy?.url.protocol === 'https:') {
    const distrust = notTrustedBy('the runner', await issuerAt(proxy.url.origin, new Agent()))
    return failure(`the certificate of ${proxy.description} ${distrust}`, TRUST_ON_RUNNER)
  }
  return hasOwnCa
    ? failure(`its certificate ${notTrustedBy('the kubeconfig', issuer)}`, TRUST_IN_KUBECONFIG)
    : failure(`its certificate ${notTrustedBy('the runner', issuer)}`, `${TRUST_ON_RUNNER}\n${howToSave(server, name)}`)
}

function howToSave(server: string, name: string): string {
  const { hostname, port } = new URL(server)
  const address = shellWord(`${hostname}:${port || '443'}`)
  return (
    'The kubeconfig names no authority, and Azure gives a classic ARO cluster with a custom domain no public certificate. ' +
    'To save the one that it has, run this on a network that you trust:\n' +
    `openssl s_client -connect ${address} -servername ${shellWord(name)} -showcerts </dev/null | sed -n '/BEGIN CERT/,/END CERT/p' > api-ca.pem`
  )
}
