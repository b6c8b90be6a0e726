// Reads an Application's source with the credentials that Argo CD holds, and words failures as Argo CD does.
import { decodeData } from '../../api/objects.ts'
import { highestInRange, isRange } from '../../git/ranges.ts'
import { ARGOCD } from '../gitops-defaults.ts'

const PREFIX =
  'Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unknown desc = '
const NO_REPO_SERVER =
  'Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial tcp 172.30.0.7:8081: connect: connection refused"'
const CLONE_ERRORS = [
  [/resolve host/i, 'dial tcp: lookup github.com on 172.30.0.10:53: no such host'],
  [/certificate/i, 'tls: failed to verify certificate: x509: certificate signed by unknown authority'],
  [/error: 30\d/, 'unexpected client error: unexpected requesting status code: 301'],
  [/host key/i, 'ssh: handshake failed: knownhosts: key is unknown'],
  [
    /permission denied/i,
    'ssh: handshake failed: ssh: unable to authenticate, attempted methods [none publickey], no supported methods remain',
  ],
  [
    /authentication failed|could not read username|error: 40[13]/i,
    'authentication required: Invalid username or token.',
  ],
  [/not found|does not (exist|appear)/i, 'authentication required: Repository not found.'],
]

const normalised = (url) => url.toLowerCase().replace(/(\.git)?\/?$/, '')

/** Resolves `{sha, objects}` or `{error}`. */
export async function loadSource(cluster, source, application = undefined, revision = source.targetRevision || 'HEAD') {
  const { repoURL: url, path, kustomize, helm } = source
  const release = application && {
    name: helm?.releaseName ?? application.metadata.name,
    namespace: application.spec.destination.namespace,
    values: helm?.valuesObject,
  }
  if (!cluster.gitops.runs('repo')) return { error: NO_REPO_SERVER }
  try {
    // Argo CD clones from the URL in the repository's Secret, and tries a range before it looks for a name.
    const { registeredUrl = url, ...credentials } = await credentialsFor(cluster, url)
    const pickTag = isRange(revision) ? (tags) => highestInRange(tags, revision) : undefined
    const fetched = { url: registeredUrl, revision, path, credentials, pickTag, followsRedirects: false }
    return await cluster.git.render({ ...fetched, release, patches: kustomize?.patches }, cluster.loop.signal)
  } catch ({ stage, message }) {
    const causes = {
      clone: `failed to list refs: ${CLONE_ERRORS.find(([pattern]) => pattern.test(message))?.[1] ?? message}`,
      revision: `unable to resolve '${revision}' to a commit SHA`,
      path: `${path}: app path does not exist`,
      build: `\`kustomize build <path to cached source>/${path}\` failed exit status 1: ${message}`,
    }
    return { error: PREFIX + (causes[stage] ?? message) }
  }
}

async function credentialsFor(cluster, url) {
  const secretsOf = (type) =>
    cluster
      .peekAll('Secret', ARGOCD)
      .filter(({ metadata }) => metadata.labels?.['argocd.argoproj.io/secret-type'] === type)
      .map(decodeData)
  const registered = secretsOf('repository').find((one) => normalised(one.url ?? '') === normalised(url))
  const secret =
    registered ??
    secretsOf('repo-creds').find((one) => one.url && normalised(url).startsWith(normalised(one.url))) ??
    {}
  const dataOf = (name) => cluster.peek('ConfigMap', `${ARGOCD}/${name}`)?.data ?? {}
  const login = secret.githubAppID
    ? { username: 'x-access-token', password: await cluster.argo.githubAppToken(secret) }
    : { username: secret.username, password: secret.password }
  return {
    ...login,
    registeredUrl: registered?.url,
    sshKey: secret.sshPrivateKey,
    ca: dataOf('argocd-tls-certs-cm')[URL.parse(url)?.hostname],
    knownHosts: dataOf('argocd-ssh-known-hosts-cm').ssh_known_hosts,
  }
}
