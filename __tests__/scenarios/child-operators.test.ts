import { beforeAll, describe, expect, test } from '@jest/globals'
import { codesOf, follow, operatorOf, subscription } from '../e2e/operator-story.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { useCluster } from '../sandbox/jest.ts'
import { application, operator, treeOf } from './argocd-cluster.ts'

describe('the operators of a child Application', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders } = treeOf(cluster)
  const verify = (inputs = {}) => run({ mode: 'verify', timeout: timeoutOf(20), ...inputs })
  const beside = (name, spec) => ({
    apiVersion: 'operators.coreos.com/v1alpha1',
    ...subscription(`tracing/${name}`, spec),
  })
  let first

  beforeAll(async () => {
    await cluster.olm.addPackage({ name: 'tracing', dependencies: ['storage'] }, { name: 'storage' }, { name: 'extra' })
    commitFolders({ 'apps/team': operator('tracing') })
    commitRoot([application('team')])
    first = await run()
  })

  test('are reported with their dependencies', () => {
    expect(first).toSucceed()
    expect(operatorOf(first, 'storage')).toMatchObject({ phase: 'Succeeded', requiredBy: 'tracing' })
  })

  test('fail on a dependency that does not run, unless the child is ignored', async () => {
    await cluster.patch('Deployment', 'tracing/storage-controller', { spec: { replicas: 0 } })
    const failed = await verify()
    expect(failed.result.problems).toMatchObject([{ object: 'Deployment tracing/storage-controller' }])

    const ignored = await verify({ 'ignore-health': 'team' })
    expect(ignored).toSucceed()
    expect(ignored.warnings).toEqual([expect.stringMatching(/health is ignored.*scaled to zero/)])
    expect(operatorOf(ignored, 'storage').healthIgnored).toBe(true)
    await follow(cluster, failed.result.problems[0])
  })

  test('get the checks of preflight, which find a second install', async () => {
    await cluster.create(subscription('default/by-hand', { name: 'tracing' }))
    await cluster.settle()
    const failed = await verify()
    expect(codesOf(failed)).toEqual(['OPERATOR_DUPLICATE'])
    await follow(cluster, failed.result.problems[0])
  })

  test('give one error for a Subscription that blocks its neighbours too', async () => {
    commitFolders({ 'apps/team': [...operator('tracing'), beside('misspelt'), beside('extra')] })
    // Preflight judges only a commit that Argo CD has yet to read.
    await cluster.argo.poll()
    const { problems } = (await run({ timeout: timeoutOf(40) })).result
    expect(problems).toMatchObject([{ code: 'PACKAGE_MISSING', object: 'Subscription tracing/misspelt' }])
  })
})
