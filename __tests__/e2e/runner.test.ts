import { describe, expect, test } from '@jest/globals'
import { useCluster } from '../sandbox/jest.ts'

const cluster = useCluster()
const inputs = { mode: 'plan' }

describe('a runner', () => {
  test.each([
    ['does not exist', '/nowhere/temp', 'ENOENT'],
    ['is a file', 'outputs.json', 'ENOTDIR'],
  ])('whose RUNNER_TEMP %s is told so before the cluster is asked', async (_, RUNNER_TEMP, code) => {
    const run = await cluster.run({ env: { RUNNER_TEMP } })
    expect(run).toFailWith('INPUT_INVALID')
    expect(run.errors).toEqual([expect.stringMatching(new RegExp(`RUNNER_TEMP.*${code}`, 's'))])
    expect(run.requests).toEqual([])
  })

  test('whose RUNNER_TEMP is unusable can still do a dry run', async () => {
    expect(await cluster.run({ inputs: { 'dry-run': 'true' }, env: { RUNNER_TEMP: '/nowhere/temp' } })).toSucceed()
  })

  test('that stops reading the log still gets the whole run and its outputs', async () => {
    const running = cluster.start({ inputs })
    await running.waitForLog(/./)
    running.child.stdout.destroy()
    const run = await running.done
    expect(run.result.problems).toEqual([])
    expect([run.exitCode, run.result.status]).toEqual([0, 'succeeded'])
  })

  test('on Windows is told which systems are supported, and is not refused', async () => {
    const run = await cluster.run({ inputs, env: { RUNNER_OS: 'Windows' } })
    expect(run).toSucceed()
    expect(run.warnings).toContainEqual(expect.stringContaining('Linux and macOS'))
  })
})
