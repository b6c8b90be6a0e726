import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parseAllDocuments, stringify } from 'yaml'
import { manifest } from '../sandbox/api/objects.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { useCluster } from '../sandbox/jest.ts'
import { changesOf, matching, PULL_SECRET, pullSecretOn } from './baseline.ts'

const ROOT = 'flux-system/cluster-config'
const INSTANCE = 'flux-system/flux'
const OVERLAY = 'gitops/flux/overlays/public'

describe('Flux on a new cluster, with its pull secret in Key Vault', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  const run = (inputs = {}) =>
    cluster.run(azure.route({ inputs: { engine: 'flux', kubeconfig: cluster.kubeconfig(), ...inputs } }))
  const verify = async (inputs = {}) =>
    run({ mode: 'verify', kubeconfig: cluster.kubeconfig({ token: await cluster.tokenFor(READ_ONLY) }), ...inputs })
  const onMain = { 'gitops-revision': 'main' }
  let flux, first

  beforeAll(async () => {
    flux = await addFlux(cluster)
  })

  test('dry-run prints Flux and no OpenShift GitOps', async () => {
    const printed = await run({ 'dry-run': 'true' })
    expect(printed).toSucceed()
    expect(printed.requests).toEqual([])
    const text = readFileSync(printed.outputs['manifests-path'], 'utf8')
    const kinds = parseAllDocuments(text).map((document) => document.get('kind'))
    expect(matching(kinds, /Flux|Git|Kust/)).toEqual(['FluxInstance', 'GitRepository', 'Kustomization'])
    expect(text).not.toContain('openshift-gitops')
  })

  test("a cluster that Argo CD manages is refused, and so are Argo CD's inputs", async () => {
    const name = 'applications.argoproj.io'
    await cluster.installCrds({ name, kind: 'Application', version: 'v1alpha1' })
    await cluster.create(manifest('Namespace', 'openshift-gitops'))
    await cluster.create(manifest('Application', 'openshift-gitops/cluster-config', { spec: {} }))
    const refused = await run()
    await cluster.remove('Application', 'openshift-gitops/cluster-config')
    expect(refused).toFailWith('ENGINE_CONFLICT')
    expect(refused.writes).toEqual([])
    expect(await run({ 'argocd-admin-users': 'someone' })).toFailWith('INPUT_INVALID')
  })

  test('plan writes nothing, and apply changes exactly what it lists', async () => {
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.writes).toEqual([])
    first = await run()
    expect(first).toSucceed()
    expect(first.warnings).toEqual([])
    expect(changesOf(first)).toEqual(changesOf(plan))
    expect(changesOf(first)).toEqual(expect.arrayContaining([`FluxInstance ${INSTANCE}`, `Kustomization ${ROOT}`]))
  })

  test('the baseline runs, and the pinned commit is synced', async () => {
    const commit = cluster.git.own.head()
    expect(first.outputs).toMatchObject({
      'sync-status': 'Synced',
      'health-status': 'Healthy',
      'synced-revision': commit,
      'sso-status': 'off',
    })
    expect(JSON.parse(first.outputs.operators).map((operator) => [operator.package, operator.phase])).toEqual(
      [
        'compliance-operator',
        'devworkspace-operator',
        'flux-operator',
        'openshift-external-secrets-operator',
        'web-terminal',
      ].map((name) => [name, 'Succeeded']),
    )
    expect((await cluster.get('GitRepository', ROOT)).spec).toMatchObject({ url: cluster.git.own.url, ref: { commit } })
    expect(first.summary).toContain('Flux is in sync')
    expect(first.summary + first.log).not.toContain('Argo CD')
  })

  test('the pull secret is refreshed from Key Vault, also after Flux has corrected drift', async () => {
    await flux.kustomize.passInterval()
    const { metadata } = await cluster.get('ServiceAccount', 'external-secrets-operator/external-secrets-sa')
    expect(metadata.annotations).toMatchObject({ 'azure.workload.identity/client-id': cluster.facts.eso_client_id })
    const rotated = cluster.makePullSecret()
    cluster.vault.set('redhat-pull-secret', rotated)
    await cluster.externalSecrets.refresh()
    await cluster.settle()
    expect((await cluster.get('ExternalSecret', PULL_SECRET)).status.conditions).toMatchObject([
      { reason: 'SecretSynced' },
    ])
    expect(await pullSecretOn(cluster)).toEqual(JSON.parse(rotated))
  })

  test('a second run writes nothing, and verify passes with read rights alone', async () => {
    const second = await run()
    expect(second).toSucceed()
    expect(second.writes).toEqual([])
    expect(second.warnings).toEqual([])
    expect(second.outputs).toEqual({ ...first.outputs, changed: 'false', 'result-path': expect.any(String) })
    expect(second.requests.length).toBeLessThanOrEqual(80)
    expect(await verify()).toSucceed()
  })

  test('Argo CD refuses the cluster', async () => {
    const refused = await run({ engine: 'argocd' })
    expect(refused).toFailWith('ENGINE_CONFLICT')
    expect(refused.errors.join()).toContain('Flux already manages this cluster')
    expect(refused.writes).toEqual([])
  })

  test('git takes over: its changes stay, and what it drops is not pruned', async () => {
    const commit = cluster.git.own.commit({
      [`${OVERLAY}/kustomization.yaml`]: stringify({
        resources: ['../../bootstrap', '../../external-secrets', '../../../operators/web-terminal'],
        patches: [
          {
            target: { kind: 'FluxInstance' },
            patch: stringify([{ op: 'replace', path: '/spec/distribution/version', value: '2.8.7' }]),
          },
        ],
      }),
    })
    expect(await verify(onMain)).toFailWith('DRIFT')
    expect((await run(onMain)).outputs).toMatchObject({ status: 'succeeded', 'synced-revision': commit })
    expect(await cluster.get('Subscription', 'openshift-compliance/compliance-operator')).toBeDefined()

    await cluster.remove('Subscription', 'openshift-compliance/compliance-operator')
    const again = await run(onMain)
    expect(again).toSucceed()
    expect(again.writes).toEqual([])
    expect(again.result.changes).toContainEqual({
      object: `FluxInstance ${INSTANCE}`,
      action: 'skipped',
      note: 'owned by git',
    })
    expect((await cluster.get('FluxInstance', INSTANCE)).spec.distribution.version).toBe('2.8.7')
  })

  test('a deleted operator fails verify though Flux is still Ready, and apply has Flux put it back', async () => {
    const id = 'openshift-operators/web-terminal'
    const { installedCSV } = (await cluster.get('Subscription', id)).status
    await cluster.remove('Subscription', id)
    await cluster.remove('ClusterServiceVersion', `openshift-operators/${installedCSV}`)
    expect(await verify(onMain)).toFailWith('DRIFT')
    expect(await run(onMain)).toSucceed()
    expect((await cluster.get('Subscription', id)).metadata.labels).toHaveProperty(['kustomize.toolkit.fluxcd.io/name'])
  })

  test('a commit that someone has pinned by hand does not outrank the branch', async () => {
    await cluster.patch('GitRepository', ROOT, { spec: { ref: { commit: first.outputs['synced-revision'] } } })
    await cluster.settle()
    expect((await run(onMain)).outputs).toMatchObject({
      status: 'succeeded',
      'synced-revision': cluster.git.own.head(),
    })
    expect((await cluster.get('GitRepository', ROOT)).spec.ref).toEqual({ branch: 'main' })
  })

  test('a Ready that no controller stands behind does not pass verify', async () => {
    const scale = (replicas) => cluster.patch('Deployment', 'flux-system/kustomize-controller', { spec: { replicas } })
    await scale(0)
    await cluster.settle()
    const stale = await verify({ ...onMain, timeout: '4s' })
    await scale(1)
    expect(stale).toFailWith('CONTROLLER_DOWN')
    expect(stale.errors.join()).toMatch(/kustomize-controller.*scaled to zero/s)
  })

  test('deleting the root and the instance uninstalls no operator, and the next run brings both back', async () => {
    await cluster.remove('Kustomization', ROOT)
    await cluster.remove('FluxInstance', INSTANCE)
    await cluster.settle()
    expect(await cluster.get('Subscription', 'openshift-operators/web-terminal')).toBeDefined()
    await cluster.remove('GitRepository', ROOT)
    await cluster.remove('CustomResourceDefinition', 'kustomizations.kustomize.toolkit.fluxcd.io')
    await cluster.until(() => !cluster.resourceOf('Kustomization'))

    const revived = await run(onMain)
    expect(revived).toSucceed()
    expect(changesOf(revived)).toEqual([`FluxInstance ${INSTANCE}`, `GitRepository ${ROOT}`, `Kustomization ${ROOT}`])
  })
})

describe('a FluxInstance of the first release that git does not list', () => {
  const cluster = useCluster()

  test('is no drift, and keeps its spec, since the bundled patches would restart Flux', async () => {
    await addFlux(cluster)
    const instance = manifest('FluxInstance', INSTANCE, { apiVersion: 'fluxcd.controlplane.io/v1' })
    cluster.git.own.commit({
      [`${OVERLAY}/kustomization.yaml`]: stringify({
        resources: ['../../bootstrap'],
        patches: [{ patch: stringify({ ...instance, $patch: 'delete' }) }],
      }),
    })
    const inputs = { engine: 'flux', 'gitops-revision': 'main', 'pull-secret': cluster.makePullSecret() }
    const run = (more) => cluster.run({ inputs: { ...inputs, kubeconfig: cluster.kubeconfig(), ...more } })
    expect(await run()).toSucceed()
    await cluster.patch('FluxInstance', INSTANCE, { spec: { kustomize: null } })
    await cluster.settle()

    for (const mode of ['verify', 'apply']) {
      const later = await run({ mode })
      expect(later).toSucceed()
      expect(later.writes).toEqual([])
      expect(later.notices.join()).toContain('lacks the patches of the bundled one')
    }
  })
})
