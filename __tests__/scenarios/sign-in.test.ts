// What the action reports about access to Argo CD, held against what people get when they sign in.
import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { parse, stringify } from 'yaml'
import { ADMIN_GROUP, ARGOCD, commitOverlay, matching } from '../e2e/baseline.ts'
import { encodeData, isTrue } from '../sandbox/api/objects.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { entraError } from '../sandbox/azure/replies.ts'
import { TIME_SCALE } from '../sandbox/back-end.ts'
import { isRolledOut } from '../sandbox/controllers/deployments.ts'
import { useCluster } from '../sandbox/jest.ts'
import { randomSecret } from '../sandbox/openshift.ts'

const SECRET = 'openshift-gitops/argocd-secret'
const SETTINGS = 'openshift-gitops/argocd-cm'
const POLICY = 'openshift-gitops/argocd-rbac-cm'
const SERVER = 'openshift-gitops/openshift-gitops-server'
const CONSOLE_SECRET = 'openshift-config/entra-console-openshift-console'
const MALFORMED = 'p, role:dev, applications, get, allow'

const ADA = { username: 'ada@example.com', groups: [ADMIN_GROUP] }
const BOB = { username: 'bob@example.com', objectId: 'bbbbbbbb-bbbb-4bbb-8bbb-bbbbbbbbbbbb' }
const STRANGER = { username: 'stranger@example.com', objectId: 'cccccccc-cccc-4ccc-8ccc-cccccccccccc' }
const ADMIN = { signedIn: true, admin: true }
const NOBODY = { signedIn: true, admin: false }
const REFUSED = { signedIn: false, admin: false }

/** A cluster, and the ways in which these scenarios act on it. */
function useSignIn(options = {}) {
  const cluster = useCluster(options)
  const azure = useAzure(cluster)
  const dataOf = (id) => cluster.peek('ConfigMap', id)?.data ?? {}
  const run = (inputs = {}) => cluster.run({ inputs, env: azure.env })
  /** The server takes a moment to notice a changed ConfigMap or Secret. */
  async function expectAccess(person, expected) {
    const matches = async () => JSON.stringify(await cluster.signIn(person)) === JSON.stringify(expected)
    await cluster.until(matches, 3_000).catch(() => undefined)
    expect(await cluster.signIn(person)).toEqual(expected)
  }
  return {
    cluster,
    azure,
    dataOf,
    run,
    expectAccess,
    edit: (spec) => cluster.patch('ArgoCD', ARGOCD, { spec }),
    spec: async () => (await cluster.get('ArgoCD', ARGOCD)).spec,
    serverPods: () =>
      cluster
        .peekAll('Pod', 'openshift-gitops')
        .filter(({ metadata }) => metadata.labels['app.kubernetes.io/name'] === 'openshift-gitops-server')
        .map((pod) => [pod.metadata.name, isTrue(pod, 'Ready'), pod.status.containerStatuses?.[0].restartCount]),
    /** Sign-in is broken, verify names that as this drift, and apply mends it. Returns the apply. */
    async expectMended(drift) {
      await expectAccess(ADA, REFUSED)
      const drifted = await run({ mode: 'verify' })
      expect(drifted).toFailWith('DRIFT')
      expect(drifted.errors).toEqual([expect.stringContaining(drift)])
      expect(drifted.outputs['sso-status']).toBe('skipped')
      const mended = await run()
      expect(mended.outputs['sso-status']).toBe('configured')
      await expectAccess(ADA, ADMIN)
      return mended
    },
    async runPrintedCommand(message) {
      const [, words, patch] = /oc (patch .*) -p '(.*)'/.exec(message)
      await cluster.kubectl([...words.split(' '), '-p', patch])
    },
  }
}

