import { writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { pki } from '../sandbox/api/pki.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { smallestFiles } from '../sandbox/git/example.ts'
import { makeCertificates, startGitHost } from '../sandbox/git/https-server.ts'
import { useCluster } from '../sandbox/jest.ts'
import { startHttpProxy } from '../sandbox/network/http-proxy.ts'
import { listen } from '../sandbox/network/ports.ts'
import { runCommands } from '../sandbox/printed-commands.ts'
import { scratch } from '../sandbox/run-folder.ts'

const cluster = useCluster()
const azure = useAzure(cluster)
const other = makeCertificates()
const plan = ({ inputs = {}, ...options } = {}) => cluster.run({ ...options, inputs: { mode: 'plan', ...inputs } })

/** A folder with one authority, under a name that is not OpenSSL's hash: kubectl reads every file. */
function folderWith(ca) {
  const folder = scratch('authorities')
  writeFileSync(join(folder, 'company.crt'), ca)
  return folder
}
const inFile = (ca) => ({ SSL_CERT_FILE: join(folderWith(ca), 'company.crt') })
const WAYS = [
  ['SSL_CERT_FILE', inFile],
  ['SSL_CERT_DIR', (ca) => ({ SSL_CERT_DIR: folderWith(ca) })],
  ['a list in SSL_CERT_DIR', (ca) => ({ SSL_CERT_DIR: `${folderWith(other.ca)}:/nowhere:${folderWith(ca)}` })],
]

describe('the API', () => {
  const withoutCa = (server = cluster.url) => ({
    kubeconfig: cluster.kubeconfig({ server, ca: '' }),
    'api-url': server,
  })

  test.each(WAYS)('is trusted through %s when the kubeconfig names no authority', async (_, envFor) => {
    expect(await plan({ inputs: withoutCa(), env: envFor(cluster.ca) })).toSucceed()
  })

  test('has its unknown issuer named with the variable, also behind a proxy, and gets no request', async () => {
    const proxy = await startHttpProxy({ 'api.sandbox.test': cluster.port })
    const proxied = { ...withoutCa('https://api.sandbox.test'), 'api-proxy-url': proxy.url }
    const runs = [await plan({ inputs: withoutCa() }), await plan({ inputs: proxied }).finally(proxy.stop)]
    for (const run of runs) {
      expect(run).toFailWith('API_TLS')
      expect(run.errors.join()).toMatch(/issuer is CN=sandbox-ca.*SSL_CERT_FILE/s)
      expect(run.errors.join()).not.toContain('new kubeconfig')
      expect(run.requests).toEqual([])
    }
  })

  test('is trusted through the certificate that the printed command saves', async () => {
    const refused = await plan({ inputs: withoutCa() })
    const cwd = scratch('certificate')
    await runCommands(refused.result.problems[0].fix, /^openssl /, { cwd })
    expect(await plan({ inputs: withoutCa(), env: { SSL_CERT_FILE: join(cwd, 'api-ca.pem') } })).toSucceed()
  })

  test("is judged by the kubeconfig's authority alone when it names one, as kubectl does", async () => {
    const run = await plan({ inputs: { kubeconfig: cluster.kubeconfig({ ca: other.ca }) }, env: inFile(cluster.ca) })
    expect(run).toFailWith('API_TLS')
    expect(run.errors.join()).toMatch(/issuer is CN=sandbox-ca.*certificate-authority-data.*SSL_CERT_FILE/s)
  })

  test("is not blamed for the certificate of an HTTPS proxy, which the runner's authorities decide on", async () => {
    const server = createServer(other).on('connect', (_, socket) => socket.end('HTTP/1.1 403 Refused\r\n\r\n'))
    const proxy = await listen(server)
    const inputs = { 'api-proxy-url': `https://127.0.0.1:${proxy.port}` }
    const [untrusted, trusted] = [
      await plan({ inputs }),
      await plan({ inputs, env: inFile(other.ca) }).finally(proxy.stop),
    ]
    expect(untrusted).toFailWith('API_TLS')
    expect(untrusted.errors.join()).toMatch(/certificate of the proxy .*issuer is CN=ca.*SSL_CERT_FILE/s)
    expect(trusted.errors.join()).toContain('does not allow this destination')
  })
})

describe('Azure', () => {
  const run = (inputs, env = {}) => plan(azure.route({ inputs, env: { NODE_EXTRA_CA_CERTS: undefined, ...env } }))

  test('is trusted through SSL_CERT_FILE, for the sign-in, the credential and the vault', async () => {
    expect(await run({}, inFile(pki().caCert))).toSucceed()
    expect(azure.count('vault')).toBe(1)
  })

  test.each([
    ['AZURE_SIGN_IN_FAILED', () => run({})],
    ['AZURE_CLUSTER_UNAVAILABLE', () => run({ 'azure-client-id': '' }, azure.withCli({ signedIn: true }))],
    ['KEY_VAULT_UNREACHABLE', () => run({ kubeconfig: cluster.kubeconfig() })],
  ])('has its unknown issuer named with the variable, at once: %s', async (code, start) => {
    const refused = await start()
    expect(refused).toFailWith(code)
    expect(refused.errors.join()).toMatch(/issuer is CN=sandbox-ca.*SSL_CERT_FILE/s)
    expect(refused.log).not.toMatch(/can (resolve and )?reach|Waiting for/)
    expect(azure.requests.filter(({ service }) => service !== 'github')).toEqual([])
  })

  test('has the variable of the Azure CLI named when that is what distrusts it', async () => {
    const said = 'ERROR: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: self-signed certificate'
    const programs = { az: `#!/bin/sh\necho '${said}' >&2\nexit 1\n` }
    const refused = await plan({ ...azure.route({ inputs: { 'azure-client-id': '' } }), programs })
    expect(refused).toFailWith('AZURE_SIGN_IN_FAILED')
    expect(refused.errors.join()).toContain('REQUESTS_CA_BUNDLE')
  })
})

describe('a git host', () => {
  let host
  beforeAll(async () => void (host = await startGitHost(cluster.git.create('org/config', smallestFiles()).path)))
  afterAll(() => host.stop())

  const withToken = () => ({ 'gitops-repo-token': host.token })
  const withApp = () => ({
    'gitops-repo-app-id': host.app.appId,
    'gitops-repo-app-installation-id': host.app.installationId,
    'gitops-repo-app-private-key': host.app.privateKey,
  })
  async function warningsOf(env, credential = withToken()) {
    const inputs = {
      'gitops-repo': host.url,
      'gitops-source-root': 'overlays',
      'argocd-admin-users': 'admin@example.com',
      ...credential,
    }
    const run = await plan({ inputs, env, tools: ['kustomize'] })
    expect(run).toSucceed()
    return run.warnings.join()
  }

  test.each(WAYS)('is trusted through %s', async (_, envFor) => {
    expect(await warningsOf(envFor(host.ca))).toBe('')
  })

  test('is trusted for the token of a GitHub App too', async () => {
    expect(await warningsOf(inFile(host.ca), withApp())).toBe('')
  })

  test("stays trusted through git's own settings when SSL_CERT_FILE lacks its authority", async () => {
    const own = inFile(host.ca).SSL_CERT_FILE
    expect(await warningsOf({ ...inFile(other.ca), GIT_SSL_CAINFO: own })).toBe('')
    const config = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'http.sslCAInfo', GIT_CONFIG_VALUE_0: own }
    expect(await warningsOf({ ...inFile(other.ca), ...config })).toBe('')
  })

  test.each([
    ['git', withToken],
    ['the token of a GitHub App', withApp],
  ])('has its unknown issuer named with the input and the variable, for %s', async (_, credential) => {
    expect(await warningsOf({}, credential())).toMatch(/issuer is CN=ca.*gitops-repo-ca.*SSL_CERT_FILE/s)
  })
})
