import { existsSync, statSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { parse, stringify } from 'yaml'
import { useAzure } from '../sandbox/azure/jest.ts'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { output } from '../sandbox/execute.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { randomSecret } from '../sandbox/openshift.ts'
import { tool } from '../sandbox/run-folder.ts'

const ELSEWHERE = 'https://api.other.test:6443'

describe('finding a kubeconfig', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  const plan = ({ inputs = {}, ...options } = {}) =>
    cluster.run({ ...options, inputs: { mode: 'plan', kubeconfig: '', ...inputs } })
  const expired = () => {
    cluster.secrets.push(randomSecret())
    return cluster.kubeconfig({ token: cluster.secrets.at(-1) })
  }
  const withPlugin = (exec) =>
    cluster.kubeconfig({ user: { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', ...exec } } })

  test('never picks up a file in the workspace, and says what is lacking', async () => {
    const files = { kubeconfig: cluster.kubeconfig(), '.kube/config': cluster.kubeconfig() }
    const run = await plan({ files })
    expect(run).toFailWith('KUBECONFIG_MISSING')
    expect(run.log).toContain('Azure cannot issue one without azure-client-id')
    expect(run.requests).toEqual([])
  })

  test('refuses a given one for another server, whatever else there is', async () => {
    const inputs = { mode: 'apply', kubeconfig: cluster.kubeconfig(), 'api-url': ELSEWHERE }
    const run = await plan({ inputs, files: { '~/.kube/config': cluster.kubeconfig({ server: ELSEWHERE }) } })
    expect(run).toFailWith('WRONG_CLUSTER')
    expect(run.log).toContain(`it is for ${cluster.url}, not for ${ELSEWHERE}`)
    expect(run.requests).toEqual([])
  })

  test('does not replace a given one whose credential is rejected', async () => {
    const run = await plan({ inputs: { kubeconfig: expired() }, files: { '~/.kube/config': cluster.kubeconfig() } })
    expect(run).toFailWith('API_UNAUTHORIZED')
  })

  test('merges the files of KUBECONFIG ahead of Azure, and exports one that kubectl can use until the post step', async () => {
    const { users, clusters, contexts } = parse(
      cluster.kubeconfig({ ca: '', cluster: { 'certificate-authority': 'ca.crt' } }),
    )
    const files = {
      'one/config': stringify({ clusters, contexts, 'current-context': 'unused' }),
      'one/ca.crt': cluster.ca,
      'two/config': stringify({ users }),
      'three/config': expired(),
      empty: '',
    }
    const env = { ...azure.env, KUBECONFIG: 'missing:empty:one/config:two/config:three/config' }
    const inputs = { 'kube-context': 'admin', 'azure-client-id': azure.entra.clientId, 'export-kubeconfig': 'true' }
    const run = await plan({ inputs, files, env })
    expect(run).toSucceed()
    expect(run.log).toContain('with the kubeconfig in KUBECONFIG')
    expect(azure.identityRequests).toEqual([])

    const path = run.exported.KUBECONFIG
    expect(run.outputs['kubeconfig-path']).toBe(path)
    expect(statSync(path).mode & 0o777).toBe(0o600)
    const namespace = await output(tool('kubectl'), ['get', 'ns/default', '-o', 'name'], {
      env: { KUBECONFIG: path, HOME: run.home },
    })
    expect(namespace.trim()).toBe('namespace/default')
    expect(await run.post()).toSucceed()
    expect(existsSync(path)).toBe(false)
  })

  test('passes over a found one for another server, and a signed-out Azure CLI, and goes on to ~/.kube/config', async () => {
    const files = { other: cluster.kubeconfig({ server: ELSEWHERE }), '~/.kube/config': cluster.kubeconfig() }
    const run = await plan({ files, env: { KUBECONFIG: 'other', ...azure.withCli({ signedIn: false }) } })
    expect(run).toSucceed()
    expect(run.notices).toContainEqual(
      expect.stringContaining(`Passing over the kubeconfig in KUBECONFIG: it is for ${ELSEWHERE}`),
    )
    expect(run.log).toContain('with the kubeconfig ~/.kube/config')
  })

  test('passes over a found one that is rejected, but never on to another cluster', async () => {
    const files = { stale: expired(), '~/.kube/config': cluster.kubeconfig({ server: ELSEWHERE }) }
    const run = await plan({ inputs: { 'cluster-outputs-path': '' }, files, env: { KUBECONFIG: 'stale' } })
    expect(run).toFailWith('API_UNAUTHORIZED')
    expect(run.notices).toEqual([
      expect.stringMatching(/Passing over .*KUBECONFIG.*rejected its credential/),
      expect.stringContaining(`Passing over the kubeconfig ~/.kube/config: it is for ${ELSEWHERE}`),
    ])
  })

  test('runs an exec plugin once', async () => {
    const credential = JSON.stringify({ kind: 'ExecCredential', status: { token: cluster.token } })
    const files = {
      'kube/config': withPlugin({ command: './kubelogin' }),
      'kube/kubelogin': `#!/bin/sh\necho '${credential}'\n`,
    }
    const run = await plan({ inputs: { 'kubeconfig-path': 'kube/config' }, files })
    expect(run).toSucceed()
    expect(run.log.match(/Asking the exec plugin kubelogin/g)).toHaveLength(1)
    expect(run.masks).toContain(cluster.token)
  })

  describe('an exec plugin whose token is rejected', () => {
    /** The plugin gives each of these tokens in turn, and then the last one again. */
    function issuing(tokens, server = cluster.url) {
      const cases = tokens.map(
        (token, index) => `${index === tokens.length - 1 ? '*' : index + 1}) echo '{"status":{"token":"${token}"}}';;`,
      )
      const script = `#!/bin/sh\necho >> "$HOME/calls"\ncase $(grep -c '' "$HOME/calls") in\n${cases.join('\n')}\nesac\n`
      const kubeconfig = cluster.kubeconfig({ server, user: { exec: { command: './kubelogin' } } })
      const files = { 'kube/config': kubeconfig, 'kube/kubelogin': script }
      return plan({ inputs: { 'kubeconfig-path': 'kube/config', 'api-url': server }, files })
    }
    const calls = (run) => run.log.match(/Asking the exec plugin/g).length

    test('at the start is asked again, once', async () => {
      const run = await issuing([randomSecret(), cluster.token])
      expect(run).toSucceed()
      const refused = await issuing([randomSecret()])
      expect(refused).toFailWith('API_UNAUTHORIZED')
      expect([calls(run), calls(refused)]).toEqual([2, 2])
    })

    test('during the run is asked again, once for all the requests that were refused', async () => {
      const revoked = await cluster.tokenFor(READ_ONLY)
      const faultFor = ({ url, headers }) =>
        url !== '/api' && headers.authorization.includes(revoked) ? '401' : undefined
      const proxy = await startFaultProxy(cluster, { faultFor })
      const run = await issuing([revoked, cluster.token], proxy.url).finally(proxy.stop)
      expect(run).toSucceed()
      expect(proxy.faults.length).toBeGreaterThan(1)
      expect(calls(run)).toBe(2)
    })
  })

  test.each([
    ['exec plugin kubelogin: it is not installed', { command: 'kubelogin' }],
    ['it said: Enter the code', { command: 'sh', args: ['-c', 'echo Enter the code >&2; exec sleep 60'] }],
  ])('names a plugin that is missing or hangs: %s', async (text, exec) => {
    const run = await plan({ inputs: { kubeconfig: withPlugin(exec), timeout: '3s' } })
    expect(run).toFailWith('EXEC_PLUGIN_FAILED')
    expect(run.log).toContain(text)
  })
})
