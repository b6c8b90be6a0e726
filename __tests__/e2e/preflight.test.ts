import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'

const codesOf = (run) => run.result.problems.map(({ code }) => code).sort()

describe('a cluster with everything wrong', () => {
  const cluster = useCluster({ olm: false, nodes: 'none', externalAuth: 'dangling' })

  test('hears all of it together, before the first write', async () => {
    const kubeconfig = cluster.kubeconfig({ token: await cluster.tokenFor(READ_ONLY) })
    const run = await cluster.run({ inputs: { kubeconfig, sso: 'required', 'gitops-revision': 'no-such-branch' } })
    expect(codesOf(run)).toEqual([
      'GIT_REVISION_MISSING',
      'NO_WORKERS',
      'OLM_MISSING',
      'RIGHTS_MISSING',
      'SSO_NOT_READY',
    ])
    expect(run.errors).toHaveLength(5)
    expect(run.errors.join()).toContain('create, patch secrets in kube-system')
    expect(run.errors.join()).toContain('main, v1')
    expect(run.log).not.toMatch(/^\s+at .*:\d+/m)
    expect(run.writes).toEqual([])
  })

  test('a credential that may not even read is told every right that it lacks', async () => {
    const token = await cluster.tokenFor([{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }])
    const run = await cluster.run({ inputs: { kubeconfig: cluster.kubeconfig({ token }), mode: 'verify' } })
    expect(codesOf(run)).toEqual(['RIGHTS_MISSING'])
    expect(run.errors[0]).toContain('get applications.argoproj.io in openshift-gitops')
    expect(run.errors[0]).not.toMatch(/nodes|create|patch| secrets/)
  })
})

describe('a cluster whose node pools upgrade in place', () => {
  const cluster = useCluster({ nodes: 'InPlace' })

  test('is asked again no sooner than its Retry-After says', async () => {
    const times = []
    const faultFor = ({ url }) => (url === '/api/v1/nodes' && times.push(Date.now()) === 1 ? '429' : undefined)
    const proxy = await startFaultProxy(cluster, { faultFor })
    expect(await cluster.run(proxy.route())).toFailWith('PULL_SECRET_NO_NODES')
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000)
  })

  test('hears that a Subscription has no namespace to go into', async () => {
    const subscription = readFileSync('gitops/operators/compliance/subscription.yaml', 'utf8')
    const files = {
      'overlays/public/kustomization.yaml': 'resources: [one.yaml]',
      'overlays/public/one.yaml': subscription.replaceAll('compliance', 'tracing'),
    }
    const run = await cluster.run({ inputs: { 'overlays-path': 'overlays' }, files, tools: ['kustomize'] })
    expect(run.errors).toContainEqual(expect.stringContaining('its namespace openshift-tracing does not exist'))
    expect(run.writes).toEqual([])
  })

  test('is told at once that no node would get the pull secret, and that there is none to give', async () => {
    const run = await cluster.run({ inputs: { 'pull-secret': '', 'cluster-outputs-path': '' } })
    expect(codesOf(run)).toEqual(['PULL_SECRET_MISSING', 'PULL_SECRET_NO_NODES'])
    expect(run.writes).toEqual([])
  })
})
