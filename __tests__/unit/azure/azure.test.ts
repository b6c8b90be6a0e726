// The real SDKs against the stand-in, in this process.
import { createPrivateKey, X509Certificate } from 'node:crypto'
import tls from 'node:tls'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { createAzure } from '../../../src/azure/azure.ts'
import { pullSecretInVault } from '../../../src/features/pull-secret/validation.ts'
import { pki } from '../../sandbox/api/pki.ts'
import { ISSUER, SUBJECT } from '../../sandbox/azure/entra.ts'
import { useAzure } from '../../sandbox/azure/jest.ts'
import { azureError, entraError } from '../../sandbox/azure/replies.ts'
import { Cluster } from '../../sandbox/cluster.ts'
import { factsOf } from '../../sandbox/openshift.ts'
import { impatientDeadline, problemOf, recordingLog } from '../access/surroundings.ts'

const cluster = Object.assign(new Cluster(), { pki: pki(), ca: pki().caCert, token: 'classic-token' })
cluster.facts = factsOf(cluster.options, 'https://api.sandbox.test')
const cloud = useAzure(cluster)
const [environment, authorities] = [process.env, tls.getCACertificates()]

beforeAll(() => {
  process.env = { SANDBOX_RUN: environment.SANDBOX_RUN, PATH: '/nowhere', HTTPS_PROXY: cloud.proxy.url }
  tls.setDefaultCACertificates([pki().caCert])
})
afterAll(() => {
  process.env = environment
  tls.setDefaultCACertificates(authorities)
})

function signIn(settings = {}, graceMs = 20, log = recordingLog()) {
  const headers = { authorization: `Bearer ${cloud.entra.requestToken}` }
  const requestIdToken = async (audience) =>
    cloud.entra.idToken({ url: new URL(`http://github.test/?audience=${audience}`), headers }).body.value
  const defaults = { clientId: cloud.entra.clientId, tenantId: cluster.facts.tenant_id, requestIdToken }
  return createAzure({ ...defaults, ...settings }, { deadline: impatientDeadline(graceMs), log })
}
const read = async (azure = signIn(), keyVaultUri = cluster.facts.key_vault_uri) =>
  (await azure.readSecret(pullSecretInVault({ keyVaultUri, pullSecretKeyVaultSecretName: 'redhat-pull-secret' }))).value
const textOf = ({ code, cause, fix }) => `${code}: ${cause}\n${fix}`

describe('signing in', () => {
  test('happens once, on first use, and the token is masked', async () => {
    const log = recordingLog()
    const azure = signIn({}, 20, log)
    expect(cloud.requests).toEqual([])
    expect([await read(azure), await read(azure)]).toEqual([cluster.pullSecret, cluster.pullSecret])
    expect(cloud.count('entra')).toBe(1)
    expect(log.masked).toEqual([cluster.secrets.at(-1)])
  })

  test("takes the vault's tenant when none is known, and the cloud from the vault's name", async () => {
    cloud.destinations['kv.vault.usgovcloudapi.net'] = cloud.destinations['management.azure.com']
    await read(signIn({ tenantId: undefined }), 'https://kv.vault.usgovcloudapi.net/')
    expect(cloud.requests.find(({ service }) => service === 'entra').url).toContain(`.us/${cluster.facts.tenant_id}/`)
  })

  test.each([
    [70021, `no federated credential for the subject ${SUBJECT}`],
    [700213, `--issuer '${ISSUER}' --subject '${SUBJECT}' --audiences 'api://AzureADTokenExchange'`],
    [7002138, `only in letter case from the subject ${SUBJECT}`],
    [700211, `for the issuer ${ISSUER}`],
    [700212, 'for the audience api://AzureADTokenExchange'],
    [70025, 'no federated credential at all'],
    [700024, 'had expired'],
  ])('AADSTS%s is retried, then explained', async (code, text) => {
    cloud.refuse('entra', entraError(code, 'Refused.'))
    const problem = await problemOf(read)
    expect(textOf(problem)).toMatch(new RegExp(`^AZURE_SIGN_IN_FAILED: .*\\(AADSTS${code}\\)`))
    expect(textOf(problem)).toContain(text)
    expect(cloud.count('entra')).toBeGreaterThan(1)
  })

  test.each([
    [700016, 'not its object ID'],
    [90002, 'there is no tenant'],
    [7002381, 'enterprise claim'],
    [50011, 'redirect URI'],
    [53003, 'AADSTS53003: Refused.\nLook the code up'],
  ])('AADSTS%s is explained at once', async (code, text) => {
    cloud.refuse('entra', entraError(code, 'Refused.', 400))
    expect(textOf(await problemOf(read))).toContain(text)
    expect(cloud.count('entra')).toBe(1)
  })

  test.each([
    ['reset', 'socket hang up'],
    [{ body: '{"access_token":"cut short' }, 'a proxy, answered 200\n'],
    [{ status: 403, body: '<html>Blocked</html>' }, 'a proxy, answered 403'],
  ])('names what kept it from Entra ID: %j', async (reply, text) => {
    cloud.refuse('entra', reply)
    expect(textOf(await problemOf(read))).toContain(text)
  })

  test('outlasts a reset and an outage', async () => {
    cloud.refuse('entra', 'reset', 1)
    cloud.refuse('entra', entraError(90033, 'Try again.', 503), 1)
    expect(await read(signIn({}, 60_000))).toBe(cluster.pullSecret)
  })

  test.each([
    [{ requestIdToken: undefined }, /^AZURE_OIDC_UNAVAILABLE: .*id-token: write/s],
    [{ requestIdToken: () => Promise.reject(new Error('Error Code : 500')) }, /^AZURE_OIDC_UNAVAILABLE: .*500/],
    [
      {
        requestIdToken: () => Promise.reject(new Error('Error Message: self-signed certificate in certificate chain')),
      },
      /^AZURE_OIDC_UNAVAILABLE: .*SSL_CERT_FILE/s,
    ],
    [{ tenantId: '99999999-9999-4999-8999-999999999999' }, /^AZURE_SIGN_IN_FAILED: the vault belongs to tenant 1111/],
    [{ clientId: undefined }, /^AZURE_SIGN_IN_FAILED: .*Azure CLI is not installed/],
  ])('with %o it says %s', async (settings, text) => {
    expect(textOf(await problemOf(() => read(signIn(settings))))).toMatch(text)
  })
})