describe('the admins', () => {
  const { cluster, run, edit, spec, dataOf, serverPods, expectAccess, runPrintedCommand } = useSignIn()
  const onlyAda = { 'argocd-admin-groups': ADMIN_GROUP }
  const withBob = { ...onlyAda, 'argocd-admin-users': BOB.username }
  let rbac, oidcConfig

  beforeAll(async () => {
    expect(await run(withBob)).toSucceed()
    ;({ rbac, oidcConfig } = await spec())
  })
  afterEach(async () => {
    cluster.gitops.resume()
    await cluster.patch('ConfigMap', POLICY, { data: { 'policy.team.csv': null } })
    await edit({ sso: null, oidcConfig, rbac })
    await expectAccess(ADA, ADMIN)
    await expectAccess(BOB, ADMIN)
    await expectAccess(STRANGER, NOBODY)
  })

  test('lose their rights in the run that revokes them', async () => {
    await expectAccess(BOB, ADMIN)
    const revoked = await run(onlyAda)
    expect(dataOf(POLICY)['policy.csv']).not.toContain(BOB.username)
    expect(revoked).toSucceed()
    await expectAccess(BOB, NOBODY)
    await expectAccess(ADA, ADMIN)
  })

  test('are not reported as revoked while the operator is stopped', async () => {
    cluster.gitops.pause()
    const stalled = await run({ ...onlyAda, timeout: '16s' })
    await expectAccess(BOB, ADMIN)
    expect(stalled).toFailWith('OPERATOR_FAILED')
    expect(stalled.errors[0]).toContain('argocd-rbac-cm')
    expect(stalled.outputs['sso-status']).not.toBe('configured')
    const planned = await run({ ...onlyAda, mode: 'plan' })
    expect(matching(planned.warnings, /argocd-rbac-cm/)).toHaveLength(1)

    cluster.gitops.resume()
    expect(await run({ ...onlyAda, mode: 'verify' })).toSucceed()
    await expectAccess(BOB, NOBODY)
  })

  test("are not reported as revoked while the operator's reconcile fails, under sso off too", async () => {
    await edit({ sso: { provider: 'dex' }, oidcConfig: null })
    const stalled = await run({ ...onlyAda, sso: 'off', timeout: '16s' })
    await expectAccess(BOB, ADMIN)
    expect(stalled).toFailWith('OPERATOR_FAILED')
    expect(stalled.errors[0]).toContain('must supply valid dex configuration')
  })

  test('are named if another rule keeps them admins after their revocation', async () => {
    await cluster.patch('ConfigMap', POLICY, { data: { 'policy.team.csv': `g, ${BOB.username}, role:admin` } })
    const revoked = await run(onlyAda)
    await expectAccess(BOB, ADMIN)
    expect(revoked.warnings).toEqual([expect.stringMatching(/bob@example.com.*still.*policy.team.csv/)])
  })

  test('include every stranger after the default policy is removed, until the printed command is run', async () => {
    await edit({ rbac: { defaultPolicy: 'role:admin' } })
    await expectAccess(STRANGER, ADMIN)
    await edit({ rbac: { defaultPolicy: null } })
    const { warnings } = await run()
    await expectAccess(STRANGER, ADMIN)
    expect(warnings).toEqual([expect.stringContaining('default policy is role:admin')])

    await runPrintedCommand(warnings[0])
    expect((await run()).warnings).toEqual([])
    await expectAccess(STRANGER, NOBODY)
  })

  test('remain after the policy is removed, until the printed command is run', async () => {
    await edit({ rbac: { policy: null } })
    const { warnings } = await run()
    await expectAccess(ADA, ADMIN)
    expect(warnings).toEqual([expect.stringContaining('stay in force')])

    await runPrintedCommand(warnings[0])
    expect((await run()).warnings).toEqual([expect.stringContaining('Nobody who signs in')])
    await expectAccess(ADA, NOBODY)
  })

  test('get their claim although removed scopes are still in force', async () => {
    await edit({ rbac: { scopes: '[email]' } })
    await expectAccess(ADA, NOBODY)
    await edit({ rbac: { scopes: null } })
    expect(await run(onlyAda)).toSucceed()
    await expectAccess(ADA, ADMIN)
  })

  test.each([
    ['by object ID', BOB.objectId.toUpperCase()],
    ['in capitals', 'Bob@Example.com'],
  ])('may be listed %s', async (_, user) => {
    expect(await run({ 'argocd-admin-users': user })).toSucceed()
    await expectAccess(ADA, NOBODY)
    await expectAccess(BOB, ADMIN)
    await expectAccess(STRANGER, NOBODY)
  })

  test('may be a group with a distinguished name, which stays whole', async () => {
    const group = 'CN=Argo Admins,OU=Groups,DC=example,DC=com'
    const inputs = { 'argocd-admin-groups': `${ADMIN_GROUP}\n${group}`, 'argocd-admin-users': BOB.username }
    expect(await run(inputs)).toSucceed()
    await expectAccess({ ...STRANGER, groups: [group] }, ADMIN)
    await expectAccess({ ...STRANGER, groups: ['OU=Groups'] }, NOBODY)
    expect(await run({ ...inputs, mode: 'verify' })).toSucceed()
    expect((await run({ ...withBob, mode: 'verify' })).errors[0]).toContain(`the admins include ${group},`)
  })

  test("draw a warning when a group's name replaces an object ID, in the plan too", async () => {
    const inputs = { ...withBob, 'argocd-admin-groups': 'Platform Team' }
    for (const mode of ['plan', 'apply']) {
      const { warnings } = await run({ ...inputs, mode })
      expect(warnings).toEqual([expect.stringMatching(`Platform Team.*in place of.*${ADMIN_GROUP}`)])
    }
    await expectAccess(ADA, NOBODY)
  })

  test('are locked out by a malformed rule, which fails the run before its first write', async () => {
    await edit({ rbac: { policy: `${rbac.policy}${MALFORMED}\n` } })
    await expectAccess(ADA, NOBODY)
    for (const inputs of [{ mode: 'verify' }, { sso: 'off' }, onlyAda]) {
      const refused = await run(inputs)
      expect(refused).toFailWith('ARGOCD_POLICY_INVALID')
      expect(refused.errors[0]).toContain(MALFORMED)
      expect(refused.writes).toEqual([])
    }
  })

  test('keep their server when a rotation meets a malformed rule that only the ConfigMap has', async () => {
    const pods = serverPods()
    await cluster.patch('ConfigMap', POLICY, { data: { 'policy.team.csv': MALFORMED } })
    await cluster.setExternalAuth('ready', randomSecret())
    const refused = await run({ timeout: '30s' })
    expect(refused).toFailWith('ARGOCD_POLICY_INVALID')
    expect(refused.errors[0]).toContain('policy.team.csv')
    expect(refused.writes).toEqual([])
    expect(serverPods()).toEqual(pods)

    await cluster.patch('ConfigMap', POLICY, { data: { 'policy.team.csv': null } })
    expect(await run()).toSucceed()
  })
})

