// The helm-controller is a stand-in on both back ends. The source-controller that builds its charts is not.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { parse, stringify } from 'yaml'
import { timeoutOf } from '../sandbox/back-end.ts'
import { after, blamed, core, layer, note, source, useFluxCluster } from './flux-cluster.ts'

const BRIEF = { timeout: timeoutOf(20) }

function release(name, { chart = 'charts/app', namespace = 'default', ...spec } = {}) {
  const sourceRef = { kind: 'GitRepository', name: 'cluster-config', namespace: 'flux-system' }
  const object = core('HelmRelease', `${namespace}/${name}`, {
    spec: { interval: '1h', chart: { spec: { chart, sourceRef } }, ...spec },
  })
  return { ...object, apiVersion: 'helm.toolkit.fluxcd.io/v2' }
}

describe('HelmReleases and sources under a Flux root', () => {
  const { cluster, flux, run, commitTree, expectSynced, runPrinted } = useFluxCluster({ allKinds: true })
  const commit = (objects, version = '1.0.0') =>
    commitTree(
      [layer('releases')],
      { releases: objects },
      { 'charts/app/Chart.yaml': stringify({ apiVersion: 'v2', name: 'app', version }) },
    )

  test('are released with the chart of the commit, in the order of their dependencies', async () => {
    const registry = source('HelmRepository', 'default/registry', { type: 'oci', url: 'oci://127.0.0.1/charts' })
    for (const version of ['1.0.0', '1.1.0']) {
      const done = await expectSynced(
        commit([release('database'), release('web', after('database')), registry], version),
      )
      expect(cluster.peek('HelmRelease', 'default/web').status.lastAttemptedRevision).toBe(version)
      expect(done.result.tree).toEqual(
        expect.arrayContaining([
          expect.objectContaining({ object: 'HelmRelease default/web', state: 'ready', revision: version }),
          expect.objectContaining({ object: 'HelmChart flux-system/default-web', parent: 'HelmRelease default/web' }),
          expect.objectContaining({ object: 'HelmRepository default/registry', state: 'ready' }),
        ]),
      )
    }
    expect((await expectSynced(cluster.git.own.head())).writes).toEqual([])
  })

  test('a credential that may read only some of them is told what was not checked, and still sees a failure', async () => {
    const { rules } = parse(readFileSync('gitops/verify/clusterrole.yaml', 'utf8'))
    const others = rules.filter(({ apiGroups }) => !/toolkit|coordination/.test(apiGroups.join()))
    const named = ['leases', 'gitrepositories', 'kustomizations', 'helmreleases']
    const token = await cluster.tokenFor([...others, { apiGroups: ['*'], resources: named, verbs: ['get'] }])
    const inputs = { mode: 'verify', kubeconfig: cluster.kubeconfig({ token }), timeout: timeoutOf(8) }
    const registry = source('HelmRepository', 'default/registry', { type: 'oci', url: 'oci://127.0.0.1/charts' })
    await expectSynced(commit([release('database'), registry]))
    const { notices } = await expectSynced(cluster.git.own.head(), inputs)
    expect(notices.filter((notice) => notice.includes('the Leases in flux-system'))).toHaveLength(1)
    expect(notices.filter((notice) => notice.includes('not fully checked'))).toEqual([
      expect.stringMatching(/HelmRelease default\/database.*HelmRepository default\/registry/),
    ])

    commit([release('broken', { values: { error: 'no' } })])
    await run()
    expect(blamed(await run(inputs))).toEqual(['SYNC_FAILED HelmRelease default/broken'])
  })

  test('a frozen helm-controller fails the run only while the tree has a HelmRelease', async () => {
    await expectSynced(commit([release('database')]))
    await flux.helm.freeze()
    try {
      await cluster.patch('Lease', 'flux-system/helm-controller-leader-election', {
        spec: { renewTime: '2020-01-01T00:00:00.000000Z' },
      })
      expect(blamed(await run({ mode: 'verify', timeout: timeoutOf(8) }))).toEqual([
        'CONTROLLER_DOWN Deployment flux-system/helm-controller',
      ])
      await expectSynced(commit([note('plain', 'no release')]))
    } finally {
      await flux.helm.thaw()
    }
  })

  test('a release that Flux has given up on is named alone, and the printed command starts it again', async () => {
    const values = { objects: [core('ConfigMap', 'later/settings')] }
    const head = commit([release('cache', { values }), release('worker', after('cache'))])
    const failed = await run()
    expect(blamed(failed)).toEqual(['SYNC_FAILED HelmRelease default/cache'])
    expect(failed.errors.join()).toMatch(/namespaces "later" not found.*cluster-config > releases > cache/)
    expect(await runPrinted(failed, 'whole message')).toContain('Helm install failed')

    await cluster.create(core('Namespace', 'later'))
    await runPrinted(failed, 'elsewhere')
    await expectSynced(head)
  })

  test('a value from a Secret that Helm quotes stays hidden, also in the Event that repeats it', async () => {
    cluster.secrets.push('quoted-by-the-chart')
    await cluster.apply(
      core('Secret', 'flux-system/values', { stringData: { 'values.yaml': 'error: quoted-by-the-chart' } }),
    )
    commit([release('vault', { namespace: 'flux-system', valuesFrom: [{ kind: 'Secret', name: 'values' }] })])
    const failed = await run()
    expect(blamed(failed)).toEqual(['SYNC_FAILED HelmRelease flux-system/vault'])
    expect(failed.errors.join()).toContain('execution error at (app/templates/objects.yaml:1:4)')
    const diagnostics = readFileSync(failed.outputs['diagnostics-path'], 'utf8')
    expect(diagnostics).toContain('Helm install failed for release flux-system/vault')
    expect(diagnostics).not.toContain('quoted-by-the-chart')
  })

  test('those of a ResourceSet are followed, put back and blamed', async () => {
    const setOf = (values) => ({
      ...core('ResourceSet', 'default/tenants', { spec: { resources: [release('tenant', { values })] } }),
      apiVersion: 'fluxcd.controlplane.io/v1',
    })
    const head = commit([setOf({})])
    expect((await expectSynced(head)).result.tree).toContainEqual(
      expect.objectContaining({ object: 'HelmRelease default/tenant', parent: 'ResourceSet default/tenants' }),
    )
    await cluster.remove('HelmRelease', 'default/tenant')
    await expectSynced(head)
    expect(cluster.peek('HelmRelease', 'default/tenant')).toBeDefined()

    commit([setOf({ error: 'no' })])
    const failed = await run()
    expect(blamed(failed)).toEqual(['SYNC_FAILED HelmRelease default/tenant'])
    expect(failed.errors.join()).toContain('releases > tenants > tenant')
  })

  test('a chart that is not there is blamed, and not its release', async () => {
    commit([release('typo', { chart: 'charts/ap' })])
    expect(blamed(await run(BRIEF))).toEqual(['SYNC_CLONE_FAILED HelmChart flux-system/default-typo'])
  })

  test('a source of any kind that cannot be fetched is named, and not the layer that uses it', async () => {
    // Each lacks its Secret, so Flux calls none of these addresses.
    const secretRef = { name: 'absent' }
    const sources = [
      source('GitRepository', 'default/git', { url: cluster.git.own.url, ref: { branch: 'main' }, secretRef }),
      source('OCIRepository', 'default/oci', { url: `oci://127.0.0.1:${cluster.port}/manifests`, secretRef }),
      source('HelmRepository', 'default/charts', { url: `${cluster.url}/charts`, secretRef }),
      source('Bucket', 'default/bucket', { endpoint: `127.0.0.1:${cluster.port}`, bucketName: 'manifests', secretRef }),
    ]
    commit([...sources, layer('default/user', { sourceRef: { kind: 'OCIRepository', name: 'oci' } })])
    const failed = await run(BRIEF)
    expect(failed).toFailWith('SYNC_CLONE_FAILED')
    const failing = failed.result.tree.filter(({ state }) => state === 'failing')
    expect(failing.map(({ object }) => object).sort()).toEqual(
      sources.map(({ kind, metadata }) => `${kind} default/${metadata.name}`).sort(),
    )
    expect(failed.errors.join()).toContain('the Secret that it names')
  })
})
