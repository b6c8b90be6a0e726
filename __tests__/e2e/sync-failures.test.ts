import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { manifest } from '../sandbox/api/objects.ts'
import { useCluster } from '../sandbox/jest.ts'
import { application, treeOf } from '../scenarios/argocd-cluster.ts'
import { html } from '../unit/report/sample-result.ts'
import { commitOverlay, matching, ROOT } from './baseline.ts'

const HOOK = 'external-secrets-operator/eso-from-metadata'
const CONTROLLER = {
  kind: 'ServiceAccount',
  namespace: 'openshift-gitops',
  name: 'openshift-gitops-argocd-application-controller',
}

describe('a sync that goes wrong', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) => cluster.run({ inputs: { 'gitops-revision': 'main', ...inputs } })
  const settings = manifest('ConfigMap', 'default/settings', { apiVersion: 'v1', data: { a: 'b' } })
  const account = manifest('ServiceAccount', 'default/robot', { apiVersion: 'v1' })

  test('names a clone that fails, while the External Secrets wiring completes without it', async () => {
    cluster.git.own.unreachableFor('argocd')
    const running = cluster.start({ inputs: { 'gitops-revision': 'main' } })
    await running.waitForLog('Argo CD cannot read the repository')
    await cluster.until(() => cluster.peek('ClusterSecretStore', 'customer-key-vault'), 60_000)

    running.kill('SIGINT')
    const cancelled = await running.done
    expect(cancelled.outputs).toMatchObject({
      status: 'cancelled',
      'error-code': 'CANCELLED',
      'sync-status': 'Unknown',
    })
    expect(cancelled.result.problems).toContainEqual(
      expect.objectContaining({ cause: expect.stringContaining('cannot read the repository') }),
    )
    expect(cancelled.summary).toMatch(/cancelled/i)
    expect(cancelled.exitCode).toBe(1)

    expect(await run({ timeout: '5s' })).toFailWith('SYNC_CLONE_FAILED')
    cluster.git.own.unreachableFor(undefined)
  })

  test('names a path that the repository lacks', async () => {
    const done = await run({ 'gitops-source-root': 'clusters' })
    expect(done).toFailWith('SYNC_PATH_INVALID')
    expect(done.errors[0]).toContain('clusters/public')
  })

  test('names a path that does not render, without the Secret that kustomize quotes', async () => {
    const password = 'password-in-a-broken-patch'
    const patches = [{ patch: `kind: Secret\nstringData: { password: ${password} }` }]
    cluster.git.own.commit({
      'broken/public/kustomization.yaml': JSON.stringify({ resources: ['../../gitops/base'], patches }),
    })
    const inputs = { 'gitops-revision': 'main', 'gitops-source-root': 'broken', timeout: '5s' }
    const done = await cluster.run({ inputs, secrets: [password] })
    expect(done).toFailWith('SYNC_PATH_INVALID')
    expect(JSON.stringify(await cluster.get('Application', ROOT))).toContain(password)
    expect(readFileSync(done.outputs['diagnostics-path'], 'utf8')).toContain('rendering failed')
  })

  test("recovers on the next run, without taking the old source's error for its own", async () => {
    expect(await run()).toSucceed()
    // The action has written the wiring, so the hook finds nothing to change.
    const hook = cluster.jobs.runs.at(-1)
    expect(hook).toMatchObject({ job: HOOK, exitCode: 0 })
    expect(hook.log.match(/patched.*/g)).toEqual(['patched (no change)'])
  })

  test('names a kind that Argo CD may not write', async () => {
    commitOverlay(cluster.git.own, [account])
    // Preflight judges only a commit that Argo CD has yet to read.
    await cluster.argo.poll()
    const done = await run()
    expect(done).toFailWith('SYNC_FORBIDDEN')
    expect(done.result.problems[0].object).toBe('ServiceAccount default/robot')
  })

  test('is started again, once and with its options, after it has run out of retries', async () => {
    await cluster.until(() => cluster.peek('Application', ROOT).status.operationState.phase === 'Failed', 60_000)
    const rules = [{ apiGroups: [''], resources: ['serviceaccounts'], verbs: ['create', 'patch'] }]
    await cluster.create(manifest('Role', 'default/robots', { rules }))
    await cluster.create(
      manifest('RoleBinding', 'default/robots', { roleRef: { kind: 'Role', name: 'robots' }, subjects: [CONTROLLER] }),
    )
    expect(await run({ mode: 'verify' })).toFailWith('SYNC_FORBIDDEN')

    const done = await run()
    expect(done).toSucceed()
    expect(done.writes).toEqual([`patch applications ${ROOT}`])
    const { spec, status } = await cluster.get('Application', ROOT)
    expect(status.operationState.retryCount).toBeUndefined()
    expect(status.operationState.operation).toMatchObject({
      sync: { syncOptions: spec.syncPolicy.syncOptions },
      retry: spec.syncPolicy.retry,
    })
  })

  test('names a hook that is stuck, though the Application is Synced and Healthy', async () => {
    cluster.jobs.failPulls(true)
    commitOverlay(cluster.git.own, [account, settings])
    const done = await run({ timeout: '8s' })
    expect(done).toFailWith('IMAGE_PULL_FAILED')
    expect(done.result.problems[0].object).toMatch(/^Pod external-secrets-operator\/eso-from-metadata/)
    expect(done.outputs).toMatchObject({ 'sync-status': 'Synced', 'health-status': 'Healthy' })
  })

  test('shortens a status message of a megabyte', async () => {
    cluster.argo.pause()
    const message = `rpc error: ${'the same line again\n'.repeat(50_000)}`
    await cluster.patch('Application', ROOT, { status: { conditions: [{ type: 'ComparisonError', message }] } })
    for (const mode of ['verify', 'plan']) {
      const done = await run({ mode, timeout: '8s' })
      expect([...done.errors, ...done.warnings].join()).toContain('the same line again')
      expect(done.log.length).toBeLessThan(30_000)
      expect(JSON.stringify(done.result).length).toBeLessThan(60_000)
    }
  })

  test('shows hostile text from a status as text', async () => {
    cluster.argo.pause()
    const message =
      'app path does not exist\n::error::forged\n::set-output name=status::succeeded\n<img src=x> | `tick` [link](https://example.com)'
    await cluster.patch('Application', ROOT, { status: { conditions: [{ type: 'ComparisonError', message }] } })
    const done = await run({ mode: 'verify', timeout: '4s' })
    expect(done).toFailWith('SYNC_PATH_INVALID')
    expect(done.errors).toHaveLength(1)
    expect(matching(done.log.split('\n'), /^\s*::(error::forged|set-output)/)).toEqual([])
    expect(html(done.summary)).not.toMatch(/<img|href="https:..example.com/)
  })
})

