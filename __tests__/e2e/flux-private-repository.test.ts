import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { condition, manifest } from '../sandbox/api/objects.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { encrypt } from '../sandbox/controllers/flux/sops.ts'
import { startGitHost } from '../sandbox/git/https-server.ts'
import { startSshd } from '../sandbox/git/sshd.ts'
import { useCluster } from '../sandbox/jest.ts'
import { changesOf } from './baseline.ts'

const ROOT = 'flux-system/cluster-config'
const [AGE_KEY, OTHER_KEY] = ['Q', 'P'].map((letter) => `AGE-SECRET-KEY-1${letter.repeat(58)}`)
const BOOTSTRAP = ['namespace', 'operatorgroup', 'subscription', 'fluxinstance'].map((name) => `${name}.yaml`)

const inFluxSystem = (apiVersion, kind, name, rest) => ({ apiVersion, ...manifest(kind, `flux-system/${name}`, rest) })
const overlayOf = (...more) => ({
  'overlays/public/kustomization.yaml': stringify({ resources: [...BOOTSTRAP, ...more] }),
})
const OWN_FILES = ['secret.yaml', 'script.yaml', 'apps.yaml']
const FILES = {
  ...Object.fromEntries(
    BOOTSTRAP.map((name) => [`overlays/public/${name}`, readFileSync(`gitops/flux/bootstrap/${name}`, 'utf8')]),
  ),
  ...overlayOf(...OWN_FILES),
  'overlays/public/secret.yaml': stringify(
    encrypt(inFluxSystem('v1', 'Secret', 'database', { stringData: { password: 'from-sops' } }), AGE_KEY),
  ),
  'overlays/public/script.yaml': stringify(inFluxSystem('v1', 'ConfigMap', 'script', { data: { run: 'cd ${HOME}' } })),
  'overlays/public/apps.yaml': stringify(
    inFluxSystem('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'apps', {
      spec: {
        sourceRef: { kind: 'GitRepository', name: 'cluster-config' },
        path: 'apps',
        interval: '10m',
        prune: true,
        postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'aro-platform-metadata' }] },
      },
    }),
  ),
  'apps/banner.yaml': stringify(inFluxSystem('v1', 'ConfigMap', 'banner', { data: { text: 'on ${clusterName}' } })),
}

