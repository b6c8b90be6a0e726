import { describe, expect, test } from '@jest/globals'
import { manifest } from '../sandbox/api/objects.ts'
import { useCluster } from '../sandbox/jest.ts'
import { note } from '../scenarios/argocd-cluster.ts'
import { ADMIN_GROUP, ARGOCD, commitOverlay, GITOPS, matching, ROOT, TAKES_KUSTOMIZE } from './baseline.ts'

const WEB_TERMINAL = 'openshift-operators/web-terminal'

describe('a cluster that follows a branch', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) =>
    cluster.run({ inputs: { 'cluster-outputs-path': '', 'gitops-revision': 'main', ...inputs } })
  const operatorsOf = (done) =>
    Object.fromEntries(JSON.parse(done.outputs.operators).map((operator) => [operator.package, operator]))
  const withoutWebTerminal = ['../../bootstrap', '../../operators/compliance', '../../operators/external-secrets']
  const uninstallWebTerminal = async () => {
    const { installedCSV } = (await cluster.get('Subscription', WEB_TERMINAL)).status
    await cluster.remove('Subscription', WEB_TERMINAL)
    await cluster.remove('ClusterServiceVersion', `openshift-operators/${installedCSV}`)
  }

  test('keeps a field that someone else set, and hears which planted objects git lacks', async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' }
    await cluster.apply(manifest('Namespace', 'openshift-compliance', { metadata: { labels } }), 'security-team')
    commitOverlay(
      cluster.git.own,
      [],
      ['../../bootstrap', '../../operators/web-terminal', '../../operators/external-secrets'],
      TAKES_KUSTOMIZE,
    )

    const first = await run()
    expect(first).toSucceed()
    expect((await cluster.get('Application', ROOT)).spec.source.targetRevision).toBe('main')
    expect((await cluster.get('Namespace', 'openshift-compliance')).metadata.labels).toMatchObject(labels)
    expect(matching(first.warnings, /someone else set a field.*security-team/s)).toHaveLength(1)
    expect(
      matching(first.warnings, /git does not list.*Subscription openshift-compliance\/compliance-operator/),
    ).toHaveLength(1)
  })

  test('does not take Synced at an older commit for success, and waits for a channel that git has bumped', async () => {
    const path = 'gitops/bootstrap/subscription.yaml'
    commitOverlay(cluster.git.own, [])
    const commit = cluster.git.own.commit({ [path]: cluster.git.own.read(path).replace('gitops-1.19', 'gitops-1.20') })

    const stale = await run({ mode: 'verify', timeout: '3s' })
    expect(stale).toFailWith('TIMEOUT')
    expect(stale.errors[0]).toContain(`not yet at ${commit.slice(0, 7)}`)
    expect(stale.writes).toEqual([])

    const bumped = await run()
    expect(bumped.outputs).toMatchObject({ status: 'succeeded', 'synced-revision': commit })
    expect(operatorsOf(bumped)['openshift-gitops-operator']).toMatchObject({
      channel: 'gitops-1.20',
      version: expect.stringMatching(/^1\.20\./),
      phase: 'Succeeded',
    })
  })

  test('never undoes the bump', async () => {
    expect((await run()).writes).toEqual([])
    expect((await cluster.get('Subscription', GITOPS)).spec.channel).toBe('gitops-1.20')
  })

  test('gets back a deleted operator and a deleted root Application', async () => {
    cluster.argo.pause()
    await uninstallWebTerminal()
    const restored = await run()
    expect(restored.writes).toEqual([`patch subscriptions ${WEB_TERMINAL}`])
    expect(operatorsOf(restored)['web-terminal'].phase).toBe('Succeeded')
    cluster.argo.resume()

    await cluster.remove('Application', ROOT)
    const rooted = await run()
    expect(rooted).toSucceed()
    expect(rooted.writes).toEqual([`patch applications ${ROOT}`])
  })

  test('is only warned of what waits for pruning', async () => {
    commitOverlay(cluster.git.own, [], withoutWebTerminal)
    const done = await run()
    expect(done.outputs).toMatchObject({ status: 'succeeded', 'sync-status': 'OutOfSync' })
    expect(matching(done.warnings, /never prunes: Subscription openshift-operators\/web-terminal/)).toHaveLength(1)
  })

  test('does not get back what was removed in git', async () => {
    await uninstallWebTerminal()
    await cluster.settle()
    const done = await run()
    expect(done).toSucceed()
    expect(done.writes).toEqual([])
    expect(Object.keys(operatorsOf(done))).not.toContain('web-terminal')
  })

  test('has its commit called unconfirmed when the runner cannot reach git', async () => {
    cluster.git.own.unreachableFor('runner')
    const done = await run()
    cluster.git.own.unreachableFor(undefined)
    expect(done).toSucceed()
    expect(done.result.sync.confirmed).toBe(false)
    expect(matching(done.warnings, /unconfirmed/)).toHaveLength(1)
  })

  test('takes the commit that mends an operator whose channel the catalog lacks', async () => {
    const path = 'gitops/operators/compliance/subscription.yaml'
    const good = cluster.git.own.read(path)
    // A later wave, which a broken operator keeps from ever being synced.
    const metadata = { annotations: { 'argocd.argoproj.io/sync-wave': '5' } }
    commitOverlay(
      cluster.git.own,
      [manifest('ConfigMap', 'default/later', { apiVersion: 'v1', metadata })],
      withoutWebTerminal,
    )
    const broken = cluster.git.own.commit({ [path]: good.replace('channel: stable', 'channel: retired') })
    // A runner that can read the commit does not let it reach the cluster.
    cluster.git.own.unreachableFor('runner')
    expect(await run({ 'gitops-revision': broken })).toFailWith('CHANNEL_MISSING')
    cluster.git.own.unreachableFor()
    const again = await run({ 'gitops-revision': broken })
    expect([again.outputs['error-code'], again.result.phases.at(-1).name]).toEqual(['CHANNEL_MISSING', 'Preflight'])

    const mended = await run({ 'gitops-revision': cluster.git.own.commit({ [path]: good }) })
    expect(mended).toSucceed()
    expect(operatorsOf(mended)['compliance-operator']).toMatchObject({ channel: 'stable', phase: 'Succeeded' })
    expect(await run()).toSucceed()
  })

  test('leaves a root Application and an ArgoCD resource alone once git owns them', async () => {
    const track = async (id) => {
      const metadata = { annotations: { 'argocd.argoproj.io/tracking-id': id } }
      await cluster.patch('Application', ROOT, { metadata, spec: { syncPolicy: { retry: { limit: 2 } } } })
      await cluster.patch('ArgoCD', ARGOCD, { metadata })
    }
    await track('app-of-apps:argoproj.io/Application:openshift-gitops/cluster-config')
    const left = await run({
      'argocd-admin-groups': ADMIN_GROUP,
      'gitops-repo': cluster.git.own.url.replace(/\.git$/, ''),
    })
    expect(left).toSucceed()
    expect(left.writes).toEqual([])
    expect(matching(left.warnings, /^(Application|ArgoCD) .* is owned by git/)).toHaveLength(2)
    expect(await run({ 'gitops-overlay': 'private' })).toFailWith('ENGINE_CONFLICT')
    await track(null)
  })

  test('keeps a token that someone has put into the live URL out of every output', async () => {
    const token = 'ghp_inTheLiveUrl0123456789'
    const files = { 'gitops/overlays/public/note.json': JSON.stringify(note('a')) }
    const repoURL = cluster.git.create('team/config', files).url.replace('//', `//robot:${token}@`)
    cluster.argo.pause()
    await cluster.patch('Application', ROOT, { spec: { source: { repoURL } } })
    const planned = await cluster.run({ inputs: { mode: 'plan', 'gitops-bridge': 'true' }, secrets: [token] })
    expect(planned).toSucceed()
    expect(planned.log).toContain('addons_repo_url: https://github.com/team/config.git')
    await cluster.patch('Application', ROOT, { spec: { source: { repoURL: cluster.git.own.url } } })
    cluster.argo.resume()
  })

  test('fails if an operator that only git has does not run, though Argo CD calls it healthy', async () => {
    await cluster.olm.addPackage({ name: 'extra', catalog: 'community-operators', channels: { stable: ['1.0.0'] } })
    cluster.olm.fail('extra', 'crash-loop')
    const spec = {
      name: 'extra',
      channel: 'stable',
      source: 'community-operators',
      sourceNamespace: 'openshift-marketplace',
    }
    commitOverlay(
      cluster.git.own,
      [manifest('Subscription', 'openshift-operators/extra', { apiVersion: 'operators.coreos.com/v1alpha1', spec })],
      withoutWebTerminal,
    )
    const done = await run({ timeout: '10s' })
    expect(done).toFailWith('POD_CRASH_LOOP')
    expect(done.outputs['health-status']).toBe('Healthy')
  })
})
