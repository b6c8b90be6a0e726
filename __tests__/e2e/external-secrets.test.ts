import { describe, expect, test } from '@jest/globals'
import { useAzure } from '../sandbox/azure/jest.ts'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { useCluster } from '../sandbox/jest.ts'
import { changesOf, commitOverlay, matching, METADATA, PULL_SECRET, pullSecretOn } from './baseline.ts'

const WIRING = [
  ['ExternalSecretsConfig', 'cluster'],
  ['ServiceAccount', 'external-secrets-operator/external-secrets-sa'],
  ['ClusterSecretStore', 'customer-key-vault'],
  ['ExternalSecret', PULL_SECRET],
]
const [CONFIG, IDENTITY, STORE, EXTERNAL_SECRET] = WIRING

describe('the External Secrets wiring', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const azure = useAzure(cluster)
  const options = (inputs = {}) =>
    azure.route({ inputs: { kubeconfig: cluster.kubeconfig(), 'gitops-revision': 'main', ...inputs } })
  const run = (inputs = {}) => cluster.run(options(inputs))

  /** What the four objects say, and how often their specs have changed. */
  const wiring = () =>
    Promise.all(
      WIRING.map(async (object) => {
        const { metadata, spec } = await cluster.get(...object)
        return { annotations: metadata.annotations, generation: metadata.generation, spec }
      }),
    )

  /** Has git alone start a sync, and waits until its hook has ended. */
  async function syncThroughGit(name) {
    const commit = commitOverlay(cluster.git.own, [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }])
    await cluster.argo.poll()
    await cluster.until(() => {
      const { phase, syncResult } = cluster.peekAll('Application')[0].status.operationState
      return phase === 'Succeeded' && syncResult.revision === commit
    })
  }

  test('is in the plan, and is written although the image of the hook does not pull', async () => {
    const plan = await run({ mode: 'plan' })
    expect(changesOf(plan)).toEqual(expect.arrayContaining(WIRING.map((object) => object.join(' '))))
    expect(plan.log).toContain(`+      vaultUrl: ${cluster.facts.key_vault_uri}`)

    cluster.jobs.failPulls()
    const applied = await run({ wait: 'false' })
    expect(applied).toSucceed()
    expect(matching(applied.writes, /jobs/)).toEqual([])
    expect(cluster.jobs.runs).toEqual([])
    expect((await cluster.get(...STORE)).spec.provider.azurekv.vaultUrl).toBe(cluster.facts.key_vault_uri)
    expect(await cluster.get(...EXTERNAL_SECRET)).toBeDefined()
  })

  test('is not changed by the hook, nor by the run after that', async () => {
    const written = await wiring()
    cluster.jobs.failPulls(false)
    expect(await run()).toSucceed()
    expect(cluster.jobs.runs).toMatchObject([{ exitCode: 0 }])
    expect(await wiring()).toEqual(written)
    expect((await run()).writes).toEqual([])
  })

  test('is made the same by the hook alone, for metadata that git has changed', async () => {
    const vault = 'https://other-kv.vault.usgovcloudapi.net/'
    cluster.externalSecrets.vaults.set(vault, new Map([['other', cluster.pullSecret]]))
    const data = { keyVaultUri: vault, keyVaultName: 'other-kv', pullSecretKeyVaultSecretName: 'other' }
    await cluster.patch('ConfigMap', METADATA, { data })
    await cluster.remove(...STORE)
    await syncThroughGit('first')
    expect((await cluster.get(...STORE)).spec).toMatchObject({
      provider: { azurekv: { vaultUrl: vault, environmentType: 'USGovernmentCloud' } },
      conditions: [{ namespaces: ['kube-system'] }, {}],
    })

    const kubeconfig = cluster.kubeconfig({ token: await cluster.tokenFor(READ_ONLY) })
    expect(await run({ 'cluster-outputs-path': '', mode: 'verify', kubeconfig })).toSucceed()
    const back = await run({ 'pull-secret-key-vault-secret-name': 'redhat-pull-secret' })
    expect(back).toSucceed()
    expect(changesOf(back)).toEqual([STORE.join(' '), `ConfigMap ${METADATA}`, EXTERNAL_SECRET.join(' ')])
  })

  test('keeps a narrowed egress rule, an open store and a longer interval, under the action and the hook', async () => {
    const [policy] = (await cluster.get(...CONFIG)).spec.controllerConfig.networkPolicies
    const egress = [{ ...policy.egress[0], to: [{ ipBlock: { cidr: '192.0.2.0/24' } }] }]
    await cluster.patch(...CONFIG, { spec: { controllerConfig: { networkPolicies: [{ ...policy, egress }] } } })
    await cluster.patch(...STORE, { spec: { conditions: null } })
    await cluster.patch(...EXTERNAL_SECRET, { spec: { refreshInterval: '6h0m0s' } })
    const edited = await wiring()

    const again = await run()
    expect(again.writes).toEqual([])
    expect(again.warnings).toEqual([expect.stringContaining('can be used from every namespace')])
    await syncThroughGit('second')
    expect(await wiring()).toEqual(edited)
  })

  test('gets back an identity that someone has changed', async () => {
    await cluster.patch(...IDENTITY, { metadata: { annotations: { 'azure.workload.identity/client-id': 'edited' } } })
    expect(changesOf(await run())).toEqual([IDENTITY.join(' ')])
    expect((await cluster.get(...IDENTITY)).metadata.annotations['azure.workload.identity/client-id']).toBe(
      cluster.facts.eso_client_id,
    )
  })

  test('holds up neither a sync nor a plan while its webhook is down', async () => {
    const webhook = ['Deployment', 'external-secrets/external-secrets-webhook']
    const isBroken = ({ metadata }) => metadata.name.startsWith('external-secrets-webhook') && { fault: 'image-pull' }
    const restart = async () => {
      const pods = cluster.peekAll('Pod', 'external-secrets').filter(isBroken)
      for (const { metadata } of pods) await cluster.remove('Pod', `external-secrets/${metadata.name}`)
    }
    cluster.kubelet.rules.unshift(isBroken)
    await restart()
    await cluster.until(() => cluster.peekAll('ValidatingWebhookConfiguration').length > 0)
    expect(cluster.peek(...webhook).status.availableReplicas).toBeUndefined()

    await syncThroughGit('without-webhook')
    const plan = await run({ mode: 'plan', 'tenant-id': '11111111-2222-4333-8444-555555555555' })
    expect(plan).toSucceed()
    expect(plan.result.changes).toContainEqual({ object: STORE.join(' '), action: 'configured', note: 'not validated' })

    cluster.kubelet.rules.shift()
    await restart()
    await cluster.until(() => cluster.peekAll('ValidatingWebhookConfiguration').length === 0)
  })

  test("stops refreshing when git alone says so, and leaves someone else's ExternalSecret at work", async () => {
    const policy = async () => (await cluster.get(...EXTERNAL_SECRET)).spec.target.creationPolicy
    const readFrom = (name) => cluster.patch(...EXTERNAL_SECRET, { spec: { secretStoreRef: { name } } })
    await cluster.patch('ConfigMap', METADATA, { data: { pullSecretRefresh: 'false' } })
    await readFrom('theirs')
    await syncThroughGit('third')
    expect(await policy()).toBe('Merge')

    await readFrom('customer-key-vault')
    await syncThroughGit('fourth')
    expect(await policy()).toBe('None')
    await cluster.patch('ConfigMap', METADATA, { data: { pullSecretRefresh: null } })
  })

  test('follows metadata that git owns, when the commit that a run syncs changes it', async () => {
    const { data } = await cluster.get('ConfigMap', METADATA)
    const next = cluster.makePullSecret()
    cluster.vault.set('next', next)
    const metadata = { name: 'aro-platform-metadata', namespace: 'openshift-gitops' }
    const commit = (name) =>
      commitOverlay(cluster.git.own, [
        { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { ...data, pullSecretKeyVaultSecretName: name } },
      ])
    commit('redhat-pull-secret')
    expect(await run()).toSucceed()

    commit('next')
    cluster.pullSecrets.hold('rollout')
    const running = cluster.start(options())
    await running.waitForLog(/it is on \d of 2 nodes/).finally(() => cluster.pullSecrets.release())
    expect(await running.done).toSucceed()
    expect((await cluster.get(...EXTERNAL_SECRET)).spec.data[0].remoteRef.key).toBe('next')
    expect(await pullSecretOn(cluster)).toEqual(JSON.parse(next))
  })
})
