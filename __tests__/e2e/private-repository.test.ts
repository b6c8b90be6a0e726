import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { smallestFiles } from '../sandbox/git/example.ts'
import { makeCertificates, startGitHost } from '../sandbox/git/https-server.ts'
import { startSshd } from '../sandbox/git/sshd.ts'
import { useCluster } from '../sandbox/jest.ts'
import { nightlyInputs } from '../sandbox/verify-role.ts'

const CERTIFICATES = 'openshift-gitops/argocd-tls-certs-cm'
const KNOWN_HOSTS = 'openshift-gitops/argocd-ssh-known-hosts-cm'
const TYPE = 'argocd.argoproj.io/secret-type'

describe('a private repository', () => {
  const cluster = useCluster()
  const files = smallestFiles()
  let repo, host, sshd

  const run = (inputs = {}, moreFiles = {}) =>
    cluster.run({
      files: { ...files, ...moreFiles },
      tools: ['kustomize'],
      secrets: [host.token, btoa(host.token)],
      inputs: {
        'gitops-repo': host.url,
        'gitops-repo-token': host.token,
        'gitops-repo-ca': host.ca,
        'gitops-source-root': 'overlays',
        'overlays-path': 'overlays',
        ...inputs,
      },
    })

  /** Only a credential that works lets Argo CD reach a commit made just now. */
  async function expectNewCommitSynced(inputs = {}) {
    const commit = repo.commit({ 'note.txt': repo.head() })
    const done = await run(inputs)
    expect(done).toSucceed()
    expect(done.result.sync).toMatchObject({ revision: commit, confirmed: true })
    return done
  }

  async function repositorySecrets() {
    const secrets = await cluster.list('Secret', 'openshift-gitops')
    const names = secrets
      .filter(({ metadata }) => metadata.labels?.[TYPE] === 'repository')
      .map(({ metadata }) => metadata.name)
    const entries = names.map(async (name) => ({ name, ...(await cluster.secretData(`openshift-gitops/${name}`)) }))
    return (await Promise.all(entries)).filter(({ url }) => url.startsWith('https'))
  }

  beforeAll(async () => {
    repo = cluster.git.create('org/config', files)
    ;[host, sshd] = await Promise.all([startGitHost(repo.path), startSshd()])
    const keyLines = [sshd.privateKey, host.app.privateKey].map((key) => key.split('\n')[3])
    cluster.secrets.push(host.installationToken, ...keyLines)
  })
  afterAll(() => Promise.all([host.stop(), sshd.stop()]))

  test.each([
    ['a wrong token', { 'gitops-repo-token': 'a-revoked-token' }, 'GIT_ACCESS_DENIED', 'Authentication failed'],
    ['no credential', { 'gitops-repo-token': '' }, 'GIT_ACCESS_DENIED', 'gitops-repo-token'],
    ['a missing revision', { 'gitops-revision': 'master' }, 'GIT_REVISION_MISSING', 'main'],
  ])('%s stops the run before its first write', async (_, inputs, code, hint) => {
    const failed = await run(inputs)
    expect(failed).toFailWith(code)
    expect(failed.errors.join()).toContain(hint)
    expect(failed.writes).toEqual([])
  })

  test('syncs with a token and a private CA, without creating the ConfigMaps of the operator', async () => {
    await expectNewCommitSynced()
    expect(await repositorySecrets()).toMatchObject([{ url: host.url, password: host.token }])
    const { data, metadata } = await cluster.get('ConfigMap', CERTIFICATES)
    expect(data).toEqual({ '127.0.0.1': host.ca })
    expect(metadata.managedFields).not.toContainEqual(
      expect.objectContaining({ manager: 'aro-gitops-bootstrap', operation: 'Apply' }),
    )
  })

  test('a rotated token is drift to a read-only verify, and is updated by the next run', async () => {
    cluster.secrets.push(host.token, btoa(host.token))
    host.rotate()
    const kubeconfig = cluster.kubeconfig({ token: await cluster.tokenFor(READ_ONLY) })
    const verify = await run({ mode: 'verify', kubeconfig, 'gitops-repo-ca': host.ca + makeCertificates().ca })
    expect(verify).toFailWith('DRIFT')
    expect(verify.result.problems.map(({ cause }) => cause).sort()).toEqual([
      'Argo CD does not trust all that gitops-repo-ca lists',
      'the repository credential in the inputs was rotated, or this copy was changed',
    ])
    expect(verify.log).toContain('password: (hidden, changed)')

    await expectNewCommitSynced()
    expect(await repositorySecrets()).toMatchObject([{ password: host.token }])
  })

  test.each([
    ['has no credential while Argo CD holds one', { 'gitops-repo-token': '' }],
    ['cannot reach the repository', { 'gitops-repo-ca': '' }],
  ])('a runner that %s only warns, and calls the commit unconfirmed', async (_, inputs) => {
    const done = await run(inputs)
    expect(done).toSucceed()
    expect(done.warnings.join()).toContain(host.url)
    expect(done.result.sync.confirmed).toBe(false)
    expect(done.writes).toEqual([])
  })

  test('a nightly check that has no token and reads no Secret calls the commit unconfirmed', async () => {
    const kustomization = 'overlays/public/kustomization.yaml'
    const withSecret = {
      [kustomization]: `${files[kustomization]}  - secret.yaml\n`,
      'overlays/public/secret.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: theirs, namespace: default}\n',
    }
    const done = await run({ ...(await nightlyInputs(cluster)), 'gitops-repo-token': '' }, withSecret)
    expect(done).toSucceed()
    expect(done.result.sync.confirmed).toBe(false)
    expect(done.notices).toContainEqual(expect.stringContaining("the overlay's Secrets"))
    expect(done.requests.filter(({ resource }) => resource === 'secrets')).toEqual([])
  })

  test('a GitHub App replaces the token', async () => {
    host.rotate()
    cluster.argo.githubAppToken = ({ githubAppID }) => githubAppID === host.app.appId && host.installationToken
    await expectNewCommitSynced({
      'gitops-repo-token': '',
      'gitops-repo-app-id': host.app.appId,
      'gitops-repo-app-installation-id': host.app.installationId,
      'gitops-repo-app-private-key': host.app.privateKey,
    })
    const [secret] = await repositorySecrets()
    expect(secret).toMatchObject({ githubAppEnterpriseBaseUrl: new URL('/api/v3', host.url).href })
    expect(secret).not.toHaveProperty('password')
  })

  test("two runs at once make one Secret, and keep each other's and everyone else's certificates", async () => {
    const [{ name }] = await repositorySecrets()
    await cluster.remove('Secret', `openshift-gitops/${name}`)
    await cluster.patch('ConfigMap', CERTIFICATES, { data: { 'other.test': 'theirs' } })
    const extras = [makeCertificates().ca, makeCertificates().ca]

    const runs = await Promise.all(extras.map((ca) => run({ 'gitops-repo-ca': host.ca + ca, wait: 'false' })))
    for (const done of runs) expect(done).toSucceed()
    expect(await repositorySecrets()).toMatchObject([{ name, password: host.token }])
    const { data } = await cluster.get('ConfigMap', CERTIFICATES)
    expect(data['other.test']).toBe('theirs')
    expect([host.ca, ...extras].map((ca) => data['127.0.0.1'].split(ca).length - 1)).toEqual([1, 1, 1])
  })

  test("a user's own Secret for the URL is neither doubled nor taken over", async () => {
    const [{ name }] = await repositorySecrets()
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'theirs', namespace: 'openshift-gitops', labels: { [TYPE]: 'repository' } },
      stringData: { url: host.url.replace('.git', ''), username: 'someone', password: host.installationToken },
    })
    await cluster.remove('Secret', `openshift-gitops/${name}`)

    const done = await expectNewCommitSynced()
    expect(done.warnings.join()).toContain('Secret openshift-gitops/theirs already registers')
    expect(await repositorySecrets()).toMatchObject([{ name: 'theirs', password: host.installationToken }])
  })

  test('syncs over SSH, keeps the known hosts, and a second run writes nothing', async () => {
    const knownHosts = async () => (await cluster.get('ConfigMap', KNOWN_HOSTS)).data.ssh_known_hosts
    const before = await knownHosts()
    const inputs = {
      'gitops-repo': sshd.urlOf(repo.path),
      'gitops-repo-token': '',
      'gitops-repo-ca': '',
      'gitops-repo-ssh-key': sshd.privateKey,
      'gitops-repo-known-hosts': sshd.knownHosts,
    }
    await expectNewCommitSynced(inputs)
    expect(before).toContain('github.com')
    expect(await knownHosts()).toBe(sshd.knownHosts + before)

    const second = await run(inputs)
    expect(second).toSucceed()
    expect(second.writes).toEqual([])
  })
})
