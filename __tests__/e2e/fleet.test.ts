import { describe, expect, test } from '@jest/globals'
import { readFileSync } from 'node:fs'
import { recordOf } from '../../src/fleet/record.ts'
import { PULL_REQUEST, startGitHubApi } from '../sandbox/github/api.ts'
import { decodeJobOutput, masksOf } from '../sandbox/github/masks.ts'
import { runAction } from '../sandbox/runner/action.ts'
import { sampleResult } from '../unit/report/sample-result.ts'

const FLEET = `version: 1
waves: [{ name: canary, soak: 1s }, staging, prod]
clusters:
  - { name: prod-eu, wave: prod, environment: prod, with: { timeout: 1h }, secrets: { kubeconfig: 'KUBE_{name}' } }
  - { name: dev-1, wave: canary }
  - { name: dev-2, wave: canary }
  - { name: dev-3, wave: canary }
`

const run = (task, { request = {}, ...inputs } = {}, files = {}, env = {}) =>
  runAction({
    env,
    action: 'fleet',
    entry: 'src/fleet/main.ts',
    inputs: { task, request: JSON.stringify(request), ...inputs },
    files: { 'fleet.yaml': FLEET, ...files },
  })

describe('select', () => {
  let outputs

  test('gives a matrix for each wave that has clusters, with only what starts a job', async () => {
    const done = await run('select', { request: { 'max-parallel': 20, 'dry-run': false, shard: null } })
    outputs = done.outputs
    expect(done.exitCode).toBe(0)
    expect(Object.keys(outputs)).toEqual(['wave-1', 'wave-2'])
    expect(decodeJobOutput(outputs['wave-2'])).toEqual([
      {
        name: 'prod-eu',
        'runs-on': ['ubuntu-latest'],
        environment: 'prod',
        lock: 'aro-gitops-bootstrap-prod-eu',
        id: decodeJobOutput(outputs['wave-1'])[0].id,
        soaks: false,
      },
    ])
  })

  test('its outputs hold nothing that usual secrets make the runner mask', () => {
    const secrets = [JSON.stringify([{ a: [true] }, {}], null, 2), 'prod-eu', 'prod', 'dev', 'true', '22', '80', '443']
    expect(masksOf(secrets).filter((mask) => Object.values(outputs).join('\n').includes(mask))).toEqual([])
  })

  const withScript = `${FLEET}defaults: { after: ci/smoke.sh }`
  test.each([
    [{ 'fleet-file': 'other.yaml' }, {}, 'other.yaml: the file does not exist'],
    [{ mode: 'aply' }, {}, 'input mode: "aply" is not valid'],
    [{ 'max-failures': -1 }, {}, 'input max-failures'],
    [{ 'gitops-revision': 'a b' }, {}, 'input gitops-revision: it is not a branch'],
    [
      {},
      { 'fleet.yaml': `${FLEET}  - { name: x, with: { pull-secret: hunter2 } }` },
      'fleet.yaml:8: clusters[4].with.pull-secret is a secret',
    ],
    [{}, { 'fleet.yaml': withScript }, 'script ci/smoke.sh: the repository has no such file'],
    [{ 'dry-run': true }, { 'fleet.yaml': withScript }, 'script ci/smoke.sh: the repository has no such file'],
    [{}, { 'fleet.yaml': withScript, 'ci/smoke.sh': 'true' }, 'git update-index --chmod=+x -- ci/smoke.sh'],
  ])('refuses %j with the cause, and gives no matrix', async (request, files, cause) => {
    const refused = await run('select', { request }, files)
    expect(refused).toMatchObject({ exitCode: 1, errors: [expect.stringContaining(cause)] })
    expect(Object.keys(refused.outputs)).toEqual(['problems'])
  })

  test.each([
    ['an unselected cluster', 'azure-client-id: TBD', { clusters: 'dev-*' }],
    ["a value that the workflow's input beats", 'gitops-revision: set by caller', { 'gitops-revision': 'v1.2.3' }],
  ])('only warns of a bad value that the run does not use: %s', async (_, entry, request) => {
    const files = { 'fleet.yaml': `${FLEET}  - { name: next, wave: prod, with: { ${entry} } }` }
    const warned = await run('select', { request }, files)
    expect(warned).toMatchObject({
      exitCode: 0,
      warnings: [expect.stringContaining('fleet.yaml:8: clusters[4].with.')],
    })
    expect(await run('select', {}, files)).toMatchObject({ exitCode: 1, errors: [expect.stringContaining('yaml:8')] })
  })
})

describe("a cluster's job", () => {
  const recordIn = ({ outputs }) => JSON.parse(readFileSync(outputs['record-path'], 'utf8'))

  test("reads its settings from the fleet file, where the workflow's inputs beat them", async () => {
    const { outputs } = await run('settings', { cluster: 'prod-eu', request: { 'gitops-overlay': 'private' } })
    expect(outputs).toMatchObject({
      mode: 'apply',
      timeout: '1h',
      'gitops-overlay': 'private',
      'secret-kubeconfig': 'KUBE_PROD_EU',
      'export-kubeconfig': 'false',
    })
  })

  test('only verifies after a soak', async () => {
    expect((await run('settings', { cluster: 'dev-1', 'after-soak': 'true' })).outputs.mode).toBe('verify')
  })

  test('without a result leaves a failed record', async () => {
    const done = await run('record', { cluster: 'dev-1' })
    expect(done.outputs['record-path']).toMatch(/\/dev-1\.json$/)
    expect(recordIn(done).status).toBe('failed')
  })

  test('whose script has failed leaves a failed record, which keeps what the action did', async () => {
    const inputs = { cluster: 'dev-1', 'result-path': 'result.json', 'failed-script': 'ci/smoke.sh' }
    const done = await run('record', inputs, { 'result.json': JSON.stringify(sampleResult()) })
    expect(recordIn(done)).toMatchObject({
      status: 'failed',
      changed: true,
      problems: [{ code: 'FLEET_SCRIPT_FAILED' }],
    })
  })
})

