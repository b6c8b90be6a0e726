import { describe, expect, test } from '@jest/globals'
import { useCluster } from '../sandbox/jest.ts'
import { ADMIN_GROUP, ARGOCD, commitOverlay, matching } from './baseline.ts'

const GROUPS = 'aro-gitops-bootstrap-cluster-admin-groups'
const USERS = 'aro-gitops-bootstrap-cluster-admin-users'
const NOBODY = /Nobody who signs in to the console/
const USER = 'admin@example.com'

describe("a cluster's admins", () => {
  const cluster = useCluster()
  const run = (inputs = {}) => cluster.run({ inputs })
  const bound = async (name) => (await cluster.get('ClusterRoleBinding', name)).subjects?.map(({ name }) => name) ?? []
  const ofArgoCd = async () =>
    (await cluster.get('ArgoCD', ARGOCD)).spec.rbac.policy.match(/(?<=^g, )[^,]*[@9][^,]*/gm) ?? []
  const isAdmin = (...who) =>
    cluster.kubectl(['auth', 'can-i', '*', '*', ...who]).then(
      () => true,
      () => false,
    )
  const mapClaims = async (claimMappings) => {
    const [provider] = (await cluster.get('Authentication', 'cluster')).spec.oidcProviders
    await cluster.patch('Authentication', 'cluster', { spec: { oidcProviders: [{ ...provider, claimMappings }] } })
    return provider.issuer.issuerURL
  }

  test("are bound, and are Argo CD's admins too, beside upstream's binding", async () => {
    const inputs = { 'cluster-admin-groups': ADMIN_GROUP, 'cluster-admin-users': 'Admin@example.com' }
    const first = await run(inputs)
    expect(first).toSucceed()
    expect(first.warnings).toEqual([])
    expect([
      await isAdmin('--as', 'a', '--as-group', ADMIN_GROUP),
      await isAdmin('--as', USER),
      await isAdmin('--as', 'a'),
    ]).toEqual([true, true, false])
    expect(await ofArgoCd()).toEqual([ADMIN_GROUP, 'Admin@example.com', USER])
    expect(await bound('entra-cluster-admin')).toEqual(['deployer@example.com'])
    expect([...(await run(inputs)).writes, ...(await run()).writes]).toEqual([])
  })

  test('stay, in Argo CD too, while only the other list is given', async () => {
    const again = await run({ 'cluster-admin-groups': ADMIN_GROUP })
    expect(again.writes).toEqual([])
    expect(again.notices).toContainEqual(expect.stringContaining('cluster-admin-users is not given, so these stay'))
  })

  test('lose a subject that someone has added, which verify names', async () => {
    const { subjects } = await cluster.get('ClusterRoleBinding', GROUPS)
    await cluster.patch('ClusterRoleBinding', GROUPS, { subjects: [...subjects, { kind: 'Group', name: 'others' }] })
    expect(await run({ 'cluster-admin-groups': ADMIN_GROUP, mode: 'verify' })).toFailWith('DRIFT')
    expect(await run({ 'cluster-admin-groups': ADMIN_GROUP })).toSucceed()
    expect(await bound(GROUPS)).toEqual([ADMIN_GROUP])
  })

  test("get the prefixes of the live claim mappings, which Argo CD's admins do not", async () => {
    const inputs = { 'cluster-admin-groups': ADMIN_GROUP, 'cluster-admin-users': USER }
    const issuer = await mapClaims({
      username: { claim: 'preferred_username' },
      groups: { claim: 'groups', prefix: 'entra:' },
    })
    expect(await run(inputs)).toSucceed()
    expect([await bound(GROUPS), await bound(USERS)]).toEqual([[`entra:${ADMIN_GROUP}`], [`${issuer}#${USER}`]])
    expect(await ofArgoCd()).toEqual([ADMIN_GROUP, USER])

    for (const [username, name] of [
      [{ claim: 'upn', prefixPolicy: 'Prefix', prefix: { prefixString: 'oidc-' } }, `oidc-${USER}`],
      [{ claim: 'email' }, USER],
    ]) {
      await mapClaims({ username, groups: { claim: 'groups' } })
      expect(await run({ ...inputs, wait: 'false' })).toSucceed()
      expect(await bound(USERS)).toEqual([name])
    }
  })

  test('draw a warning if no token will name them so', async () => {
    const inputs = { 'cluster-admin-groups': 'Platform Team', 'cluster-admin-users': ADMIN_GROUP, mode: 'plan' }
    expect(matching((await run(inputs)).warnings, /may get no rights/)).toHaveLength(2)

    await mapClaims({ username: { claim: 'sub' } })
    const unmapped = await run({ ...inputs, 'cluster-admin-users': 'other@example.com' })
    await mapClaims({ username: { claim: 'email' }, groups: { claim: 'groups' } })
    expect(matching(unmapped.warnings, /maps no claim to groups|goes by the claim sub/)).toHaveLength(2)
  })

  test('give way in Argo CD to its own inputs, whose last admin none revokes', async () => {
    expect(await run({ 'cluster-admin-groups': ADMIN_GROUP, 'argocd-admin-users': 'argo@example.com' })).toSucceed()
    expect(await ofArgoCd()).toEqual(['argo@example.com'])
    expect(await run({ 'cluster-admin-groups': ADMIN_GROUP, 'argocd-admin-users': 'none' })).toSucceed()
    expect(await cluster.signIn({ username: 'argo@example.com' })).toEqual({ signedIn: true, admin: false })
    expect(await bound(GROUPS)).toEqual([ADMIN_GROUP])
  })

  test('are revoked by none, with a warning once nobody is left', async () => {
    const inputs = { 'cluster-admin-groups': 'none', 'cluster-admin-users': 'none' }
    expect(matching((await run({ ...inputs, mode: 'plan' })).warnings, NOBODY)).toEqual([])
    await cluster.remove('ClusterRoleBinding', 'entra-cluster-admin')
    const revoked = await run(inputs)
    expect(revoked).toSucceed()
    expect(matching(revoked.warnings, NOBODY)).toHaveLength(1)
    expect([await isAdmin('--as', 'a', '--as-group', ADMIN_GROUP), await isAdmin('--as', USER)]).toEqual([false, false])
    expect((await run(inputs)).writes).toEqual([])
    expect(await run({ ...inputs, mode: 'verify' })).toSucceed()
  })

  test('may come from git, which spares that warning', async () => {
    const apiGroup = 'rbac.authorization.k8s.io'
    commitOverlay(cluster.git.own, [
      {
        apiVersion: `${apiGroup}/v1`,
        kind: 'ClusterRoleBinding',
        metadata: { name: 'platform-admins' },
        roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ apiGroup, kind: 'Group', name: ADMIN_GROUP }],
      },
    ])
    const planned = await run({ mode: 'plan', 'gitops-revision': 'main' })
    expect(planned).toSucceed()
    expect(matching(planned.warnings, NOBODY)).toEqual([])
  })

  test.each(['system:authenticated', `none, ${ADMIN_GROUP}`])('cannot be %s', async (groups) => {
    expect(await run({ 'cluster-admin-groups': groups })).toFailWith('INPUT_INVALID')
  })
})