describe('a child that is refused an object before its own binding', () => {
  // Argo CD's retry, which will succeed, comes later than the run's end.
  const cluster = useCluster({ externalAuth: 'none' })

  test('is waited for, and is not told to grant what it has', async () => {
    expect(await cluster.run()).toSucceed()
    cluster.delays.retry = 600_000
    const apiVersion = 'rbac.authorization.k8s.io/v1'
    const tree = treeOf(cluster)
    tree.commitFolders({
      'apps/robots': [
        manifest('ServiceAccount', 'default/robot', { apiVersion: 'v1' }),
        manifest('RoleBinding', 'default/robots', {
          apiVersion,
          roleRef: { kind: 'Role', name: 'robots' },
          subjects: [CONTROLLER],
        }),
        manifest('Role', 'default/robots', {
          apiVersion,
          rules: [{ apiGroups: [''], resources: ['serviceaccounts'], verbs: ['*'] }],
        }),
      ],
    })
    tree.commitRoot([application('robots')])
    const first = tree.start()
    await first.waitForLog(/robot.*may not write it/)
    first.kill()
    await first.done

    const run = await tree.run({ timeout: '6s' })
    expect(run).toFailWith('TIMEOUT')
    expect(run.errors[0]).toContain('its retry will have the rights')
  })
})