describe('a sign-in that worked', () => {
  const { cluster, azure, run, edit, spec, dataOf, serverPods, expectAccess, expectMended } = useSignIn()
  let oidcConfig

  /** The run succeeds without saying `configured`, and under `sso: required` it fails before any write. */
  async function expectSkipped(cause, inputs = {}) {
    const skipped = await run({ ...inputs, timeout: `${20 * TIME_SCALE}s` })
    expect(skipped).toSucceed()
    expect(skipped.outputs['sso-status']).toBe('skipped')
    expect(skipped.log).toContain(cause)
    const refused = await run({ sso: 'required' })
    expect(refused).toFailWith('SSO_NOT_READY')
    expect(refused.errors[0]).toContain(cause)
    expect([...skipped.writes, ...refused.writes]).toEqual([])
    return skipped
  }

  beforeAll(async () => {
    expect(await run({ 'argocd-admin-groups': ADMIN_GROUP })).toSucceed()
    ;({ oidcConfig } = await spec())
  })
  afterEach(async () => {
    await cluster.setExternalAuth('ready')
    await cluster.patch('Secret', SECRET, { data: encodeData({ 'oidc.entra.clientSecret': cluster.consoleSecret }) })
    await edit({ oidcConfig, extraConfig: null, server: { enabled: null, replicas: null, route: { enabled: true } } })
    await cluster.until(() => dataOf(SETTINGS)['oidc.config'] === oidcConfig)
    await cluster.until(async () => (await cluster.signIn(ADA)).admin)
    // A server whose settings change twice within a second can lose its port, and no liveness probe runs here.
    await sleep(250 * TIME_SCALE)
  })

  test('follows a rotated secret without a restart', async () => {
    const pods = serverPods()
    await cluster.setExternalAuth('ready', randomSecret())
    const rotated = await expectMended("the console's secret was rotated")
    expect(rotated.writes).toEqual([`patch secrets ${SECRET}`])
    expect((await run()).writes).toEqual([])
    expect(serverPods()).toEqual(pods)
  })

  test('is still configured to verify while Entra accepts the secret from before a rotation', async () => {
    cluster.entraApp.otherSecret = cluster.consoleSecret
    await cluster.setExternalAuth('ready', randomSecret())
    await expectAccess(ADA, ADMIN)
    const drifted = await run({ mode: 'verify' }).finally(() => (cluster.entraApp.otherSecret = undefined))
    expect(drifted).toFailWith('DRIFT')
    expect(drifted.outputs['sso-status']).toBe('configured')

    azure.refuse('client secret', 'reset')
    expect((await run({ mode: 'verify' })).outputs).not.toHaveProperty('sso-status')
  })

  test('is not given a secret that Entra refuses', async () => {
    const wrong = randomSecret()
    cluster.secrets.push(wrong)
    await cluster.patch('Secret', CONSOLE_SECRET, { data: encodeData({ clientSecret: wrong }) })
    await expectSkipped('AADSTS7000215')
    await expectAccess(ADA, ADMIN)
  })

  test('is found by verify to have an expired secret, which an outage of Entra is not taken for', async () => {
    azure.refuse('client secret', entraError(7000222, 'The provided client secret keys are expired.'), 1)
    const expired = await run({ mode: 'verify' })
    expect(expired.outputs['sso-status']).toBe('skipped')
    expect(expired.warnings).toEqual([expect.stringContaining('AADSTS7000222')])

    azure.refuse('client secret', 'reset')
    const unchecked = await run({ mode: 'verify', sso: 'required' })
    expect(unchecked.outputs['sso-status']).toBe('configured')
    expect(unchecked.log).toContain('The client secret was not checked')
  })

  test.each([
    ['removed', undefined],
    ['given one that Entra refuses', ['openid', 'profile', 'groups']],
  ])('is mended without a restart after its scopes are %s', async (_, requestedScopes) => {
    const pods = serverPods()
    await edit({ oidcConfig: stringify({ ...parse(oidcConfig), requestedScopes }) })
    await expectMended('the sign-in settings have the wrong requestedScopes')
    expect(serverPods()).toEqual(pods)
  })

  test('is not configured once extraConfig blanks its settings', async () => {
    await edit({ extraConfig: { 'oidc.config': '' } })
    await expectAccess(ADA, REFUSED)
    await expectSkipped('oidc.config in spec.extraConfig')
  })

  test('is not configured once extraConfig names a URL that Entra does not know', async () => {
    await edit({ extraConfig: { url: 'https://argocd.example.com' } })
    await expectAccess(ADA, REFUSED)
    await expectSkipped('https://argocd.example.com/auth/callback')
  })

  test('is not configured without a Route', async () => {
    await edit({ server: { route: { enabled: false } } })
    await cluster.until(() => dataOf(SETTINGS).url === 'https://openshift-gitops-server')
    await expectAccess(ADA, REFUSED)
    await expectSkipped('spec.server.route.enabled')
  })

  test.each([
    ['spec.server.enabled', { enabled: false }],
    ['spec.server.replicas', { replicas: 0 }],
  ])(
    'is skipped at once when %s switches the server off, which fails the run unless it is ignored',
    async (field, server) => {
      await edit({ server })
      await cluster.until(() => serverPods().length === 0)
      await expectAccess(ADA, REFUSED)
      expect(await run()).toFailWith('CONTROLLER_DOWN')
      const skipped = await expectSkipped(field, { 'ignore-health': 'openshift-gitops-server' })
      expect(skipped.warnings).toEqual([expect.stringContaining("Argo CD's server does not run")])
    },
  )
})