describe('Flux on a hosted cluster, from a private repository with its own CA', () => {
  const management = useCluster({ name: 'management', platform: 'classic', olm: false })
  const cluster = useCluster({ platform: 'KubeVirt' })
  let flux, repo, host, sshd

  const run = (inputs = {}, tools = ['kustomize']) =>
    cluster.run({
      files: FILES,
      tools,
      secrets: [host.token, btoa(host.token), AGE_KEY, btoa(`${AGE_KEY}\n`), management.token],
      inputs: {
        engine: 'flux',
        kubeconfig: management.kubeconfig(),
        'hosted-cluster': 'clusters/sandbox',
        'pull-secret': '',
        'cluster-outputs-path': '',
        'cluster-name': 'sandbox',
        'gitops-repo': host.url,
        'gitops-revision': 'main',
        'gitops-repo-token': host.token,
        'gitops-repo-ca': host.ca,
        'gitops-source-root': 'overlays',
        'overlays-path': 'overlays',
        'sops-age-key': AGE_KEY,
        ...inputs,
      },
    })
  const sourceSpec = async () => (await cluster.get('GitRepository', ROOT)).spec

  async function expectSynced(commit, inputs = {}) {
    const done = await run(inputs)
    expect(done).toSucceed()
    expect(done.result.sync).toEqual({ status: 'Synced', health: 'Healthy', revision: commit, confirmed: true })
    return done
  }
  const newCommit = (files = {}) => repo.commit({ 'note.txt': repo.head(), ...files })

  beforeAll(async () => {
    flux = await addFlux(cluster)
    repo = cluster.git.create('org/config', FILES)
    ;[host, sshd] = await Promise.all([startGitHost(repo.path), startSshd()])
    cluster.secrets.push(host.installationToken, ...[sshd, host.app].map(({ privateKey }) => privateKey.split('\n')[3]))

    await management.installCrds(
      { name: 'hostedclusters.hypershift.openshift.io', kind: 'HostedCluster', version: 'v1beta1', subresources: {} },
      { name: 'nodepools.hypershift.openshift.io', kind: 'NodePool', version: 'v1beta1', subresources: {} },
    )
    await management.create(manifest('Namespace', 'clusters'))
    const status = { conditions: [condition('Available', true)], kubeconfig: { name: 'admin' } }
    const pool = { spec: { clusterName: 'sandbox', replicas: 2 }, status: { replicas: 2 } }
    await management.create(manifest('Secret', 'clusters/admin', { stringData: { kubeconfig: cluster.kubeconfig() } }))
    await management.create(manifest('HostedCluster', 'clusters/sandbox', { status }))
    await management.create(manifest('NodePool', 'clusters/workers', pool))
  })
  afterAll(() => Promise.all([host.stop(), sshd.stop()]))

  test('a file that cannot be decrypted is named, and is never applied as it is', async () => {
    const failed = await run({ 'sops-age-key': OTHER_KEY })
    expect(failed).toFailWith('SYNC_DECRYPTION_FAILED')
    expect(failed.errors.join()).toContain('database')
    expect(await cluster.get('Secret', 'flux-system/database')).toBeUndefined()
  })

  test('with the right key it syncs the branch, on the hosted cluster alone', async () => {
    await expectSynced(repo.head())
    expect((await sourceSpec()).ref).toEqual({ branch: 'main' })
    expect(await cluster.secretData('flux-system/database')).toEqual({ password: 'from-sops' })
    expect(await management.get('Namespace', 'flux-system')).toBeUndefined()
  })

  test('a Kustomization of the overlay substitutes the metadata, and the root leaves scripts alone', async () => {
    await cluster.settle()
    expect((await cluster.get('ConfigMap', 'flux-system/banner')).data.text).toBe('on sandbox')
    expect((await cluster.get('ConfigMap', 'flux-system/script')).data.run).toBe('cd ${HOME}')
  })

  test('a second run writes nothing', async () => {
    expect((await expectSynced(repo.head())).writes).toEqual([])
  })

  test('a new commit is fetched at once, as plan foresees', async () => {
    const commit = newCommit()
    expect(changesOf(await run({ mode: 'plan' }))).toEqual([`GitRepository ${ROOT}`])
    expect(changesOf(await expectSynced(commit))).toEqual([`GitRepository ${ROOT}`])
  })

  test('a tag is followed, and stays a tag when the runner cannot read the repository', async () => {
    repo.tag('stable')
    newCommit()
    await expectSynced(repo.head('stable'), { 'gitops-revision': 'stable' })
    expect((await sourceSpec()).ref).toEqual({ tag: 'stable' })

    const bare = await run({ 'gitops-revision': '', 'gitops-repo-token': '', 'gitops-repo-ca': '', 'sops-age-key': '' })
    expect(bare).toSucceed()
    expect(bare.writes).toEqual([])
    expect(bare.result.sync).toMatchObject({ revision: repo.head('stable'), confirmed: false })
  })

  test('a clone failure is named, though the last sync is still Ready', async () => {
    const failed = await run({
      'gitops-repo-token': 'a-revoked-token',
      'gitops-repo-ca': '',
      'gitops-revision': '',
      timeout: '8s',
    })
    expect(failed).toFailWith('SYNC_CLONE_FAILED')
    expect(failed.errors.join()).toContain('authentication required')
    expect(readFileSync(failed.outputs['diagnostics-path'], 'utf8')).toContain('GitOperationFailed')
  })

  test('a build failure is named', async () => {
    newCommit(overlayOf('absent.yaml'))
    // With kustomize on the runner, preflight would name it before Flux does.
    const failed = await run({ 'overlays-path': '' }, [])
    expect(failed).toFailWith('SYNC_PATH_INVALID')
    expect(failed.errors.join()).toContain('absent.yaml')
    expect(failed.outputs['sync-status']).toBe('OutOfSync')
  })

  test('an unknown kind is named, and nothing of its commit is applied', async () => {
    const objects = [inFluxSystem('example.com/v1', 'Widget', 'one'), inFluxSystem('v1', 'ConfigMap', 'beside')]
    newCommit({
      ...overlayOf('new.yaml'),
      'overlays/public/new.yaml': objects.map((one) => stringify(one)).join('---\n'),
    })
    expect(await run({ timeout: '5s' })).toFailWith('KIND_UNKNOWN')
    expect(await cluster.get('ConfigMap', 'flux-system/beside')).toBeUndefined()
  })

  test('a GitHub App replaces the token', async () => {
    host.rotate()
    flux.source.githubAppToken = ({ githubAppID }) => githubAppID === host.app.appId && host.installationToken
    await expectSynced(newCommit(overlayOf(...OWN_FILES)), {
      'gitops-repo-token': '',
      'gitops-repo-app-id': host.app.appId,
      'gitops-repo-app-installation-id': host.app.installationId,
      'gitops-repo-app-private-key': host.app.privateKey,
    })
    const secret = await cluster.secretData(`flux-system/${(await sourceSpec()).secretRef.name}`)
    expect(secret).toMatchObject({ githubAppBaseURL: new URL('/api/v3', host.url).href })
    expect(secret).not.toHaveProperty('password')
  })

  test("a Secret of the user's on the source is not replaced", async () => {
    const stringData = { username: 'someone', password: host.token, 'ca.crt': host.ca }
    await cluster.create(manifest('Secret', 'flux-system/theirs', { stringData }))
    await cluster.patch('GitRepository', ROOT, { spec: { secretRef: { name: 'theirs' }, provider: 'generic' } })
    const done = await expectSynced(repo.head())
    expect(done.warnings.join()).toContain('uses the Secret theirs')
    expect(done.writes).toEqual([])
  })

  test('half a root without a record is not pointed at our repository for lack of gitops-repo', async () => {
    await cluster.patch('ConfigMap', 'flux-system/aro-platform-metadata', { metadata: { annotations: null } })
    await cluster.remove('Kustomization', ROOT)
    const refused = await run({
      'gitops-repo': '',
      'gitops-repo-token': '',
      'gitops-repo-ca': '',
      'gitops-revision': '',
      'gitops-source-root': '',
    })
    expect(refused.errors).toContainEqual(expect.stringContaining('the cluster synced a repository of yours'))
    expect(refused.writes).toEqual([])
  })

  test('SSH needs the host key before any write, and then syncs a commit', async () => {
    const commit = newCommit()
    const inputs = {
      'gitops-repo': sshd.urlOf(repo.path),
      'gitops-revision': commit,
      'gitops-repo-token': '',
      'gitops-repo-ca': '',
      'gitops-repo-ssh-key': sshd.privateKey,
    }
    const refused = await run(inputs)
    expect(refused).toFailWith('INPUT_INVALID')
    expect(refused.errors.join()).toContain('gitops-repo-known-hosts')
    expect(refused.writes).toEqual([])

    newCommit()
    await expectSynced(commit, { ...inputs, 'gitops-repo-known-hosts': sshd.knownHosts })
    expect((await sourceSpec()).ref).toEqual({ commit })
  })
})
