// What a new cluster holds before anyone bootstraps it.
import { randomBytes } from 'node:crypto'
import { BASE_CRDS } from './api/crds.ts'
import { base64, condition, encodeData, manifest, now } from './api/objects.ts'

export const CONSOLE_SECRET = 'openshift-config/entra-console-openshift-console'
export const SYNCER_LABEL = 'hypershift.openshift.io/nodepool-globalps-enabled'

const NAMESPACES = ['openshift-config', 'openshift-console', 'openshift-marketplace', 'openshift-operators']
const TENANT = '11111111-1111-4111-8111-111111111111'
const SUBSCRIPTION = '22222222-2222-4222-8222-222222222222'

export const randomSecret = () => randomBytes(18).toString('hex')
export const appsDomain = (name) => `apps.aro.${name}.sandbox.test`

export function pullSecretFor(hosts) {
  const auths = hosts.map((host) => [host, { auth: base64(`robot:${randomSecret()}`), email: 'ops@example.com' }])
  return JSON.stringify({ auths: Object.fromEntries(auths) })
}

export function dockerSecret(id, content) {
  return manifest('Secret', id, {
    type: 'kubernetes.io/dockerconfigjson',
    data: encodeData({ '.dockerconfigjson': content }),
  })
}

/** Terraform's outputs for the cluster. */
export function factsOf({ name, platform, version, isGovernment }, url) {
  const common = { cluster_name: name, cluster_version: version, api_url: url, api_visibility: 'Public' }
  if (platform === 'KubeVirt' || platform === 'Agent') return common
  const type = platform === 'classic' ? 'openShiftClusters' : 'hcpOpenShiftClusters'
  const group = `/subscriptions/${SUBSCRIPTION}/resourceGroups/${name}-rg`
  return {
    ...common,
    cluster_id: `${group}/providers/Microsoft.RedHatOpenShift/${type}/${name}`,
    subscription_id: SUBSCRIPTION,
    resource_group_name: `${name}-rg`,
    tenant_id: TENANT,
    key_vault_name: `${name}-kv`,
    key_vault_uri: `https://${name}-kv.vault.${isGovernment ? 'usgovcloudapi' : 'azure'}.net/`,
    eso_client_id: '33333333-3333-4333-8333-333333333333',
    entra_client_id: '44444444-4444-4444-8444-444444444444',
    entra_web_redirect_uris: [`https://openshift-gitops-server-openshift-gitops.${appsDomain(name)}/auth/callback`],
  }
}

export async function seedOpenShift(cluster, kubeletPort) {
  const { name, platform, version, nodes, olm, externalAuth } = cluster.options
  const seed = async (kind, id, { status, ...rest }) =>
    cluster.setStatus(await cluster.create(manifest(kind, id, rest)), status)
  const node = (id, labels) =>
    cluster.create(manifest('Node', id, { metadata: { labels }, status: nodeStatus(kubeletPort) }))
  const hosted = platform !== 'classic'
  const type = { classic: 'Azure', Agent: 'None' }[platform] ?? platform
  const worker = {
    'kubernetes.io/os': 'linux',
    'node-role.kubernetes.io/worker': '',
    ...(platform === 'Azure' && nodes === 'Replace' && { [SYNCER_LABEL]: 'true' }),
  }
  const olmCrds = BASE_CRDS.filter((crd) => crd.endsWith('operators.coreos.com'))

  await Promise.all(NAMESPACES.map((namespace) => cluster.create(manifest('Namespace', namespace))))
  await Promise.all([
    seed('Infrastructure', 'cluster', {
      spec: {},
      status: {
        infrastructureName: `${name}-x7k2p`,
        apiServerURL: cluster.url,
        controlPlaneTopology: hosted ? 'External' : 'HighlyAvailable',
        platform: type,
        platformStatus: { type },
      },
    }),
    seed('ClusterVersion', 'version', {
      spec: { clusterID: '55555555-5555-4555-8555-555555555555' },
      status: versionStatus(version, nodes !== 'none' && externalAuth !== 'dangling'),
    }),
    cluster.create(dockerSecret('openshift-config/pull-secret', cluster.originalPullSecret)),
    setExternalAuth(cluster, externalAuth),
    ...(nodes === 'none' ? [] : [node(`${name}-worker-1`, worker), node(`${name}-worker-2`, worker)]),
    hosted || node(`${name}-master-1`, { 'kubernetes.io/os': 'linux', 'node-role.kubernetes.io/master': '' }),
    ...(olm ? [] : olmCrds.map((crd) => cluster.remove('CustomResourceDefinition', crd))),
  ])
  if (!olm) await cluster.until(() => olmCrds.every((crd) => !cluster.peek('CustomResourceDefinition', crd)))
}

export async function setExternalAuth(cluster, state) {
  const clientID = cluster.facts.entra_client_id ?? 'console'
  const provider = {
    name: 'entra',
    issuer: { issuerURL: `https://login.microsoftonline.com/${TENANT}/v2.0`, audiences: [clientID] },
    claimMappings: { username: { claim: 'preferred_username', prefixPolicy: 'NoPrefix' }, groups: { claim: 'groups' } },
    oidcClients: [
      { componentName: 'cli', componentNamespace: 'openshift-console', clientID },
      {
        componentName: 'console',
        componentNamespace: 'openshift-console',
        clientID,
        clientSecret: { name: CONSOLE_SECRET.split('/')[1] },
      },
    ],
  }
  const spec = state === 'none' ? { type: 'IntegratedOAuth' } : { type: 'OIDC', oidcProviders: [provider] }
  await cluster.apply(manifest('Authentication', 'cluster', { spec }))
  const data = encodeData({ clientSecret: cluster.consoleSecret })
  if (state !== 'ready') return cluster.remove('Secret', CONSOLE_SECRET)
  // Upstream's script makes both of these.
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' }
  const subjects = [{ apiGroup: roleRef.apiGroup, kind: 'User', name: 'deployer@example.com' }]
  await cluster.apply(manifest('ClusterRoleBinding', 'entra-cluster-admin', { roleRef, subjects }))
  await cluster.apply(manifest('Secret', CONSOLE_SECRET, { data }))
}

function nodeStatus(kubeletPort) {
  return {
    conditions: [condition('Ready', true, 'KubeletReady', 'kubelet is posting ready status')],
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubeletPort } },
  }
}

/** The rollout never completes while the console lacks its secret or there are no workers. */
function versionStatus(version, complete) {
  const image = `quay.io/openshift-release-dev/ocp-release:${version}-multi`
  const state = complete ? 'Completed' : 'Partial'
  return {
    desired: { version, image },
    history: [{ state, version, image, verified: false, startedTime: now(), completionTime: complete ? now() : null }],
    conditions: [condition('Available', complete), condition('Progressing', !complete)],
    availableUpdates: null,
    observedGeneration: 1,
    versionHash: 'sandbox',
  }
}
