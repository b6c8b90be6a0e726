import { beforeAll, describe, expect, test } from '@jest/globals'
import { encodeData } from '../sandbox/api/objects.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { azureError } from '../sandbox/azure/replies.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { useCluster } from '../sandbox/jest.ts'
import { CONSOLE_SECRET, randomSecret } from '../sandbox/openshift.ts'
import { nightlyInputs } from '../sandbox/verify-role.ts'
import { ADMIN_GROUP, changesOf } from './baseline.ts'

const NAME = 'entra-console-client-secret'
const DAY_MS = 86_400_000
const NO_ROLE = azureError(403, 'Forbidden', 'Caller is not authorized.', 'ForbiddenByRbac')
const GRANT = new RegExp(`az role assignment create .*/secrets/${NAME}`)

function useRuns(options) {
  const cluster = useCluster(options)
  const azure = useAzure(cluster)
  beforeAll(() => void cluster.vault.set(NAME, `${cluster.consoleSecret}\n`))
  const run = (inputs = {}, env = {}) => {
    const given = {
      kubeconfig: cluster.kubeconfig(),
      'pull-secret': cluster.pullSecret,
      'cluster-admin-groups': ADMIN_GROUP,
    }
    const files = { 'outputs.json': cluster.outputs({ entra_client_secret_name: NAME }) }
    return cluster.run(azure.route({ inputs: { ...given, ...inputs }, env, files }))
  }
  /** Puts a new secret into the vault, and returns it. */
  const store = () => {
    const secret = randomSecret()
    cluster.secrets.push(secret)
    cluster.vault.set(NAME, secret)
    return secret
  }
  const rotate = () => {
    cluster.entraApp.otherSecret = cluster.console.clientSecret
    cluster.consoleSecret = store()
  }
  return { cluster, azure, run, store, rotate }
}

