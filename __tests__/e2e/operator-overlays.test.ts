import { describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { manifest } from '../sandbox/api/objects.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { operator } from '../scenarios/argocd-cluster.ts'
import { commitOverlay } from './baseline.ts'
import { codesOf, follow, operatorOf, withInputs } from './operator-story.ts'

/** The options of a run whose overlay, given as overlays-path, holds only these objects. */
const withOverlay = (objects, inputs = {}) => ({
  ...withInputs({ 'overlays-path': 'overlays', ...inputs }),
  files: {
    'overlays/public/kustomization.yaml': 'resources: [all.yaml]',
    'overlays/public/all.yaml': objects.map((object) => stringify(object)).join('---\n'),
  },
  tools: ['kustomize'],
})

describe('a namespace that is being deleted', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const problemOf = (name) => ({ code: 'NAMESPACE_TERMINATING', object: `Namespace ${name}` })
  const release = (name) => cluster.patch('Namespace', name, { metadata: { finalizers: null } })

  async function terminate(name) {
    await cluster.ensure(manifest('Namespace', name))
    await cluster.patch('Namespace', name, { metadata: { finalizers: ['example.com/slow'] } })
    await cluster.remove('Namespace', name)
  }

  test('is named once, before the first write', async () => {
    await terminate('openshift-compliance')
    const failed = await cluster.run(withInputs())
    expect(failed.result.problems).toMatchObject([problemOf('openshift-compliance')])
    expect(failed.writes).toEqual([])
    await follow(cluster, failed.result.problems[0])
    await release('openshift-compliance')
  })

  test('is named once when it refuses writes after preflight', async () => {
    const settings = ['a', 'b'].map((name) => ({ apiVersion: 'v1', ...manifest('ConfigMap', `team/${name}`) }))
    await cluster.create(manifest('Namespace', 'team'))
    const proxy = await startFaultProxy(cluster, { afterWrite: (count) => count === 1 && terminate('team') })
    const failed = await cluster.run(proxy.route(withOverlay(settings, { wait: 'false' })))
    proxy.stop()
    expect(failed.result.problems).toMatchObject([problemOf('team')])
  })

  test("is named when it is git's", async () => {
    expect(await cluster.run(withInputs())).toSucceed()
    cluster.argo.pause()
    await terminate('openshift-compliance')
    const failed = await cluster.run(withInputs({ mode: 'verify' }))
    expect(failed.result.problems).toMatchObject([problemOf('openshift-compliance')])
  })
})

describe('an ignored operator that preflight would refuse', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const ignoring = { 'ignore-health': 'toy', wait: 'false' }

  test('still fails the run if its OperatorGroup would stop the operators beside it', async () => {
    await cluster.olm.addPackage({ name: 'toy' })
    await cluster.create(manifest('Namespace', 'toy'))
    await cluster.create(manifest('OperatorGroup', 'toy/theirs', { spec: {} }))
    const failed = await cluster.run(withOverlay(operator('toy'), ignoring))
    expect([codesOf(failed), failed.writes]).toEqual([['OPERATOR_GROUP_CONFLICT'], []])
    await follow(cluster, failed.result.problems[0])
  })

  test('is applied and reported, with one warning', async () => {
    const done = await cluster.run(withOverlay(operator('toy', { channel: 'nope' }), ignoring))
    expect(done).toSucceed()
    expect(done.warnings).toEqual([
      expect.stringMatching(/toy\/toy is not ready, and its health is ignored.*no channel nope/),
    ])
    expect(operatorOf(done, 'toy')).toMatchObject({ channel: 'nope', phase: '', healthIgnored: true })
  })
})

describe('many operators', () => {
  const cluster = useCluster({ externalAuth: 'none' })

  test('cost verify one request each, also those that are held or have a dependency', async () => {
    const names = Array.from({ length: 8 }, (_, index) => `toy${index}`)
    const channels = { stable: ['1.0.0', '1.1.0'] }
    await cluster.olm.addPackage(
      ...names.map((name) => ({ name, channels })),
      { name: 'lib' },
      { name: 'toy0', dependencies: ['lib'] },
    )
    const objects = names.flatMap((name, index) =>
      operator(name, index % 2 ? { installPlanApproval: 'Manual', startingCSV: `${name}.v1.0.0` } : {}),
    )
    async function verifyWith(some) {
      const inputs = { 'gitops-revision': 'main' }
      commitOverlay(cluster.git.own, some)
      expect(await cluster.run(withInputs({ ...inputs, 'approve-install-plans': 'true' }))).toSucceed()
      await cluster.settle()
      const verified = await cluster.run(withOverlay(some, { ...inputs, mode: 'verify' }))
      expect(verified).toSucceed()
      return { operators: verified.result.operators.length, requests: verified.requests.length }
    }

    const few = await verifyWith(objects.slice(3, 6))
    const many = await verifyWith(objects)
    expect(many.operators - few.operators).toBe(8)
    expect(many.requests - few.requests).toBeLessThanOrEqual(8)
  })
})
