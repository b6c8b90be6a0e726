import { beforeAll, describe, expect, test } from '@jest/globals'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { codesOf, follow, operatorOf, problemOf, SHARED, WEB_TERMINAL, withInputs } from './operator-story.ts'

const DEPENDENCY = 'devworkspace-operator'
const DEPENDENCY_CSV = `${SHARED}/${DEPENDENCY}.v0.38.0`
const COMPLIANCE = 'openshift-compliance/compliance-operator'

function useBootstrapped() {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) => cluster.run(withInputs(inputs))
  const verify = (inputs = {}) => run({ mode: 'verify', timeout: '12s', ...inputs })
  beforeAll(async () => expect(await run()).toSucceed())
  return { cluster, run, verify }
}

describe('a dependency', () => {
  const { cluster, run, verify } = useBootstrapped()
  const phase = () => cluster.peek('ClusterServiceVersion', DEPENDENCY_CSV)?.status?.phase

  test('is reported with the operator that requires it', async () => {
    const expected = { namespace: SHARED, version: '0.38.0', phase: 'Succeeded', requiredBy: 'web-terminal' }
    expect(operatorOf(await verify(), DEPENDENCY)).toMatchObject(expected)
  })

  test('fails the run when it is dead, though the CSV that requires it says Succeeded', async () => {
    cluster.olm.fail(DEPENDENCY, 'image-pull')
    await cluster.remove('Deployment', `${SHARED}/${DEPENDENCY}-controller`)
    await cluster.until(() => phase() === 'Installing')

    const failed = await verify()
    expect(codesOf(failed)).toEqual(['IMAGE_PULL_FAILED'])
    expect(failed.result.problems[0].cause).toMatch(/devworkspace-operator.*\(web-terminal requires/)
    expect(operatorOf(failed, 'web-terminal').phase).toBe('Succeeded')
  })

  test.each([DEPENDENCY, 'web-*'])('is only a warning, and is not waited for, with ignore-health: %s', async (name) => {
    // The grace period is longer than a test may take.
    const ignored = await run({ 'ignore-health': name, timeout: '30m' })
    expect(ignored).toSucceed()
    expect(ignored.warnings).toEqual([expect.stringMatching(/devworkspace.*health is ignored.*cannot be pulled/)])
    expect(operatorOf(ignored, DEPENDENCY)).toMatchObject({ phase: 'Installing', healthIgnored: true })
  })

  test('is one warning in a plan too', async () => {
    const { warnings } = await run({ mode: 'plan', 'ignore-health': DEPENDENCY })
    expect(warnings).toEqual([expect.stringMatching(/health is ignored.*cannot be pulled/)])
  })

  test('fails the run when its CSV is deleted, and comes back after the printed command', async () => {
    cluster.olm.heal(DEPENDENCY)
    await cluster.remove('ClusterServiceVersion', DEPENDENCY_CSV)
    const failed = await run()
    expect(codesOf(failed)).toEqual(['CSV_MISSING'])

    await follow(cluster, problemOf(failed, 'CSV_MISSING'))
    expect(await run()).toSucceed()
    expect(phase()).toBe('Succeeded')
  })
})

describe('an operator whose CSV says Succeeded', () => {
  const { cluster, run, verify } = useBootstrapped()
  const DEPLOYMENT = `${COMPLIANCE}-controller`

  test('fails at once when its Deployment is scaled to zero', async () => {
    await cluster.patch('Deployment', DEPLOYMENT, { spec: { replicas: 0 } })
    await cluster.settle()
    const failed = await verify()
    expect(failed.result.problems).toMatchObject([{ code: 'OPERATOR_FAILED', object: `Deployment ${DEPLOYMENT}` }])
    expect(operatorOf(failed, 'compliance-operator').phase).toBe('Succeeded')
    expect(failed.log).not.toContain('Waiting for Subscription')

    await follow(cluster, failed.result.problems[0])
    expect(await run()).toSucceed()
  })

  test('fails when its Deployment is gone, unless its Subscription has the annotation', async () => {
    await cluster.olm.pause()
    await cluster.remove('Deployment', DEPLOYMENT)
    const { problems } = (await verify()).result
    expect(problems).toMatchObject([{ code: 'OPERATOR_FAILED', cause: expect.stringContaining('does not exist') }])

    const annotations = { 'aro-gitops-bootstrap/ignore-health': 'true' }
    await cluster.patch('Subscription', COMPLIANCE, { metadata: { annotations } })
    const ignored = await verify()
    cluster.olm.resume()
    expect(ignored).toSucceed()
    expect(ignored.warnings).toEqual([expect.stringContaining(`Deployment ${DEPLOYMENT}: it does not exist`)])
  })

  test("is never ignored if it is the engine's", async () => {
    const id = 'openshift-gitops-operator/openshift-gitops-operator-controller-manager'
    await cluster.patch('Deployment', id, { spec: { replicas: 0 } })
    const failed = await verify({ 'ignore-health': '*' })
    expect(failed.result.problems).toMatchObject([{ code: 'OPERATOR_FAILED', object: `Deployment ${id}` }])
  })
})

describe('a package server', () => {
  const { cluster, run, verify } = useBootstrapped()
  const NOTICE = expect.stringContaining("OLM's package server")

  async function through(fault, inputs) {
    const faultFor = ({ url }) => (url.startsWith('/apis/packages.operators.coreos.com/') ? fault : undefined)
    const proxy = await startFaultProxy(cluster, { faultFor })
    const done = await cluster.run(proxy.route(withInputs(inputs)))
    proxy.stop()
    return { ...done, faults: proxy.faults }
  }

  test('that is refilling gets a notice', async () => {
    await cluster.olm.unlist('openshift-gitops-operator')
    const done = await run()
    await cluster.olm.unlist()
    expect([done.exitCode, done.warnings, done.writes]).toEqual([0, [], []])
    expect(done.notices).toContainEqual(NOTICE)
  })

  test.each(['503', 'stall'])('that fails with %s gets one notice, and no catalog is blamed', async (fault) => {
    const done = await through(fault, { mode: 'verify' })
    const notices = done.notices.filter((text) => /package|catalog/i.test(text))
    expect([done.exitCode, done.warnings, notices]).toEqual([0, [], [NOTICE]])
    // Nothing that hangs is asked twice.
    if (fault === 'stall') expect(done.faults.length).toBeLessThanOrEqual(4)
  })

  test('that is down does not hide what OLM says of a channel', async () => {
    cluster.argo.pause()
    await cluster.patch('Subscription', WEB_TERMINAL, { spec: { channel: 'nope' } })
    await cluster.settle()
    const failed = await through('503', { mode: 'verify', timeout: '12s' })
    expect(codesOf(failed)).toEqual(['CHANNEL_MISSING'])
  })

  test('that lacks the channel of an ignored operator gives one warning', async () => {
    const ignored = await verify({ 'ignore-health': 'web-terminal' })
    expect(codesOf(ignored)).not.toContain('CHANNEL_MISSING')
    expect(ignored.warnings.filter((text) => text.includes('health is ignored'))).toEqual([
      expect.stringContaining('has no channel nope'),
    ])
  })
})
