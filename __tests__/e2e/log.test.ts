import { describe, expect, test } from '@jest/globals'
import { useCluster } from '../sandbox/jest.ts'
import { matching } from './baseline.ts'

describe('what the log and the summary say', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) =>
    cluster.run({ inputs, files: { 'outputs.json': cluster.outputs({ eso_client_id: undefined }) } })

  test.each([
    [{ mode: 'plan' }, 'Plan failed'],
    [{ mode: 'verify' }, 'Verification failed'],
    [{ 'dry-run': 'true' }, 'Dry run failed'],
  ])('a run with %j and a bad input is "%s"', async (inputs, title) => {
    const refused = await run({ ...inputs, timeout: 'soon' })
    expect(refused).toFailWith('INPUT_INVALID')
    expect(refused.log).toContain(`${title}. 1 problem.`)
    expect(refused.summary).toContain(`## ❌ ${title}`)
  })

  test('a plan does not warn that what it would create is missing', async () => {
    const plan = await cluster.run({ inputs: { mode: 'plan' } })
    expect(plan).toSucceed()
    expect(plan.warnings).toEqual([])
  })

  test('a healthy first run has few lines of waiting and no deadline, and says what it left unconnected', async () => {
    const first = await run({ timeout: '45m' })
    expect(first).toSucceed()
    expect(matching(first.log.split('\n'), /aiting for/).length).toBeLessThan(12)
    expect(first.log).not.toContain('a failure if')
    expect(matching(first.result.notices, /No eso-client-id/)).toHaveLength(1)
    expect(first.result.notices).toEqual(first.notices)
    expect(first.summary).toMatch(/### Notices[^#]*No eso-client-id is known/)
  })

  test('a plan warns of an operator in a crash loop, and so does a verify that has found drift', async () => {
    expect(await run()).toSucceed()
    cluster.olm.fail('web-terminal', 'crash-loop')
    await cluster.until(() =>
      cluster
        .peekAll('ClusterServiceVersion', 'openshift-operators')
        .some(({ metadata, status }) => metadata.name.startsWith('web-terminal') && status.phase !== 'Succeeded'),
    )
    const crashing = expect.stringMatching(/^Pod openshift-operators\/web-terminal.* keeps exiting.*oc logs/)
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.warnings).toEqual([crashing])
    expect(plan.summary).toContain('See the warning.')

    const drifted = await run({ mode: 'verify', 'pull-secret': cluster.makePullSecret() })
    expect(drifted).toFailWith('DRIFT')
    expect(drifted.warnings).toEqual([crashing])
  })
})