describe('Key Vault', () => {
  const forbidden = (inner, message = 'No.') => azureError(403, 'Forbidden', message, inner)

  test.each([
    [
      /^KEY_VAULT_FORBIDDEN: .*firewall.*--ip-address 203\.0\.113\.7\n/s,
      false,
      forbidden('ForbiddenByFirewall', 'No.\r\nClient address: 203.0.113.7\r\nCaller: x'),
    ],
    [/^KEY_VAULT_FORBIDDEN: .*private link/, false, forbidden('ForbiddenByConnection')],
    [/^KEY_VAULT_FORBIDDEN: .*--assignee 6666\S+ --role "Key Vault Secrets User"/s, true, forbidden('ForbiddenByRbac')],
    [/^KEY_VAULT_FORBIDDEN: .*set-policy/s, true, forbidden('AccessDenied')],
    [/^KEY_VAULT_FORBIDDEN: .*another tenant/, false, azureError(401, 'Unauthorized', 'AKV10032: Invalid issuer.')],
    [/^KEY_VAULT_SECRET_MISSING: .*--enabled true/s, false, forbidden('SecretDisabled')],
    [
      /^KEY_VAULT_SECRET_MISSING: .*secret set --vault-name sandbox-kv/s,
      false,
      azureError(404, 'SecretNotFound', 'No.'),
    ],
    [/^KEY_VAULT_UNREACHABLE: the vault answered 429/, true, azureError(429, 'Throttled', 'Slow down.')],
    [/^KEY_VAULT_UNREACHABLE: the vault did not answer/, true, 'reset'],
    [/^KEY_VAULT_UNREACHABLE: the answer is not a Key Vault secret\n/, true, { body: '{"value":"cut short' }],
  ])('%s, retried: %s', async (text, isRetried, reply) => {
    cloud.refuse('vault', reply)
    expect(textOf(await problemOf(read))).toMatch(text)
    expect(cloud.count('vault') > 1).toBe(isRetried)
  })

  test('a proxy that cannot reach the vault is not taken for the vault', async () => {
    const problem = await problemOf(() => read(signIn(), 'https://unknown.vault.azure.net/'))
    expect(textOf(problem)).toMatch(/^KEY_VAULT_UNREACHABLE: .*a proxy, answered 502/)
  })
})

