import { describe, expect, test } from '@jest/globals'
import { useCluster } from '../sandbox/jest.ts'
import { randomSecret } from '../sandbox/openshift.ts'
import { ADMIN_GROUP, ARGOCD, matching } from './baseline.ts'

const NO_ADMIN = expect.stringContaining('Nobody who signs in to the console is a cluster-admin')

describe('sign-in on a cluster whose console secret comes later', () => {
  const cluster = useCluster({ externalAuth: 'dangling' })
  const run = (inputs = {}) => cluster.run({ inputs: { 'cluster-outputs-path': '', ...inputs } })
  const spec = async () => (await cluster.get('ArgoCD', ARGOCD)).spec
  const starts = () => cluster.gitops.serverStarts.length

  test('is planned with no warning about a policy that does not exist yet', async () => {
    const planned = await run({ mode: 'plan', 'argocd-admin-groups': ADMIN_GROUP })
    expect(planned.warnings).toEqual([expect.stringContaining('has no clientSecret yet'), NO_ADMIN])
  })

  test('is skipped with a warning, and no wait depends on the Pending Argo CD phase', async () => {
    const first = await run()
    expect(first).toSucceed()
    expect(first.outputs['sso-status']).toBe('skipped')
    expect(first.warnings).toEqual([
      expect.stringContaining('entra-console-openshift-console has no clientSecret yet'),
      NO_ADMIN,
    ])
    expect((await cluster.get('ArgoCD', ARGOCD)).status.phase).toBe('Pending')
    expect((await spec()).sso.provider).toBe('dex')
  })

  test('is left alone when it is off', async () => {
    await cluster.setExternalAuth('ready')
    const off = await run({ sso: 'off' })
    expect(off.outputs).toMatchObject({ status: 'succeeded', 'sso-status': 'off' })
    expect(off.writes).toEqual([])
  })

  test("does not replace someone's own OIDC settings", async () => {
    const { sso } = await spec()
    await cluster.patch('ArgoCD', ARGOCD, { spec: { sso: null, oidcConfig: 'name: Okta\nclientSecret: $okta' } })
    const skipped = await run()
    expect(skipped.warnings).toEqual([expect.stringContaining('OIDC settings that someone else made')])
    expect(skipped.writes).toEqual([])
    await cluster.patch('ArgoCD', ARGOCD, { spec: { sso, oidcConfig: null } })
    await cluster.settle()
  })

  test('is completed by a later run, in the order that keeps it working, and that run says who is not admin', async () => {
    const later = await run({ sso: 'required' })
    expect(later.outputs).toMatchObject({ status: 'succeeded', 'sso-status': 'configured' })
    expect(later.writes).toEqual([
      'patch secrets openshift-gitops/argocd-secret',
      `patch argocds ${ARGOCD}`,
      `patch argocds ${ARGOCD}`,
    ])
    expect(cluster.gitops.serverStarts.at(-1).withDex).toBe(false)
    expect(cluster.gitops.signInWorks).toBe(true)
    expect(later.warnings).toEqual([expect.stringContaining('Nobody who signs in through Entra is an Argo CD admin')])
  })

  test("gets admins in one block beside other people's rules, with no restart", async () => {
    const before = starts()
    await cluster.patch('ArgoCD', ARGOCD, {
      spec: { rbac: { policy: 'g, auditors, role:readonly', scopes: '[groups, email]' } },
    })
    expect(await run({ 'argocd-admin-groups': ADMIN_GROUP, 'argocd-admin-users': 'first@example.com' })).toSucceed()
    const { rbac } = await spec()
    expect(matching(rbac.policy.split('\n'), /^g/)).toEqual([
      'g, auditors, role:readonly',
      `g, ${ADMIN_GROUP}, role:admin`,
      'g, first@example.com, role:admin',
    ])
    expect(rbac.scopes).toBe('[groups, email, preferred_username]')
    expect(starts()).toBe(before)
  })

  test('revokes an admin who is no longer given, and keeps them all when none are', async () => {
    expect(await run({ 'argocd-admin-users': 'second@example.com' })).toSucceed()
    expect(matching((await spec()).rbac.policy.split('\n'), /role:admin/)).toEqual([
      'g, second@example.com, role:admin',
    ])
    expect((await run()).writes).toEqual([])
  })

  test('takes an address that is listed only with capitals for no drift, and adds it in lower case', async () => {
    const inputs = { 'argocd-admin-users': 'Second@example.com' }
    const policy = (await spec()).rbac.policy.replace('second@', 'Second@')
    await cluster.patch('ArgoCD', ARGOCD, { spec: { rbac: { policy } } })
    const verified = await run({ ...inputs, mode: 'verify' })
    expect(verified).toSucceed()
    expect(verified.log).toContain('is not also listed as second@example.com')
    expect(await run(inputs)).toSucceed()
    expect(await cluster.signIn({ username: 'second@example.com' })).toEqual({ signedIn: true, admin: true })
  })

  test('follows a rotated secret with no restart, and warns of an open policy and a missing callback', async () => {
    const before = starts()
    await cluster.setExternalAuth('ready', randomSecret())
    await cluster.patch('ArgoCD', ARGOCD, { spec: { rbac: { defaultPolicy: 'role:readonly' } } })
    const rotated = await run({
      'cluster-outputs': JSON.stringify({
        cluster_name: 'sandbox',
        entra_web_redirect_uris: ['https://console.example.com/auth/callback'],
      }),
    })
    expect(rotated).toSucceed()
    expect((await cluster.secretData('openshift-gitops/argocd-secret'))['oidc.entra.clientSecret']).toBe(
      cluster.consoleSecret,
    )
    expect(starts()).toBe(before)
    expect(rotated.warnings).toEqual([
      expect.stringContaining('default policy is role:readonly'),
      expect.stringContaining(`add ${rotated.outputs['argocd-url']}/auth/callback to entra_web_redirect_uris`),
    ])
  })
})
