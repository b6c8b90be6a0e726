import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { CERT_MANAGER } from '../sandbox/controllers/olm/packages.ts'
import { exampleFiles } from '../sandbox/git/example.ts'
import { startGitHost } from '../sandbox/git/https-server.ts'
import { useCluster } from '../sandbox/jest.ts'

const PASSWORD = 'the-password-in-the-overlay'
const GITOPS = 'openshift-gitops-operator/openshift-gitops-operator'

// A team's own additions to the example.
const TEAM_OVERLAY = {
  'overlays/team/kustomization.yaml': `
namespace: openshift-gitops
resources: [hook.yaml]
secretGenerator: [{name: database, literals: [password=${PASSWORD}], options: {disableNameSuffixHash: true}}]`,
  'overlays/team/hook.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: {name: their-hook, annotations: {argocd.argoproj.io/hook: PostSync}}`,
  'overlays/team-certs/kustomization.yaml': 'resources: [../cert-manager, ../team]',
}

describe('the example, in a private repository', () => {
  const cluster = useCluster()
  const files = { ...exampleFiles(), ...TEAM_OVERLAY }
  let repo, host

  const run = (inputs = {}, tools = ['kustomize']) =>
    cluster.run({
      files,
      tools,
      inputs: {
        'gitops-repo': host.url,
        'gitops-repo-token': host.token,
        'gitops-repo-ca': host.ca,
        'gitops-source-root': 'overlays',
        'gitops-overlay': 'team-certs',
        'overlays-path': 'overlays',
        'gitops-bridge': 'true',
        'gitops-bridge-labels': 'enable_banner=true',
        ...inputs,
      },
    })

  beforeAll(async () => {
    cluster.git.own.tag('v1.1.0')
    repo = cluster.git.create('org/cluster-config', files)
    host = await startGitHost(repo.path)
    await cluster.olm.addPackage(CERT_MANAGER)
    await cluster.installCrds('consolenotifications.console.openshift.io')
    cluster.secrets.push(PASSWORD, btoa(PASSWORD), host.token, btoa(host.token))
  })
  afterAll(() => host.stop())

  test('without a renderer, the run says how to get one', async () => {
    const failed = await run({}, [])
    expect(failed).toFailWith('KUSTOMIZE_MISSING')
    expect(failed.log).toContain('azure/setup-kubectl')
    expect(failed.writes).toEqual([])
  })

  test("a dry run shows the patched channel and the Secrets' keys", async () => {
    const dry = await run({ 'dry-run': 'true' }, ['kubectl'])
    expect(dry).toSucceed()
    const manifests = readFileSync(dry.outputs['manifests-path'], 'utf8')
    expect(manifests).toContain('channel: gitops-1.20')
    expect(manifests.match(/password: \(hidden\)/g)).toHaveLength(2)
    expect(manifests).toContain('addons_repo_path: team-certs')
  })

  test('a plan on the empty cluster waits for nothing and writes nothing', async () => {
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.writes).toEqual([])
    expect(plan.result.changes).toEqual(
      expect.arrayContaining(
        [
          { object: 'ClusterIssuer self-signed', action: 'created', note: 'not validated' },
          { object: 'Secret openshift-gitops/database', action: 'created' },
          { object: 'ConfigMap openshift-gitops/argocd-tls-certs-cm', action: 'configured' },
        ].map((change) => expect.objectContaining(change)),
      ),
    )
  })

  describe('once applied', () => {
    let first
    beforeAll(async () => void (first = await run()))

    test('is synced from the repository', async () => {
      expect(first).toSucceed()
      expect(first.outputs).toMatchObject({ 'sync-status': 'Synced', 'synced-revision': repo.head() })
      expect(first.warnings.filter((warning) => /git does not|repository/.test(warning))).toEqual([])
      expect(await cluster.get('ClusterRoleBinding', 'entra-cluster-admin-group')).toBeDefined()
    })

    test('has every operator, with the patched channel from the first install', () => {
      const operators = JSON.parse(first.outputs.operators)
      expect(operators).toContainEqual(
        expect.objectContaining({ channel: 'gitops-1.20', version: expect.stringMatching(/^1\.20\./) }),
      )
      expect(operators).toContainEqual(
        expect.objectContaining({ package: 'openshift-cert-manager-operator', phase: 'Succeeded' }),
      )
      expect(first.writes.filter((write) => write.endsWith(`subscriptions ${GITOPS}`))).toHaveLength(1)
      expect(first.summary).toContain('openshift-cert-manager-operator')
    })

    test("has the overlay's Secret, masked", async () => {
      expect(await cluster.secretData('openshift-gitops/database')).toEqual({ password: PASSWORD })
      expect(first.masks).toContain(PASSWORD)
    })

    test('has left the hook to Argo CD', async () => {
      expect(first.writes.filter((write) => write.includes('their-hook'))).toEqual([])
      expect(await cluster.get('ConfigMap', 'openshift-gitops/their-hook')).toBeDefined()
    })

    test('gives the ApplicationSet all that it selects on and templates from', async () => {
      const { spec } = await cluster.get('ApplicationSet', 'openshift-gitops/banner')
      const { metadata } = await cluster.get('Secret', 'openshift-gitops/sandbox')
      expect(metadata.labels).toMatchObject(spec.generators[0].clusters.selector.matchLabels)
      const used = JSON.stringify(spec.template).match(/(?<=\.metadata\.annotations\.)\w+/g)
      expect(Object.keys(metadata.annotations)).toEqual(expect.arrayContaining(used))
      expect(files).toHaveProperty([`${spec.template.spec.source.path}/kustomization.yaml`])
      expect(first.result.tree).toContainEqual(
        expect.objectContaining({ object: 'Application openshift-gitops/banner-sandbox', state: 'ready' }),
      )
    })

    test('is not written to by a second run', async () => {
      const second = await run()
      expect(second).toSucceed()
      expect(second.writes).toEqual([])
    })

    test('follows git with the default rights of Argo CD, and a run from an old checkout undoes nothing', async () => {
      await cluster.remove('ClusterIssuer', 'self-signed')
      await cluster.until(() => cluster.peek('ClusterIssuer', 'self-signed')?.metadata.managedFields.every(byArgoCd))
      const commit = repo.commit({
        'policy/gitops-channel.yaml': files['policy/gitops-channel.yaml'].replace('gitops-1.20', 'latest'),
        'overlays/team-certs/kustomization.yaml': `${files['overlays/team-certs/kustomization.yaml']}
patches:
  - target: {kind: ClusterIssuer}
    patch: '- {op: add, path: /spec/selfSigned/crlDistributionPoints, value: [crl.example.com]}'`,
      })

      const later = await run()
      expect(later).toSucceed()
      expect(later.outputs['synced-revision']).toBe(commit)
      expect((await cluster.get('Subscription', GITOPS)).spec.channel).toBe('latest')
      const { spec } = await cluster.get('ClusterIssuer', 'self-signed')
      expect(spec.selfSigned.crlDistributionPoints).toEqual(['crl.example.com'])
    })
  })
})

const byArgoCd = ({ manager }) => manager !== 'aro-gitops-bootstrap'