describe('an ARO HCP cluster', () => {
  // One for all tests, since each has its own 4096-bit key.
  let aro
  beforeAll(() => void (aro = signIn({}, 700).cluster(cluster.facts.cluster_id)))
  beforeEach(() => void Object.assign(cloud.arm, { states: ['Succeeded'], operationStates: ['Succeeded'] }))

  test('is awaited, asked once, and its status is polled before its result', async () => {
    Object.assign(cloud.arm, { states: ['Provisioning', 'Succeeded'], operationStates: ['Accepted', 'Succeeded'] })
    expect(await aro.provisioned()).toEqual({
      url: 'https://api.sandbox.test',
      visibility: 'Public',
      etcdVaultName: 'sandbox-kv',
    })
    const { kubeconfig, privateKey } = await aro.adminCredential()

    const services = cloud.requests.map(({ service }) => service)
    expect(services).toEqual(['entra', 'cluster', 'cluster', 'credential', 'status', 'status', 'result'])
    const certificate = new X509Certificate(atob(parse(kubeconfig).users[0].user['client-certificate-data']))
    expect(certificate.checkPrivateKey(createPrivateKey(privateKey))).toBe(true)
    expect(certificate.publicKey.asymmetricKeyDetails.modulusLength).toBe(4096)
  })

  test('a conflict is waited out, and a lost poll causes no second request', async () => {
    cloud.refuse('credential', azureError(409, 'Conflict', 'The cluster is Updating.'), 1)
    cloud.refuse('status', 'reset', 1)
    cloud.refuse('result', azureError(503, 'ServiceUnavailable', 'Later.'), 1)
    await aro.adminCredential()
    expect(cloud.count('credential')).toBe(2)
  })

  test('a result that lags behind its status is waited for', async () => {
    cloud.refuse('result', { status: 202 }, 1)
    expect((await aro.adminCredential()).kubeconfig).toContain('client-certificate-data')
    expect([cloud.count('credential'), cloud.count('result')]).toEqual([1, 2])
  })

  test.each([
    ['is Failed: The signer is down', () => (cloud.arm.operationStates = ['Failed'])],
    ['is Canceled', () => (cloud.arm.operationStates = ['Canceled'])],
    ['Do not revoke', () => (cloud.arm.operationStates = ['Provisioning'])],
    ['did not answer', () => cloud.refuse('credential', 'reset')],
    ['answered 500', () => cloud.refuse('credential', azureError(500, 'InternalServerError', 'Oops.'))],
    [
      'must not get our token',
      () => cloud.refuse('credential', { status: 202, headers: { location: 'https://elsewhere.test/' } }),
    ],
    [
      "--scope '/subscriptions/22222222-2222-4222-8222-222222222222'",
      () => cloud.refuse('status', azureError(403, 'AuthorizationFailed', 'No read.')),
    ],
  ])('a request that fails is not repeated: %s', async (text, arrange) => {
    arrange()
    const problem = await problemOf(() => aro.adminCredential())
    expect(problem.code).toBe('AZURE_CREDENTIAL_FAILED')
    expect(textOf(problem)).toContain(text)
    expect([cloud.count('credential'), cloud.count('result'), cloud.count('unknown')]).toEqual([1, 0, 0])
  })

  test.each([
    ['it is Failed', () => cloud.refuse('cluster', { body: { properties: { provisioningState: 'Failed' } } })],
    ['it is Deleting', () => (cloud.arm.states = ['Deleting'])],
    ['Check cluster-id', () => cloud.refuse('cluster', azureError(404, 'ResourceNotFound', 'Not found.'))],
    ['az role assignment create', () => cloud.refuse('cluster', azureError(403, 'AuthorizationFailed', 'No read.'))],
  ])('that cannot be used: %s', async (text, arrange) => {
    arrange()
    expect(textOf(await problemOf(() => aro.provisioned()))).toMatch(
      new RegExp(`^AZURE_CLUSTER_UNAVAILABLE.*${text}`, 's'),
    )
  })

  test('an update is waited out by a run without a limit', async () => {
    cloud.arm.states = ['Updating', 'Updating', 'Succeeded']
    expect((await aro.provisioned()).url).toBe('https://api.sandbox.test')
    expect(cloud.count('cluster')).toBe(3)
  })

  test('a conflict that outlasts the limit of a run is named', async () => {
    cloud.refuse('credential', azureError(409, 'Conflict', 'The cluster is Updating.'))
    const problem = await problemOf(() => signIn().cluster(cluster.facts.cluster_id, 60_000).adminCredential())
    expect(textOf(problem)).toMatch(/^AZURE_CREDENTIAL_FAILED: .*is Updating.*pass a kubeconfig/s)
  })

  test('in a region without the stable API version, the preview serves', async () => {
    cloud.arm.apiVersions = ['2026-09-01-preview']
    await aro.provisioned()
    await aro.adminCredential()
    expect(cloud.requests.at(-1).url).toContain('2026-09-01-preview')
  })
})

test('a classic ARO cluster lists its kubeconfig', async () => {
  cluster.facts = factsOf({ ...cluster.options, platform: 'classic' }, 'https://api.sandbox.test')
  const aro = signIn().cluster(cluster.facts.cluster_id)
  expect((await aro.provisioned()).url).toBe('https://api.sandbox.test')
  expect(await aro.adminCredential()).toEqual({ kubeconfig: expect.stringContaining('classic-token') })
})

test('a classic ARO cluster that is updating holds up only a run without a limit', async () => {
  cluster.facts = factsOf({ ...cluster.options, platform: 'classic' }, 'https://api.sandbox.test')
  cloud.arm.states = ['Updating', 'AdminUpdating', 'Updating', 'Succeeded']
  await signIn().cluster(cluster.facts.cluster_id, 60_000).provisioned()
  expect(cloud.count('cluster')).toBe(1)
  await signIn().cluster(cluster.facts.cluster_id).provisioned()
  expect(cloud.count('cluster')).toBe(4)
})
