import type { GitCredential } from '../../../core/settings.ts'
import { normalizeUrl, sameRepository } from '../../../git/url.ts'
import type { ConfigMap, Secret } from '../../../kube/kinds.ts'
import { secretData, secretValue, type Manifest } from '../../../kube/objects.ts'
import { credentialKeys, credentialValues, repositorySecretName } from '../../credentials.ts'
import { isOfType, secretOfType } from '../secrets.ts'

const KEYS = { sshKey: 'sshPrivateKey', appApi: 'githubAppEnterpriseBaseUrl' }
const KEYS_THAT_AUTHENTICATE = [
  'password',
  'bearerToken',
  'sshPrivateKey',
  'tlsClientCertKey',
  'githubAppPrivateKey',
  'gcpServiceAccountKey',
  'useAzureWorkloadIdentity',
]

export function repositorySecret(repo: string, credential: GitCredential): Manifest & Secret {
  const values = { type: 'git', url: repo, ...credentialValues(repo, credential, KEYS) }
  return secretOfType('repository', repositorySecretName(repo), values)
}

/** The patch that gives `live` the credential of `wanted`. Another kind's keys go: Argo CD might prefer them. */
export function rotation(live: Secret, wanted: Secret): object | undefined {
  const keys = credentialKeys(KEYS).filter((key) => live.data?.[key] !== wanted.data?.[key])
  if (keys.length === 0) return undefined
  return { data: Object.fromEntries(keys.map((key) => [key, wanted.data?.[key] ?? null])) }
}

/** The patch that gives `live` this spelling of its URL. Argo CD clones from the Secret's URL, not the Application's. */
export function respelling(live: Secret, repo: string): { data: Record<string, string> } | undefined {
  return secretValue(live, 'url') === repo ? undefined : { data: secretData({ url: repo }) }
}

/** The repository Secrets that Argo CD would use for the root Application, which is in the default project. */
export function registrationsOf(repo: string, secrets: readonly Secret[]): Secret[] {
  return secrets
    .filter((secret) => isOfType(secret, 'repository') && sameRepository(secretValue(secret, 'url') ?? '', repo))
    .filter((secret) => ['', 'default'].includes(secretValue(secret, 'project') ?? ''))
}

export function hasCredentialFor(repo: string, secrets: readonly Secret[]): boolean {
  const templates = secrets.filter((secret) => {
    const prefix = normalizeUrl(secretValue(secret, 'url') ?? '')
    return isOfType(secret, 'repo-creds') && prefix !== '' && normalizeUrl(repo).startsWith(prefix)
  })
  const candidates = [...registrationsOf(repo, secrets), ...templates]
  return candidates.some((secret) => KEYS_THAT_AUTHENTICATE.some((key) => secret.data?.[key]))
}

/** The patch that adds the certificates that `argocd-tls-certs-cm` lacks for a host. */
export function withCertificates(live: ConfigMap, host: string, pem: string): object | undefined {
  const certificates = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []
  return withEntries(live, host, certificates)
}

/** The patch that adds the lines that `argocd-ssh-known-hosts-cm` lacks. */
export function withKnownHosts(live: ConfigMap, knownHosts: string): object | undefined {
  const lines = knownHosts.split('\n').map((line) => line.trim())
  return withEntries(
    live,
    'ssh_known_hosts',
    lines.filter((line) => line !== '' && !line.startsWith('#')),
  )
}

function withEntries(live: ConfigMap, key: string, entries: string[]): object | undefined {
  const text = live.data?.[key] ?? ''
  const present = spaced(text)
  const missing = [...new Set(entries)].filter((entry) => !present.includes(spaced(entry)))
  if (missing.length === 0) return undefined
  // In front, because Argo CD may try only a host's first key of each type.
  return { data: { [key]: [...missing, text].join('\n') } }
}

function spaced(text: string): string {
  return ` ${text} `.replace(/\s+/g, ' ')
}
