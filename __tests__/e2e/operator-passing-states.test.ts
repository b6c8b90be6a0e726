import { afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { condition, manifest } from '../sandbox/api/objects.ts'
import { useCluster } from '../sandbox/jest.ts'
import { operator } from '../scenarios/argocd-cluster.ts'
import { commitOverlay } from './baseline.ts'
import { operatorOf, withInputs } from './operator-story.ts'

const TOY = 'toy/toy'

// Each test leaves the operator healthy, at the head of its channel.
describe('an operator in a passing state', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const start = (inputs = {}) => cluster.start(withInputs({ 'gitops-revision': 'main', ...inputs }))
  const commit = (spec) => commitOverlay(cluster.git.own, operator('toy', spec))
  const live = () => cluster.peek('Subscription', TOY)
  const nudges = (run) => run.writes.filter((write) => write.startsWith('patch subscriptions'))
  const expectClean = (run) => expect([run.result.problems, run.warnings]).toEqual([[], []])

  /** Stops OLM at the moment when the CSV that an upgrade replaced is still there, and OLM complains of it. */
  async function keepReplacedCsv(status) {
    await cluster.olm.pause()
    const csv = cluster.peek('ClusterServiceVersion', `toy/${live().status.installedCSV}`)
    const old = await cluster.create(
      manifest(csv.kind, `toy/${csv.spec.replaces}`, { spec: { ...csv.spec, replaces: undefined } }),
    )
    await cluster.setStatus(old, status)
    const message = `constraints not satisfiable: clusterserviceversion ${csv.spec.replaces} exists and is not referenced by a subscription`
    const conditions = [condition('ResolutionFailed', true, 'ConstraintsNotSatisfiable', message)]
    await cluster.setStatus(live(), { ...live().status, conditions })
    return `toy/${csv.spec.replaces}`
  }

  beforeAll(async () => {
    await cluster.olm.addPackage({ name: 'toy', channels: { stable: ['1.0.0'], next: ['2.0.0', '2.0.1'] } })
    commit({ channel: 'stable' })
    expect(await start().done).toSucceed()
  })

  afterEach(() => cluster.olm.resume())

  test('is not finished halfway through a bump', async () => {
    cluster.olm.lags.upgrade = 2_000
    commit({ channel: 'next' })
    const run = await start().done
    expectClean(run)
    expect(operatorOf(run, 'toy').version).toBe('2.0.1')
    expect(cluster.olm.runningVersion('toy')).toBe('2.0.1')
    expect(run.log).not.toContain('no upgrade leads')
  })

  test('is not blamed for a replaced CSV that a slow plan has made again', async () => {
    await keepReplacedCsv({ phase: 'Pending' })
    const running = start({ mode: 'verify' })
    await Promise.race([running.waitForLog(/Converge/), running.done])
    cluster.olm.resume()
    expectClean(await running.done)
  })

  test('is nudged only once the replaced CSV is gone, and the effect is awaited', async () => {
    const old = await keepReplacedCsv({ phase: 'Deleting' })
    const nudgedAt = () => live().metadata.annotations['aro-gitops-bootstrap/nudged-at']
    const running = start()
    await running.waitForLog(/Waiting for Subscription toy\/toy: OLM has yet to remove/)
    expect(nudgedAt()).toBeUndefined()

    await cluster.remove('ClusterServiceVersion', old)
    await cluster.until(nudgedAt)
    const { conditions } = live().status
    setTimeout(() => cluster.olm.resume(), 1_000)
    expectClean(await running.done)
    expect(live().status.conditions).not.toContainEqual(conditions[0])
  })

  test('gets no warning and no nudge from the commit that mends its channel', async () => {
    commit({ channel: 'nope' })
    await cluster.argo.poll()
    expect(await start().done).toFailWith('CHANNEL_MISSING')
    await cluster.until(() => live().status.conditions.some(({ type }) => type === 'ResolutionFailed'))

    cluster.delays.lag = 2_000
    commit({ channel: 'next' })
    const run = await start().done
    cluster.delays.lag = 50
    expectClean(run)
    expect(nudges(run)).toEqual([])
  })

  test('is not ready before its spec.config is in force', async () => {
    cluster.olm.lags.config = 2_000
    const env = [{ name: 'LEVEL', value: 'debug' }]
    commit({ channel: 'next', config: { env } })
    expectClean(await start().done)
    const pods = cluster.peekAll('Pod', 'toy').filter(({ metadata }) => !metadata.deletionTimestamp)
    expect(pods.map(({ spec }) => spec.containers[0].env)).toEqual([env])
  })

  test('is not said to have two OperatorGroups once one is removed', async () => {
    await cluster.create(manifest('OperatorGroup', 'toy/second', { spec: {} }))
    await cluster.until(
      () => cluster.peek('ClusterServiceVersion', `toy/${live().status.installedCSV}`).status.phase === 'Failed',
    )
    await cluster.olm.pause()
    await cluster.remove('OperatorGroup', 'toy/second')

    const running = start()
    await running.waitForLog(/Waiting for Subscription toy\/toy/)
    cluster.olm.resume()
    const run = await running.done
    expectClean(run)
    expect(run.log).toContain('has one OperatorGroup now')
    expect(run.log).not.toContain('multiple operatorgroups')
  })
})