describe('a server that started with Dex', () => {
  /** Gives the settings that a user makes by hand or commits. */
  const settingsFor = ({ entraApp, facts }) => ({
    oidcConfig: stringify({
      name: 'Entra',
      issuer: entraApp.discovery().issuer,
      clientID: facts.entra_client_id,
      clientSecret: '$oidc.entra.clientSecret',
      requestedScopes: ['openid', 'profile', 'email'],
    }),
    rbac: { defaultPolicy: '', policy: `g, ${ADMIN_GROUP}, role:admin\n`, scopes: '[groups]' },
  })

  describe('and then got settings by hand', () => {
    const { cluster, run, edit, dataOf, expectMended } = useSignIn({ delays: { lag: 150 } })

    test('has a URL after a first run that neither waits nor sets up sign-in', async () => {
      const first = await run({ sso: 'off', wait: 'false' })
      expect(first).toSucceed()
      expect(first.outputs['argocd-url']).toMatch(/^https:\/\/openshift-gitops-server-openshift-gitops\./)
    })

    test('is restarted once, although the run has nothing else to change', async () => {
      expect(await run({ sso: 'off' })).toSucceed()
      await cluster.until(() => isRolledOut(cluster.peek('Deployment', SERVER)))
      await cluster.patch('Secret', SECRET, { data: encodeData({ 'oidc.entra.clientSecret': cluster.consoleSecret }) })
      await edit({ sso: null, ...settingsFor(cluster) })
      await cluster.until(() => !dataOf(SETTINGS)['dex.config'])
      await sleep(200 * TIME_SCALE)
      await expectMended('the server has not been restarted since its sign-in settings changed')
      expect((await run()).writes).toEqual([])
    })
  })

  describe('and then got settings from git', () => {
    const { cluster, run, edit, dataOf, expectAccess } = useSignIn()
    const commit = (rule = '') => {
      const { oidcConfig, rbac } = settingsFor(cluster)
      const metadata = { namespace: 'openshift-gitops', name: 'openshift-gitops' }
      const spec = { oidcConfig, rbac: { ...rbac, policy: rbac.policy + rule } }
      return commitOverlay(cluster.git.own, [{ apiVersion: 'argoproj.io/v1beta1', kind: 'ArgoCD', metadata, spec }])
    }
    const sync = (inputs = {}) => run({ 'gitops-repo': cluster.git.own.url, 'gitops-revision': 'main', ...inputs })

    beforeAll(async () => {
      expect(await sync({ sso: 'off' })).toSucceed()
      await cluster.until(() => isRolledOut(cluster.peek('Deployment', SERVER)))
      const { oidcConfig, rbac } = settingsFor(cluster)
      await edit({ rbac })
      await cluster.until(() => dataOf(POLICY)['policy.csv'] === rbac.policy)
      cluster.gitops.pause()
      await edit({ sso: null, oidcConfig })
      commit()
      expect(await sync({ sso: 'off' })).toSucceed()
    })

    test('is restarted by the run after one that copied the secret and gave up', async () => {
      const stalled = await sync({ timeout: '16s' }).finally(() => cluster.gitops.resume())
      expect(stalled).not.toSucceed()
      expect(stalled.writes).toContain(`patch secrets ${SECRET}`)

      expect((await sync()).outputs['sso-status']).toBe('configured')
      await expectAccess(ADA, ADMIN)
      await expectAccess(STRANGER, NOBODY)
      expect((await sync()).writes).toEqual([])
    })

    test('gets the commit that mends its malformed policy', async () => {
      cluster.gitops.resume()
      commit(MALFORMED)
      await cluster.argo.poll()
      await cluster.until(() => dataOf(POLICY)['policy.csv'].includes(MALFORMED))
      expect(await sync({ mode: 'verify' })).toFailWith('ARGOCD_POLICY_INVALID')

      commit()
      expect(await sync()).toSucceed()
      await expectAccess(ADA, ADMIN)
    })
  })
})
