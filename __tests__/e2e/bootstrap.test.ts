import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { useAzure } from '../sandbox/azure/jest.ts'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { useCluster } from '../sandbox/jest.ts'
import { ADMIN_GROUP, ARGOCD, changesOf, matching, METADATA, PULL_SECRET, pullSecretOn, ROOT } from './baseline.ts'

describe('a new cluster, with its pull secret in Key Vault', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  const run = (inputs = {}) =>
    cluster.run(
      azure.route({ inputs: { kubeconfig: cluster.kubeconfig(), 'argocd-admin-groups': ADMIN_GROUP, ...inputs } }),
    )
  const verify = async () =>
    run({ mode: 'verify', kubeconfig: cluster.kubeconfig({ token: await cluster.tokenFor(READ_ONLY) }) })
  let plan, first

  test('verify fails at once, and names what is missing', async () => {
    const unready = await verify()
    expect(unready).toFailWith('DRIFT')
    expect(unready.result.problems.map(({ object }) => object)).toContain(`Application ${ROOT}`)
    expect(unready.writes).toEqual([])
  })

  test('plan shows every object, though namespaces and CRDs are missing, and writes nothing', async () => {
    plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.writes).toEqual([])
    expect(plan.outputs.changed).toBe('true')
    const change = (object) => plan.result.changes.find((candidate) => candidate.object === object)
    expect(change(`Application ${ROOT}`)).toMatchObject({ action: 'created', note: 'not validated' })
    expect(change('Subscription openshift-operators/web-terminal')).toEqual({
      object: 'Subscription openshift-operators/web-terminal',
      action: 'created',
      diff: expect.stringContaining('+  channel: fast'),
    })
    expect(change(`Secret ${PULL_SECRET}`).diff).toContain('+  .dockerconfigjson: (hidden)')
    expect(plan.log).toContain('+  channel: fast')
    expect(plan.summary).toContain('+  channel: fast')
  })

  test('apply ends with every operator running and the pinned commit synced', async () => {
    first = await run()
    expect(first).toSucceed()
    expect(first.warnings).toEqual([])
    expect(first.outputs).toMatchObject({
      status: 'succeeded',
      changed: 'true',
      'cluster-name': 'sandbox',
      'api-url': cluster.url,
      overlay: 'public',
      'argocd-url': 'https://openshift-gitops-server-openshift-gitops.apps.aro.sandbox.sandbox.test',
      'sso-status': 'configured',
      'sync-status': 'Synced',
      'health-status': 'Healthy',
      'synced-revision': cluster.git.own.head(),
    })
    const operators = JSON.parse(first.outputs.operators)
    expect(operators.map((operator) => [operator.package, operator.channel, operator.phase])).toEqual([
      ['compliance-operator', 'stable', 'Succeeded'],
      ['devworkspace-operator', 'fast', 'Succeeded'],
      ['openshift-external-secrets-operator', 'stable-v1', 'Succeeded'],
      ['openshift-gitops-operator', 'gitops-1.19', 'Succeeded'],
      ['web-terminal', 'fast', 'Succeeded'],
    ])
    for (const { namespace, csv } of operators) {
      expect((await cluster.get('ClusterServiceVersion', `${namespace}/${csv}`)).status.phase).toBe('Succeeded')
    }
  })

  test('it changed exactly the objects that plan had listed', () => {
    expect(changesOf(first)).toEqual(changesOf(plan))
    const written = new Set(first.writes.map((write) => write.split(/[ /]/).at(-1)))
    expect(written).toEqual(new Set(changesOf(plan).map((object) => object.split(/[ /]/).at(-1))))
  })

  test('the log has a group for each phase, and the summary tells the story', () => {
    const phases = [
      'Inputs',
      'Connect',
      'Preflight',
      'Cluster sign-in',
      'Pull secret',
      'Operators',
      'Argo CD',
      'Converge',
    ]
    expect([...first.log.matchAll(/^::group::(.*)$/gm)].map(([, title]) => title)).toEqual(phases)
    expect(first.result).toMatchObject({ schemaVersion: 1, converged: true, phases: phases.map((name) => ({ name })) })
    for (const part of [first.outputs['argocd-url'], 'gitops-1.19', '```mermaid']) expect(first.summary).toContain(part)
  })

  test('the pull secret came first, then GitOps, then the other operators without waiting for it', async () => {
    expect(first.writes[0]).toBe(`patch secrets ${PULL_SECRET}`)
    const subscriptions = matching(first.writes, /subscriptions/)
    expect(subscriptions[0]).toMatch(/openshift-gitops-operator$/)
    expect(subscriptions).toHaveLength(4)
    expect(first.writes.indexOf(subscriptions[3])).toBeLessThan(
      first.writes.findIndex((write) => write.includes(' openshift-gitops/')),
    )
    expect((await pullSecretOn(cluster, 'kube-system/global-pull-secret')).auths).toMatchObject(
      JSON.parse(cluster.pullSecret).auths,
    )
    expect(matching(first.writes, /openshift-config|pods/)).toEqual([])
  })

  test('the metadata and the root Application are as upstream has them', async () => {
    expect((await cluster.get('ConfigMap', METADATA)).data).toEqual({
      clusterName: 'sandbox',
      azureTenantId: cluster.facts.tenant_id,
      esoClientId: cluster.facts.eso_client_id,
      keyVaultUri: cluster.facts.key_vault_uri,
      keyVaultName: cluster.facts.key_vault_name,
      pullSecretKeyVaultSecretName: 'redhat-pull-secret',
    })
    const { metadata, spec } = await cluster.get('Application', ROOT)
    expect(metadata.finalizers).toBeUndefined()
    expect(spec.syncPolicy.automated.prune ?? false).toBe(false)
    expect(spec).toMatchObject({
      source: { repoURL: cluster.git.own.url, targetRevision: cluster.git.own.head(), path: 'gitops/overlays/public' },
      ignoreDifferences: [
        { kind: 'ServiceAccount', jsonPointers: ['/imagePullSecrets', '/secrets'] },
        { kind: 'ServiceAccount', name: 'external-secrets-sa', jsonPointers: ['/metadata/annotations'] },
      ],
      syncPolicy: {
        automated: { selfHeal: true },
        syncOptions: ['CreateNamespace=false', 'RespectIgnoreDifferences=true', 'ApplyOutOfSyncOnly=true'],
        retry: { limit: 5 },
      },
    })
  })

  test('people sign in through Entra, on a server that started after Dex had left', async () => {
    const { spec } = await cluster.get('ArgoCD', ARGOCD)
    expect(spec.sso).toBeUndefined()
    expect(parse(spec.oidcConfig)).toMatchObject({
      issuer: `https://login.microsoftonline.com/${cluster.facts.tenant_id}/v2.0`,
      clientID: cluster.facts.entra_client_id,
      clientSecret: '$oidc.entra.clientSecret',
    })
    expect(spec.rbac.policy).toContain('g, cluster-admins, role:admin')
    expect(spec.rbac.policy).toContain(`g, ${ADMIN_GROUP}, role:admin`)
    expect((await cluster.secretData('openshift-gitops/argocd-secret'))['oidc.entra.clientSecret']).toBe(
      cluster.consoleSecret,
    )
    expect(cluster.gitops.signInWorks).toBe(true)
  })

  test('External Secrets refreshes the pull secret, through a store that other namespaces cannot use', async () => {
    expect((await cluster.get('ExternalSecret', PULL_SECRET)).status.conditions).toMatchObject([
      { reason: 'SecretSynced' },
    ])
    expect((await cluster.get('ClusterSecretStore', 'customer-key-vault')).spec.conditions).toEqual([
      { namespaces: ['kube-system'] },
      { namespaceSelector: { matchLabels: { 'aro-gitops-bootstrap/key-vault-access': 'true' } } },
    ])
  })

  test('a second run writes nothing, restarts nothing and asks Azure only whether the client secret works', async () => {
    const starts = cluster.gitops.serverStarts.length
    const second = await run()
    expect(second).toSucceed()
    expect(second.writes).toEqual([])
    expect(second.warnings).toEqual([])
    expect(second.outputs).toEqual({ ...first.outputs, changed: 'false', 'result-path': expect.any(String) })
    expect(second.requests.length).toBeLessThanOrEqual(80)
    expect(cluster.gitops.serverStarts).toHaveLength(starts)
    expect(azure.requests.map(({ service }) => service)).toEqual(['client secret'])
  })

  test('verify passes with read rights alone, and plan lists what git has taken over', async () => {
    const verified = await verify()
    expect(verified).toSucceed()
    expect(verified.outputs.changed).toBe('false')
    const planned = await run({ mode: 'plan' })
    expect(changesOf(planned)).toEqual([])
    expect(planned.result.changes).toContainEqual({
      object: 'Namespace openshift-compliance',
      action: 'skipped',
      note: 'owned by git',
    })
  })

  test('verify fails on drift, plan shows it, and apply mends just that', async () => {
    await cluster.patch('ConfigMap', METADATA, { data: { keyVaultName: 'edited' } })
    await cluster.patch('Secret', 'openshift-gitops/argocd-secret', {
      stringData: { 'oidc.entra.clientSecret': 'edited-value' },
    })
    await cluster.patch('Application', ROOT, { spec: { syncPolicy: { automated: { prune: true } } } })
    const drifted = [`Application ${ROOT}`, `ConfigMap ${METADATA}`, 'Secret openshift-gitops/argocd-secret']

    const verified = await verify()
    expect(verified).toFailWith('DRIFT')
    expect(verified.result.problems.map(({ object }) => object).sort()).toEqual(drifted)
    const planned = await run({ mode: 'plan' })
    expect(planned.log).toContain('-  keyVaultName: edited\n+  keyVaultName: sandbox-kv')
    expect(planned.log).toContain('+  oidc.entra.clientSecret: (hidden, changed)')
    expect(planned.log).not.toContain('edited-value')
    expect([...verified.writes, ...planned.writes]).toEqual([])
    expect(changesOf(planned)).toEqual(drifted)
    expect(changesOf(await run())).toEqual(drifted)
  })

  test('changed metadata reaches the store, though the Application is synced and runs no hook', async () => {
    const vault = 'https://other-kv.vault.azure.net/'
    const rotated = cluster.makePullSecret()
    cluster.externalSecrets.vaults.set(vault, new Map([['redhat-pull-secret', rotated]]))
    const syncs = cluster.argo.syncs.length
    expect(await run({ 'key-vault-name': 'other-kv' })).toSucceed()
    expect((await cluster.get('ClusterSecretStore', 'customer-key-vault')).spec).toMatchObject({
      provider: { azurekv: { vaultUrl: vault } },
      conditions: expect.any(Array),
    })
    expect(await pullSecretOn(cluster)).toEqual(JSON.parse(rotated))
    expect(cluster.argo.syncs).toHaveLength(syncs)
  })

  test('facts that are not given keep their live values', async () => {
    const bare = await run({ 'cluster-outputs-path': '' })
    expect(bare).toSucceed()
    expect(bare.writes).toEqual([])
    expect(bare.outputs['cluster-name']).toBe('sandbox')
  })

  test('a pull secret that External Secrets would undo is refused before any write', async () => {
    const refused = await run({ 'pull-secret': cluster.makePullSecret() })
    expect(refused).toFailWith('PULL_SECRET_MANAGED')
    expect(refused.errors[0]).toContain('Rotate the pull secret in Key Vault')
    expect(refused.writes).toEqual([])
  })

  test('it is refused while the Secret is missing, too', async () => {
    await cluster.remove('Secret', PULL_SECRET)
    expect(await run({ 'pull-secret': cluster.makePullSecret() })).toFailWith('PULL_SECRET_MANAGED')
  })

  test('a vault that we can read and External Secrets cannot is a failure', async () => {
    const failed = await run({ 'eso-client-id': ADMIN_GROUP, timeout: '10s' })
    expect(failed).toFailWith('EXTERNAL_SECRET_NOT_SYNCED')
    expect(failed.errors[0]).toContain(`no identity with the client ID ${ADMIN_GROUP}`)
  })

  test('the outputs of another cluster are refused before any write', async () => {
    const refused = await run({ 'cluster-name': 'production', 'export-kubeconfig': 'true' })
    expect(refused).toFailWith('WRONG_CLUSTER')
    expect(refused.writes).toEqual([])
    expect(refused.exported).toEqual({})
  })

  test('an old SecretSynced does not vouch for a vault that lacks the secret', async () => {
    const inputs = { 'pull-secret-key-vault-secret-name': 'absent', timeout: '8s' }
    const kept = await run(inputs)
    expect(kept).toSucceed()
    expect(matching(kept.warnings, /cannot refresh the pull secret from Key Vault/)).toHaveLength(1)
    expect((await run(inputs)).writes).toEqual([`patch externalsecrets ${PULL_SECRET}`])

    const verified = await run({ ...inputs, mode: 'verify', timeout: '4s' })
    expect(verified).toFailWith('EXTERNAL_SECRET_NOT_SYNCED')
    expect(readFileSync(verified.outputs['diagnostics-path'], 'utf8')).toContain('SecretSyncedError')
  })
})
