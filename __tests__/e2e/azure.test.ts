import { dirname } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { SUBJECT } from '../sandbox/azure/entra.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { azureError, entraError } from '../sandbox/azure/replies.ts'
import { useCluster } from '../sandbox/jest.ts'
import { closedPort } from '../sandbox/network/ports.ts'
import { assertNoLeak, filesUnder } from '../sandbox/runner/leaks.ts'

const PULL_SECRET = 'kube-system/additional-pull-secret'

describe('a workflow with no stored secret', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  const run = (options) => cluster.run(azure.route(options))
  const services = () => azure.requests.map(({ service }) => service)

  test('is told to add id-token: write', async () => {
    const refused = await run({ env: { ACTIONS_ID_TOKEN_REQUEST_URL: undefined } })
    expect(refused).toFailWith('AZURE_OIDC_UNAVAILABLE')
    expect(refused.log).toContain('id-token: write')
    expect(azure.requests).toEqual([])
  })

  test('is shown its real subject and the command that trusts it', async () => {
    azure.entra.trusted = ['repo:org/infrastructure:ref:refs/heads/main']
    const inputs = { timeout: '4s' }
    const refused = await run({ inputs }).finally(() => (azure.entra.trusted = [SUBJECT]))
    expect(refused).toFailWith('AZURE_SIGN_IN_FAILED')
    expect(refused.log).toMatch(new RegExp(`az identity federated-credential create .* --subject '${SUBJECT}'`))
  })

  test('asks for no credential when Azure knows the cluster by another API URL', async () => {
    const refused = await run({ inputs: { 'api-url': 'https://api.other.test' } })
    expect(refused).toFailWith('WRONG_CLUSTER')
    expect(services()).toEqual(['github', 'entra', 'cluster'])
  })

  test('asks for no credential that the runner could not use', async () => {
    const inputs = { 'api-proxy-url': `socks5://127.0.0.1:${await closedPort()}`, timeout: '5s' }
    const refused = await run({ inputs })
    expect(refused).toFailWith('API_UNREACHABLE')
    expect(services()).toEqual(['github', 'entra', 'cluster'])
  })

  test("uses an earlier step's Azure CLI sign-in when there is no client ID", async () => {
    const planned = await run({
      inputs: { 'azure-client-id': '', mode: 'plan' },
      env: azure.withCli({ signedIn: true }),
    })
    expect(planned).toSucceed()
    expect(planned.log).toContain('Signed in to Azure through the Azure CLI')
    expect(services()).toEqual(expect.arrayContaining(['credential', 'vault']))
    expect(azure.count('github')).toBe(0)
  })

  test('uses a managed identity that the Azure CLI has signed in as, which refuses to be given a tenant', async () => {
    const env = azure.withCli({ signedIn: true, isManagedIdentity: true })
    expect(await run({ inputs: { 'azure-client-id': '', mode: 'plan' }, env })).toSucceed()
    expect(services()).toEqual(expect.arrayContaining(['credential', 'vault']))
  })

  test('reads the vault when the tenant is given as a domain', async () => {
    const inputs = { mode: 'plan', kubeconfig: cluster.kubeconfig(), 'tenant-id': azure.entra.domain }
    expect(await run({ inputs })).toSucceed()
    expect(azure.count('vault')).toBe(1)
  })

  test.each(['Failed', 'Canceled'])('goes on with a warning when a working cluster is %s', async (state) => {
    azure.arm.states = [state]
    const planned = await run({ inputs: { mode: 'plan', sso: 'off' } }).finally(
      () => (azure.arm.states = ['Succeeded']),
    )
    expect(planned).toSucceed()
    expect(planned.warnings).toEqual([expect.stringMatching(new RegExp(`is ${state}.*az resource show`, 's'))])
  })

  test.each(['plan', 'verify'])(
    'in %s, does not outwait an update, and is told how to do without Azure',
    async (mode) => {
      azure.arm.states = ['Updating']
      const refused = await run({ inputs: { mode, timeout: '6s' } }).finally(() => (azure.arm.states = ['Succeeded']))
      expect(refused).toFailWith('AZURE_CLUSTER_UNAVAILABLE')
      expect(refused.errors).toEqual([expect.stringMatching(/it is Updating.*pass a kubeconfig/s)])
      expect(azure.count('credential')).toBe(0)
    },
  )

  test('bootstraps a cluster that is still provisioning, while its trust and its role propagate', async () => {
    azure.arm.states = ['Provisioning', 'Succeeded']
    azure.refuse('entra', entraError(70021, 'No matching federated identity record found.'), 1)
    azure.refuse('credential', azureError(409, 'Conflict', 'The cluster is Updating.'), 1)
    azure.refuse('vault', azureError(403, 'Forbidden', 'Caller is not authorized.', 'ForbiddenByRbac'), 1)
    // Azure comes before ~/.kube/config.
    const done = await run({ files: { '~/.kube/config': cluster.kubeconfig() } })

    expect(done).toSucceed()
    expect(done.outputs).toMatchObject({ 'sync-status': 'Synced', 'health-status': 'Healthy', 'api-url': cluster.url })
    expect(done.log).toMatch(/AADSTS70021.*it is Provisioning.*Updating.*Azure issued.*Key Vault Secrets User/s)
    expect(JSON.parse((await cluster.secretData(PULL_SECRET))['.dockerconfigjson'])).toEqual(
      JSON.parse(cluster.pullSecret),
    )

    const writers = done.requests.filter(({ verb }) => verb === 'patch').map(({ user }) => user)
    expect(new Set(writers)).toEqual(new Set(['system:customer-break-glass:system-admin']))
    expect([azure.count('credential'), azure.count('result'), azure.count('unknown')]).toEqual([2, 1, 0])
    expect([azure.count('github'), azure.count('entra')]).toEqual([3, 3])

    const key = done.masks
      .map((mask) => Buffer.from(mask, 'base64').toString())
      .find((text) => text.includes('PRIVATE KEY'))
    expect(key).toBeDefined()
    assertNoLeak([key], { log: done.log, ...filesUnder(dirname(done.workspace)) })
  })
})
