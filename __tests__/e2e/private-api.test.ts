import { createServer } from 'node:net'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { output } from '../sandbox/execute.ts'
import { useCluster } from '../sandbox/jest.ts'
import { startHttpProxy } from '../sandbox/network/http-proxy.ts'
import { closedPort, listen } from '../sandbox/network/ports.ts'
import { startSshTunnel } from '../sandbox/network/ssh-tunnel.ts'
import { randomSecret } from '../sandbox/openshift.ts'
import { tool } from '../sandbox/run-folder.ts'

const PRIVATE_API = 'https://api.sandbox.test:6443'
// A label this long does not fit in a DNS query, so the resolver fails without sending one.
const UNRESOLVABLE_HOST = `${'x'.repeat(64)}.invalid`
const WAYS_IN = /runner in its VNet.*ssh .*-D.*sshuttle/s

const cluster = useCluster()

function plan(server, { inputs = {}, fields = {}, ...options } = {}) {
  const kubeconfig = cluster.kubeconfig({ server, cluster: fields })
  return cluster.run({ ...options, inputs: { mode: 'plan', kubeconfig, 'api-url': server, ...inputs } })
}

function kubectlAfter({ exported, home }) {
  return output(tool('kubectl'), ['get', '--raw', '/api'], { env: { KUBECONFIG: exported.KUBECONFIG, HOME: home } })
}

describe('through ssh -D to a jump host', () => {
  let tunnel
  beforeAll(async () => void (tunnel = await startSshTunnel()))
  afterAll(() => tunnel?.stop())

  test("the jump host resolves the API's name, for the action and for kubectl after it", async () => {
    const inputs = { 'api-proxy-url': tunnel.url, 'export-kubeconfig': 'true' }
    const run = await plan(`https://localhost:${cluster.port}`, {
      inputs,
      fields: { 'proxy-url': cluster.git.proxyUrl },
    })
    expect(run).toSucceed()
    expect(new Set(tunnel.destinations())).toEqual(new Set([`localhost:${cluster.port}`]))

    const before = tunnel.destinations().length
    expect(await kubectlAfter(run)).toContain('APIVersions')
    expect(tunnel.destinations().length).toBeGreaterThan(before)
  })

  test('an API that the jump host cannot reach is told from a tunnel that is down', async () => {
    const inputs = { 'api-proxy-url': tunnel.url, timeout: '3s' }
    const run = await plan(`https://127.0.0.1:${await closedPort()}`, { inputs })
    expect(run).toFailWith('API_UNREACHABLE')
    expect(run.errors.join()).toContain(`the proxy ${tunnel.url} (api-proxy-url) did not get through`)
  })
})

describe('through an HTTP proxy with a password', () => {
  const password = randomSecret()
  let proxy, url
  beforeAll(async () => {
    cluster.secrets.push(password)
    proxy = await startHttpProxy({ 'api.sandbox.test': cluster.port }, { credentials: `runner:${password}` })
    url = proxy.url.replace('//', `//runner:${password}@`)
  })
  afterAll(() => proxy.stop())

  test("the kubeconfig's proxy-url beats HTTPS_PROXY and NO_PROXY", async () => {
    const run = await plan(PRIVATE_API, { fields: { 'proxy-url': url }, env: { NO_PROXY: 'sandbox.test' } })
    expect(run).toSucceed()
    expect(run.log).toContain(`through the proxy ${proxy.url} (the kubeconfig's proxy-url)`)
  })

  test('HTTPS_PROXY serves last, and is in the exported kubeconfig', async () => {
    const run = await plan(PRIVATE_API, { inputs: { 'export-kubeconfig': 'true' }, env: { HTTPS_PROXY: url } })
    expect(run).toSucceed()
    expect(run.log).toContain(`through the proxy ${proxy.url} (HTTPS_PROXY)`)
    expect(await kubectlAfter(run)).toContain('APIVersions')
  })
})

describe('an API that cannot be reached', () => {
  test('DNS, with NO_PROXY keeping the request from the proxy', async () => {
    const run = await plan(`https://${UNRESOLVABLE_HOST}`, { inputs: { timeout: '3s' }, env: { NO_PROXY: '.invalid' } })
    expect(run).toFailWith('API_UNREACHABLE')
    expect(run.errors.join()).toContain('DNS: its name does not resolve')
    expect(run.log).toMatch(WAYS_IN)
  })

  test('silence is a missing route for a private API, and a list of allowed addresses for a public one', async () => {
    const silent = await listen(createServer())
    const runs = ['private', 'public'].map((visibility) =>
      plan(`https://127.0.0.1:${silent.port}`, { inputs: { 'api-visibility': visibility, timeout: '8s' } }),
    )
    const [privateApi, publicApi] = await Promise.all(runs).finally(silent.stop)
    expect(privateApi).toFailWith('API_UNREACHABLE')
    expect(privateApi.errors.join()).toContain('route: the API is private')
    expect(publicApi).toFailWith('API_UNREACHABLE')
    expect(publicApi.errors.join()).toMatch(/allowed addresses: .*authorized CIDRs/s)
  })

  test('TLS', async () => {
    const run = await plan(cluster.url, { fields: { 'certificate-authority-data': undefined } })
    expect(run).toFailWith('API_TLS')
    expect(run.errors.join()).toContain('not from an authority that the runner trusts')
    expect(run.requests).toEqual([])
  })
})