describe('a cluster whose console lacks its client secret', () => {
  const { cluster, azure, run, store, rotate } = useRuns({ externalAuth: 'dangling' })
  const person = { username: 'admin@example.com', groups: [ADMIN_GROUP] }

  test('is warned at once, with the command, if the identity may not read it', async () => {
    azure.refuse('vault', NO_ROLE)
    const planned = await run({ mode: 'plan' })
    expect(planned).toSucceed()
    expect(planned.warnings).toEqual([expect.stringMatching(GRANT)])
    expect(planned.outputs).toMatchObject({ 'console-status': 'unavailable', 'sso-status': 'skipped' })
    expect(azure.count('vault')).toBe(1)
  })

  test('fails its preflight for that under sso: required', async () => {
    azure.refuse('vault', NO_ROLE)
    const refused = await run({ sso: 'required', timeout: '6s' })
    expect(refused).toFailWith('KEY_VAULT_FORBIDDEN')
    expect(refused.errors).toEqual([expect.stringMatching(GRANT)])
    expect(refused.writes).toEqual([])
  })

  test('is left alone under sso: off', async () => {
    const planned = await run({ mode: 'plan', sso: 'off' })
    expect(planned.outputs['console-status']).toBe('skipped')
    expect(changesOf(planned)).not.toContain(`Secret ${CONSOLE_SECRET}`)
    expect(azure.count('vault')).toBe(0)
  })

  test('is planned with the Secret and with the sign-in to Argo CD', async () => {
    const planned = await run({ mode: 'plan', sso: 'required' })
    expect(planned).toSucceed()
    expect(changesOf(planned)).toContain(`Secret ${CONSOLE_SECRET}`)
    expect(planned.outputs).toMatchObject({ 'console-status': 'unknown', 'sso-status': 'configured' })
  })

  test('is planned with the Secret under Flux too', async () => {
    await addFlux(cluster)
    const planned = await run({ mode: 'plan', sso: 'required', engine: 'flux' })
    expect(planned).toSucceed()
    expect(changesOf(planned)).toContain(`Secret ${CONSOLE_SECRET}`)
  })

  test('gets a console, an admin and the sign-in to Argo CD in one run', async () => {
    const first = await run({ sso: 'required' })
    expect(first).toSucceed()
    expect(first.warnings).toEqual([])
    expect(first.outputs).toMatchObject({
      'console-url': 'https://console-openshift-console.apps.aro.sandbox.sandbox.test',
      'console-status': 'available',
      'sso-status': 'configured',
    })
    expect(first.writes.slice(0, 2)).toContain(`patch secrets ${CONSOLE_SECRET}`)
    expect(cluster.console.clientSecret).toBe(cluster.consoleSecret)
    expect(await cluster.signIn(person)).toEqual({ signedIn: true, admin: true })
    expect((await run()).writes).toEqual([])
  })

  test('has a rotation in the vault named by verify, and carried to both by the next apply', async () => {
    rotate()
    const drifted = await run({ mode: 'verify' })
    expect(drifted).toFailWith('DRIFT')
    expect(drifted.errors[0]).toContain('rotated in Key Vault')

    expect(await run()).toSucceed()
    expect(cluster.console.clientSecret).toBe(cluster.consoleSecret)
    cluster.entraApp.otherSecret = undefined
    expect(await cluster.signIn(person)).toEqual({ signedIn: true, admin: true })
  })

  test('keeps its secret when Entra refuses the one in the vault', async () => {
    store()
    const [warned, refused] = [await run(), await run({ sso: 'required' })]
    cluster.vault.set(NAME, cluster.consoleSecret)
    expect(warned.warnings).toEqual([
      expect.stringContaining(`Entra refuses the client secret in Key Vault secret sandbox-kv/${NAME}`),
    ])
    expect(warned.outputs['console-status']).toBe('available')
    expect(refused).toFailWith('SSO_NOT_READY')
    expect([...warned.writes, ...refused.writes]).toEqual([])
  })

  test("keeps its secret while Entra does not confirm the vault's", async () => {
    store()
    azure.refuse('client secret', { status: 503, body: '' })
    const warned = await run()
    cluster.vault.set(NAME, cluster.consoleSecret)
    expect(warned.warnings).toEqual([expect.stringContaining('Entra has not confirmed the new client secret')])
    expect(warned.writes).toEqual([])
  })

  test("is warned a month before the vault's expiry date", async () => {
    const warningsAt = async (days) => {
      azure.keyVault.expiries.set(NAME, Date.now() + days * DAY_MS)
      const verified = await run({ mode: 'verify', sso: 'required' }).finally(() => azure.keyVault.expiries.clear())
      expect(verified).toSucceed()
      return verified.warnings
    }
    expect(await warningsAt(32)).toEqual([])
    expect(await warningsAt(29)).toEqual([expect.stringMatching(/expires on \d{4}-\d\d-\d\d/)])
  })

  test('has an expired secret caught by verify, also without the right to read Secrets', async () => {
    const valid = cluster.consoleSecret
    cluster.consoleSecret = randomSecret()
    const warned = await run({ mode: 'verify' })
    const refused = await run({ ...(await nightlyInputs(cluster)), sso: 'required' })
    cluster.consoleSecret = valid
    expect(warned).toSucceed()
    expect(warned.warnings).toEqual([expect.stringContaining('Entra refuses the client secret')])
    expect(warned.outputs).toMatchObject({ 'console-status': 'unavailable', 'sso-status': 'skipped' })
    expect(refused).toFailWith('SSO_NOT_READY')
  })

  test('is not taken to have a new secret while its status is from before', async () => {
    cluster.console.isPaused = true
    rotate()
    const refused = await run({ sso: 'required', timeout: '10s' })
    expect(refused).toFailWith('SSO_NOT_READY')
    expect(refused.errors[0]).toContain('has not been rolled out with its new client secret')
    expect(refused.outputs['console-status']).toBe('unavailable')
  })

  test.each(['Degraded', 'Progressing'])('is not available while it is Available and %s', async (type) => {
    cluster.console.isPaused = true
    const { oidcClients } = (await cluster.get('Authentication', 'cluster')).status
    for (const one of oidcClients[0].conditions) one.status = ['Available', type].includes(one.type) ? 'True' : 'False'
    await cluster.patchStatus('Authentication', 'cluster', { oidcClients })
    const warned = await run({ mode: 'verify' })
    expect(warned).toSucceed()
    expect(warned.warnings).toEqual([expect.stringContaining(`OIDC client is ${type}`)])
    expect(await run({ mode: 'verify', sso: 'required', timeout: '6s' })).toFailWith('SSO_NOT_READY')
  })

  test('is of unknown status, with a notice, if the cluster reports none', async () => {
    cluster.console.isPaused = true
    await cluster.patchStatus('Authentication', 'cluster', { oidcClients: [] })
    const verified = await run({ mode: 'verify', sso: 'required' })
    expect(verified.outputs).toMatchObject({ status: 'succeeded', 'console-status': 'unknown' })
    expect(verified.notices).toContainEqual(expect.stringContaining("Not checked: the console's sign-in"))
  })

  test('keeps a value that someone has put there since', async () => {
    cluster.console.isPaused = false
    const clientSecret = cluster.entraApp.otherSecret
    await cluster.patch('Secret', CONSOLE_SECRET, { data: encodeData({ clientSecret }) })
    await cluster.settle()
    expect((await run()).warnings).toEqual([expect.stringContaining('Someone else made it, so it stays')])
    expect(await cluster.secretData(CONSOLE_SECRET)).toEqual({ clientSecret })
  })
})

describe("a workflow of the first release, on a cluster that upstream's script has finished", () => {
  const { azure, run } = useRuns()

  test('is only warned of the role that it lacks, even under sso: required', async () => {
    azure.refuse('vault', NO_ROLE)
    const planned = await run({ mode: 'plan', sso: 'required' })
    expect(planned).toSucceed()
    expect(planned.warnings).toEqual([expect.stringMatching(GRANT)])
    expect(azure.count('vault')).toBe(1)
  })

  test.each([
    ['Azure identity', { 'azure-client-id': '' }, {}],
    ['OIDC token', {}, { ACTIONS_ID_TOKEN_REQUEST_URL: undefined }],
  ])('gets only a notice if it has no %s', async (_, inputs, env) => {
    const planned = await run({ mode: 'plan', sso: 'required', ...inputs }, env)
    expect(planned.outputs).toMatchObject({ status: 'succeeded', 'console-status': 'available' })
    expect(planned.warnings).toEqual([])
    expect(planned.notices).toContainEqual(expect.stringContaining('client secret in Key Vault'))
  })
})
