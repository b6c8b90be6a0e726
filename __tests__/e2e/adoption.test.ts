import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from '@jest/globals'
import { parseAllDocuments } from 'yaml'
import { idOf } from '../sandbox/api/mirror.ts'
import { encodeData, manifest } from '../sandbox/api/objects.ts'
import { useCluster } from '../sandbox/jest.ts'
import { dockerSecret } from '../sandbox/openshift.ts'
import { PROJECT } from '../sandbox/run-folder.ts'
import { ARGOCD, matching, METADATA, PULL_SECRET, ROOT } from './baseline.ts'

const SCRIPT = 'kubectl-client-side-apply'
const PATIENCE_MS = 60_000

describe('a cluster that the upstream script has set up', () => {
  const cluster = useCluster()
  const run = () => cluster.run({ inputs: { 'pull-secret': '' } })
  const apply = (kind, id, rest) => cluster.apply(manifest(kind, id, rest), SCRIPT)
  const applyWhenServed = async (...args) => {
    const giveUpAt = Date.now() + PATIENCE_MS
    for (;;) {
      try {
        return await apply(...args)
      } catch (error) {
        if (Date.now() > giveUpAt) throw error
        await sleep(200)
      }
    }
  }
  let upstream

  test('has its own repository, an open store, and sign-in that we did not make', async () => {
    const { tenant_id: tenantId, eso_client_id: clientId, key_vault_uri: vaultUrl } = cluster.facts
    const built = await cluster.kubectl(['kustomize', `${PROJECT}/gitops/base`])
    const objects = parseAllDocuments(built)
      .map((document) => document.toJS())
      .filter(({ kind }) => kind !== 'Job')
    upstream = cluster.git.create('upstream/pattern', {
      'gitops/overlays/public/all.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
      'gitops/overlays/public/kustomization.yaml': 'resources: [all.json]',
    })

    await cluster.apply(dockerSecret(PULL_SECRET, cluster.pullSecret), SCRIPT)
    await Promise.all(
      objects.map(({ kind, metadata, ...rest }) => applyWhenServed(kind, metadata.name, { metadata, ...rest })),
    )
    await cluster.until(() => cluster.peek('AppProject', 'openshift-gitops/default'), PATIENCE_MS)
    await apply('ConfigMap', METADATA, {
      data: {
        clusterName: 'sandbox',
        azureTenantId: tenantId,
        esoClientId: clientId,
        keyVaultUri: vaultUrl,
        keyVaultName: 'sandbox-kv',
        pullSecretKeyVaultSecretName: 'redhat-pull-secret',
      },
    })

    await cluster.patch('Secret', 'openshift-gitops/argocd-secret', {
      data: encodeData({ 'oidc.entra.clientSecret': cluster.consoleSecret }),
    })
    const oidcConfig = `name: Entra\nissuer: https://login.microsoftonline.com/${tenantId}/v2.0\nclientID: ${cluster.facts.entra_client_id}\nclientSecret: $oidc.entra.clientSecret\nrequestedScopes: [openid, profile, email]\n`
    const rbac = { defaultPolicy: 'role:readonly', policy: 'g, deployer@example.com, role:admin', scopes: '[email]' }
    await cluster.patch('ArgoCD', ARGOCD, { spec: { sso: null, oidcConfig, rbac } })
    // The script then restarts the server. A pod takes longer to come than the second by which the API tells time.
    await cluster.settle()
    await sleep(1000)
    const isServer = ({ metadata }) => metadata.name.startsWith('openshift-gitops-server')
    await cluster.remove('Pod', idOf(cluster.peekAll('Pod', 'openshift-gitops').find(isServer)))
    await cluster.until(() => cluster.gitops.signInWorks, PATIENCE_MS)

    const identity = { 'azure.workload.identity/client-id': clientId, 'azure.workload.identity/tenant-id': tenantId }
    await cluster.patch('ServiceAccount', 'external-secrets-operator/external-secrets-sa', {
      metadata: { annotations: identity },
    })
    const egress = { name: 'allow-external-secrets-egress', componentName: 'ExternalSecretsCoreController' }
    const networkPolicies = [
      { ...egress, egress: [{ to: [{ ipBlock: { cidr: '0.0.0.0/0' } }], ports: [{ protocol: 'TCP', port: 443 }] }] },
    ]
    await applyWhenServed('ExternalSecretsConfig', 'cluster', { spec: { controllerConfig: { networkPolicies } } })
    const serviceAccountRef = { name: 'external-secrets-sa', namespace: 'external-secrets-operator' }
    const azurekv = { authType: 'WorkloadIdentity', vaultUrl, tenantId, useAzureSDK: true, serviceAccountRef }
    // The real CRD fills in this default, which the open schema that stands in for it does not.
    const defaults = { environmentType: 'PublicCloud' }
    await applyWhenServed('ClusterSecretStore', 'customer-key-vault', {
      spec: { provider: { azurekv: { ...azurekv, ...defaults } } },
    })
    await applyWhenServed('ExternalSecret', PULL_SECRET, {
      spec: {
        secretStoreRef: { kind: 'ClusterSecretStore', name: 'customer-key-vault' },
        data: [{ secretKey: 'dockerconfigjson', remoteRef: { key: 'redhat-pull-secret' } }],
        target: { creationPolicy: 'Merge', template: { data: { '.dockerconfigjson': '{{ .dockerconfigjson }}' } } },
      },
    })
    await apply('Application', ROOT, {
      spec: {
        project: 'default',
        source: { repoURL: upstream.url, targetRevision: 'main', path: 'gitops/overlays/public' },
        destination: { server: 'https://kubernetes.default.svc' },
        ignoreDifferences: [
          { kind: 'ServiceAccount', jsonPointers: ['/imagePullSecrets', '/secrets', '/metadata/annotations'] },
        ],
        syncPolicy: {
          automated: { prune: false, selfHeal: true },
          syncOptions: ['RespectIgnoreDifferences=true', 'ApplyOutOfSyncOnly=true'],
        },
      },
    })
    await cluster.until(
      () => cluster.peek('Application', ROOT).status?.operationState?.phase === 'Succeeded',
      PATIENCE_MS,
    )
    await cluster.settle()
    expect((await cluster.get('ExternalSecret', PULL_SECRET)).status.conditions).toMatchObject([
      { reason: 'SecretSynced' },
    ])
  })

  test('is adopted with no restart of Argo CD or of a kubelet, and keeps its repository', async () => {
    const before = cluster.snapshot()
    const starts = cluster.gitops.serverStarts.length
    const adopted = await run()
    expect(adopted).toSucceed()
    expect(adopted.outputs).toMatchObject({ 'sso-status': 'configured', 'synced-revision': upstream.head() })
    expect(adopted.writes.toSorted()).toEqual([
      `patch applications ${ROOT}`,
      // The metadata gets the record of the source.
      'patch configmaps openshift-gitops/aro-platform-metadata',
      `patch externalsecrets ${PULL_SECRET}`,
      'patch serviceaccounts external-secrets-operator/external-secrets-sa',
    ])

    const after = cluster.snapshot()
    for (const kept of [
      `ArgoCD ${ARGOCD}`,
      'DaemonSet kube-system/global-pull-secret-syncer',
      'ExternalSecretsConfig cluster',
    ]) {
      expect(after[kept]).toEqual({ ...before[kept], kind: kept.split(' ')[0] })
    }
    expect(after[`Application ${ROOT}`].spec.source).toEqual(before[`Application ${ROOT}`].spec.source)
    expect(cluster.gitops.serverStarts).toHaveLength(starts)

    expect(after['ClusterSecretStore customer-key-vault'].spec.conditions).toBeUndefined()
    expect(matching(adopted.warnings, /can be used from every namespace/)).toHaveLength(1)
    expect((await run()).writes).toEqual([])
  })

  test('gets a closed store by following the warning', async () => {
    await cluster.remove('ClusterSecretStore', 'customer-key-vault')
    const closed = await run()
    expect(closed).toSucceed()
    expect(matching(closed.warnings, /can be used from every namespace/)).toEqual([])
    await cluster.settle()
    const { spec, status } = await cluster.get('ClusterSecretStore', 'customer-key-vault')
    expect(spec.conditions).toHaveLength(2)
    expect(status.conditions).toMatchObject([{ type: 'Ready', status: 'True' }])
  })
})