describe('after a wave', () => {
  const succeeded = JSON.stringify(recordOf(sampleResult()))
  const files = { 'records/dev-1.json': succeeded, 'records/dev-2.json': succeeded.slice(0, 40) }
  const judge = (task, inputs) => run(task, { 'records-path': 'records', 'select-result': 'success', ...inputs }, files)

  test.each([
    ['gate', 1, 1],
    ['gate', 2, 0],
    ['soak', 1, 1],
    ['soak', 2, 0],
  ])(
    'a damaged and a missing record are two failures: the %s with a budget of %d exits with %d',
    async (task, budget, exitCode) => {
      const done = await judge(task, { wave: '1', 'wave-jobs': 'true failure', request: { 'max-failures': budget } })
      expect(done.exitCode).toBe(exitCode)
      expect(done.log).toContain(`had 2 failures and max-failures is ${budget}`)
      expect(done.log.includes('soaks for 1.0 s')).toBe(task === 'soak' && exitCode === 0)
    },
  )

  test('a failed job whose clusters all have good records keeps the gate shut, whatever the budget', async () => {
    const inputs = {
      wave: '1',
      'wave-jobs': 'true failure',
      request: { clusters: 'dev-1, prod-eu', 'max-failures': 5 },
    }
    expect(await judge('gate', inputs)).toMatchObject({
      exitCode: 1,
      errors: [expect.stringContaining('had reported success')],
    })
  })

  test('a check from before a repeated apply does not stand in for one that never reported', async () => {
    const recordIn = async (attempt, cluster, inputs) => {
      const result = { 'result.json': JSON.stringify(sampleResult()) }
      const env = { GITHUB_RUN_ATTEMPT: attempt }
      const { outputs } = await run('record', { cluster, 'result-path': 'result.json', ...inputs }, result, env)
      return [`records/${outputs['record-name']}.json`, readFileSync(outputs['record-path'], 'utf8')]
    }
    const records = await Promise.all([
      recordIn('2', 'dev-1'),
      recordIn('1', 'dev-2'),
      recordIn('1', 'dev-3'),
      recordIn('2', 'dev-1', { 'after-soak': 'true' }),
      recordIn('2', 'dev-2', { 'after-soak': 'true', 'failed-script': 'ci/smoke.sh' }),
      recordIn('1', 'dev-3', { 'after-soak': 'true' }),
    ])
    const inputs = { wave: '1', 'wave-jobs': 'true success success failure', 'records-path': 'records' }
    const done = await run('gate', { ...inputs, request: { 'max-failures': 1 } }, Object.fromEntries(records))
    expect(done).toMatchObject({ exitCode: 1, errors: [expect.stringContaining('had 2 failures')] })
  })

  test('a fleet file that has become invalid replaces the comment of the plan before', async () => {
    const github = await startGitHubApi('token-of-the-workflow')
    const event = { 'event.json': JSON.stringify({ pull_request: { number: PULL_REQUEST } }) }
    const env = { GITHUB_API_URL: github.url, GITHUB_EVENT_PATH: 'event.json', GITHUB_REPOSITORY: 'org/infrastructure' }
    const request = { mode: 'plan', clusters: 'dev-1' }
    const inputs = { request, 'records-path': 'records', 'github-token': 'token-of-the-workflow' }
    const comment = async (selected, more) => {
      const results = { 'select-result': selected, 'wave-jobs': 'true success' }
      await run('comment', { ...inputs, ...results }, { ...files, ...event, ...more }, env)
      return github.comments.map(({ body }) => body)
    }
    try {
      expect(await comment('success')).toEqual([expect.stringContaining('Fleet plan succeeded')])
      expect(await comment('failure', { 'fleet.yaml': '[' })).toEqual([expect.stringContaining('Fleet plan failed')])
    } finally {
      github.stop()
    }
  })

  test('the failed names are a selection', async () => {
    const { exitCode, outputs, summary } = await judge('report', { 'wave-jobs': 'true failure\ntrue skipped' })
    const all = decodeJobOutput(outputs.all)
    expect(exitCode).toBe(1)
    expect(all).toMatchObject({ status: 'failed', changed: 'true', 'not-run-clusters': 'prod-eu' })
    expect(summary).toMatch(/`dev-2`.*damaged.*\n.*`dev-3`.*never reported/)

    const again = await run('select', { request: { clusters: all['failed-clusters'] } })
    expect(decodeJobOutput(again.outputs['wave-1']).map(({ name }) => name)).toEqual(['dev-2', 'dev-3'])
  })

  test('the report names each wave whose output was dropped, the first too', async () => {
    const inputs = { 'records-path': 'none', 'wave-jobs': 'false skipped\nfalse skipped' }
    const { exitCode, errors } = await judge('report', inputs)
    expect(exitCode).toBe(1)
    expect(errors.slice(0, 2)).toEqual(
      ['canary', 'prod'].map((wave) => expect.stringContaining(`FLEET_WAVE_LOST: wave ${wave}: no job started`)),
    )
  })

  test('the report blames no output if the selection has failed', async () => {
    const { exitCode, outputs, errors } = await judge('report', {
      'select-result': 'failure',
      'wave-jobs': 'false skipped',
    })
    expect([exitCode, decodeJobOutput(outputs.all).status]).toEqual([1, 'failed'])
    expect(errors).toEqual([expect.stringContaining('Select clusters')])
  })
})
