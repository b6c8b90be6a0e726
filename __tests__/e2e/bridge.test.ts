import { beforeAll, describe, expect, test } from '@jest/globals'
import { CERT_MANAGER } from '../sandbox/controllers/olm/packages.ts'
import { exampleFiles } from '../sandbox/git/example.ts'
import { useCluster } from '../sandbox/jest.ts'

const SERVER = 'https://kubernetes.default.svc'
const TYPE = { 'argocd.argoproj.io/secret-type': 'cluster' }
const OURS = 'openshift-gitops/sandbox'

describe('the GitOps Bridge, on a cluster that gets the example from git alone', () => {
  const cluster = useCluster()
  let repo

  async function run(inputs = {}) {
    const done = await cluster.run({
      inputs: {
        'gitops-repo': repo.url,
        'gitops-source-root': 'overlays',
        'gitops-overlay': 'cert-manager',
        'gitops-bridge': 'true',
        wait: 'false',
        ...inputs,
      },
    })
    expect(done).toSucceed()
    return done
  }

  async function clusterSecrets() {
    const secrets = await cluster.list('Secret', 'openshift-gitops')
    return secrets.filter(({ metadata }) => metadata.labels?.['argocd.argoproj.io/secret-type'] === 'cluster')
  }

  const register = (name, server) =>
    cluster.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, namespace: 'openshift-gitops', labels: { ...TYPE, environment: 'theirs' } },
      stringData: { name, server },
    })

  beforeAll(async () => {
    await cluster.olm.addPackage(CERT_MANAGER)
    cluster.git.own.tag('v1.1.0')
    repo = cluster.git.create('org/config', exampleFiles())
  })

  test('Argo CD adds an operator and its resource, and moves a channel, with no renderer on the runner', async () => {
    const done = await run({ 'gitops-bridge': '', wait: 'true' })
    expect(JSON.parse(done.outputs.operators)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ package: 'openshift-cert-manager-operator', phase: 'Succeeded' }),
        expect.objectContaining({ channel: 'gitops-1.20', version: expect.stringMatching(/^1\.20\./) }),
      ]),
    )
    expect(done.writes.filter((write) => /cert-manager|clusterissuers/.test(write))).toEqual([])
    expect(await cluster.get('ClusterIssuer', 'self-signed')).toBeDefined()
  })

  test('is off unless asked for', async () => {
    expect(await clusterSecrets()).toEqual([])
  })

  test('publishes the facts and the inputs, but no sensitive output', async () => {
    const outputs = JSON.parse(cluster.outputs())
    outputs.entra_client_id.sensitive = true
    outputs.admin_password = { sensitive: true, type: 'string', value: 'a-sensitive-output' }
    await run({
      'cluster-outputs': JSON.stringify(outputs),
      'gitops-bridge-labels': 'environment=prod\nregion=eu\nenable_banner=true',
      'gitops-bridge-annotations': 'owner=Platform team',
    })

    const [{ metadata }, ...others] = await clusterSecrets()
    expect(others).toEqual([])
    expect(await cluster.secretData(OURS)).toMatchObject({ name: 'sandbox', server: SERVER })
    const given = { environment: 'prod', region: 'eu', enable_banner: 'true' }
    expect(metadata.labels).toEqual({ ...TYPE, cluster_name: 'sandbox', ...given })
    expect(metadata.annotations).toMatchObject({
      owner: 'Platform team',
      environment: 'prod',
      key_vault_uri: cluster.facts.key_vault_uri,
      addons_repo_url: repo.url,
      addons_repo_basepath: 'overlays/',
      addons_repo_path: 'cert-manager',
      addons_repo_revision: 'main',
    })
    expect(Object.values(metadata.annotations)).not.toContain('a-sensitive-output')
    expect(Object.values(metadata.annotations)).not.toContain(cluster.facts.entra_client_id)
  })

  test("removes a dropped label, keeps other people's, and then writes nothing", async () => {
    await cluster.patch('Secret', OURS, { metadata: { labels: { theirs: 'yes' } } })
    const inputs = { 'gitops-bridge-labels': 'environment=prod' }
    await run(inputs)
    const { metadata } = await cluster.get('Secret', OURS)
    expect(metadata.labels).toEqual({ ...TYPE, cluster_name: 'sandbox', environment: 'prod', theirs: 'yes' })
    expect(metadata.annotations).not.toHaveProperty('owner')
    expect((await run(inputs)).writes).toEqual([])
  })

  test("two runs at once make one Secret, and leave another cluster's of that name alone", async () => {
    await cluster.remove('Secret', OURS)
    await register('sandbox', 'https://api.other.test')
    const [namesake] = await clusterSecrets()
    await Promise.all([run(), run()])
    expect(await clusterSecrets()).toMatchObject([namesake, { metadata: { name: 'sandbox-local' } }])
  })

  test('reuses the Secret that someone made for this server', async () => {
    await cluster.remove('Secret', `${OURS}-local`)
    await cluster.remove('Secret', OURS)
    await register('local', SERVER)
    await run()
    const labels = { cluster_name: 'sandbox', environment: 'theirs' }
    expect(await clusterSecrets()).toMatchObject([{ metadata: { name: 'local', labels } }])
    expect(await cluster.secretData('openshift-gitops/local')).toEqual({ name: 'local', server: SERVER })
  })

  test('leaves it alone once git owns it', async () => {
    const annotations = { 'argocd.argoproj.io/tracking-id': 'clusters:/Secret:openshift-gitops/local' }
    await cluster.patch('Secret', 'openshift-gitops/local', { metadata: { annotations } })
    const done = await run({ 'gitops-bridge-labels': 'region=us' })
    expect(done.writes).toEqual([])
    expect(done.warnings.join()).toContain('openshift-gitops/local is owned by git')
  })
})
