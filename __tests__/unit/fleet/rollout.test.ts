import { describe, expect, test } from '@jest/globals'
import { fleetOf } from '../../../src/fleet/fleet.ts'
import { matricesOf } from '../../../src/fleet/matrix.ts'
import { planRollout } from '../../../src/fleet/rollout.ts'

const CLUSTERS = [
  { name: 'prod-eu', wave: 'prod', labels: { region: 'eu' }, environment: 'prod', 'runs-on': 'vnet' },
  { name: 'prod-us', wave: 'prod', labels: { region: 'us' }, secrets: { kubeconfig: 'US' } },
  { name: 'dev.1', wave: 'canary', labels: { region: 'eu' }, with: { 'gitops-overlay': 'private' } },
]

const WAVES = ['canary', 'staging', 'prod']

function plan({ run = '1/1', ...request } = {}, clusters = CLUSTERS, defaults = {}, waves = WAVES) {
  const usual = { mode: 'apply', selection: '', shard: '', maxFailures: 0, overrides: {} }
  const rollout = planRollout(fleetOf({ version: 1, waves, defaults, clusters }), { ...usual, ...request })
  return { rollout, waves: matricesOf(rollout, run) }
}
const clustersOf = ({ rollout }) => rollout.waves.flatMap(({ clusters }) => clusters)
const names = ({ waves }) => waves.map((jobs) => jobs.map(({ name }) => name))

describe('selection', () => {
  test.each([
    ['', [['dev.1'], ['prod-eu', 'prod-us']]],
    ['prod-us,dev.1', [['dev.1'], ['prod-us']]],
    ['prod-*', [['prod-eu', 'prod-us']]],
    ['region=eu', [['dev.1'], ['prod-eu']]],
    ['prod-??\nregion = eu', [['prod-eu']]],
    ['region=eu, region=us, wave=prod', [['prod-eu', 'prod-us']]],
    ['!prod-eu', [['dev.1'], ['prod-us']]],
    ['prod-*, ! prod-eu', [['prod-us']]],
    ['!region=us, !dev.1', [['prod-eu']]],
  ])('%j', (selection, expected) => expect(names(plan({ selection }))).toEqual(expected))

  test.each([
    ['prod-eu, prod-ue', 'no cluster matches prod-ue'],
    ['prod', 'no cluster matches prod'],
    ['prod.eu', 'no cluster matches prod.eu'],
    ['constructor=*', 'no cluster matches constructor=*'],
    ['dev.1, region=us', 'no cluster matches all of'],
    ['!prod-ue', 'no cluster matches !prod-ue'],
    ['!', 'no cluster matches !'],
    ['!*', 'no cluster matches all of'],
    [',', 'no cluster matches all of'],
  ])('%j is an error', (selection, cause) => expect(() => plan({ selection })).toThrow(cause))
})

describe('shards', () => {
  const large = Array.from({ length: 2000 }, (_, i) => ({ name: `c${i}`, wave: i % 250 === 0 ? 'canary' : 'prod' }))
  const fixOf = (...args) => {
    try {
      return plan(...args)
    } catch (error) {
      return error.problems[0].fix
    }
  }

  test('more than 256 jobs are refused, with the number of shards that fits', () => {
    expect(names(plan({}, large.slice(0, 256))).flat()).toHaveLength(256)
    expect(fixOf({}, large.slice(0, 257))).toContain('from 1/2 to 2/2')
    expect(fixOf({ shard: '1/4' }, large)).toContain('from 1/8 to 8/8')
  })

  test("the settings of a cluster take no room in a job's outputs, but its runner does", () => {
    const some = large.slice(0, 200)
    expect(names(plan({}, some, { with: { 'gitops-repo-ca': 'x'.repeat(4000) } })).flat()).toHaveLength(200)
    expect(fixOf({}, some, { 'runs-on': 'x'.repeat(400) })).toContain('from 1/2 to 2/2')
  })

  test('a cluster that soaks takes two jobs', () => {
    expect(fixOf({}, large.slice(0, 255), {}, [{ name: 'canary', soak: '1m' }, 'prod'])).toContain('from 1/2 to 2/2')
  })

  test('they hold each cluster once, and each has its share of the canaries', () => {
    const shards = Array.from({ length: 8 }, (_, i) => names(plan({ shard: `${i + 1}/8` }, large)))
    expect(shards.flat(2).sort()).toEqual(large.map(({ name }) => name).sort())
    expect(shards.map((waves) => waves.map(({ length }) => length))).toEqual(Array(8).fill([1, 249]))
  })

  test('one without a canary says so', () => {
    expect(plan({ shard: '1/2' }).rollout.warnings).toEqual([])
    expect(plan({ shard: '2/2' }).rollout.warnings).toEqual([expect.stringContaining('no cluster of the wave canary')])
  })

  test.each(['0/2', '3/2', '2', '4/4'])('%s is an error', (shard) =>
    expect(() => plan({ shard })).toThrow('input shard'),
  )
})

test("the workflow's inputs beat the file's", () => {
  expect(clustersOf(plan({ overrides: { 'gitops-overlay': 'public' } }))[0].with).toEqual({
    'gitops-overlay': 'public',
  })
})

test('all applies to a cluster share one lock, and nothing else waits for it', () => {
  const lock = (request) => plan(request).waves[0][0].lock
  expect(lock({ run: '2/1', selection: 'dev.1' })).toBe(lock({}))
  expect(new Set([{}, { mode: 'plan' }, { mode: 'plan', run: '2/1' }].map(lock)).size).toBe(3)
})

test('two calls in one run, and a run that starts over, keep their records apart', () => {
  const ids = [{}, { mode: 'verify' }, { shard: '1/2' }, { run: '1/2' }].map((request) => plan(request).waves[0][0].id)
  expect(new Set(ids).size).toBe(4)
})

test('a dry run gets no environment, named secret, script or private runner', () => {
  const scripts = { before: 'a.sh', after: 'b.sh' }
  expect(clustersOf(plan({}, CLUSTERS, scripts))).toMatchObject([
    scripts,
    { environment: 'prod', runsOn: ['vnet'] },
    { secrets: { kubeconfig: 'US' } },
  ])
  const dry = plan({ mode: 'dry-run' }, CLUSTERS, scripts)
  for (const job of dry.waves.flat()) expect([job.environment, job['runs-on']]).toEqual(['', ['ubuntu-latest']])
  for (const one of clustersOf(dry)) expect([one.secrets, one.before, one.after]).toEqual([{}, undefined, undefined])
})

test.each([
  [{}, [60_000, 0]],
  [{ selection: 'dev.1' }, [0]],
  [{ mode: 'verify' }, [0, 0]],
])('a wave soaks only in an apply, and only ahead of another: %j', (request, soaksMs) => {
  const { rollout, waves } = plan(
    request,
    CLUSTERS,
    {},
    WAVES.map((name) => ({ name, soak: '1m' })),
  )
  expect(rollout.waves.map(({ soakMs }) => soakMs)).toEqual(soaksMs)
  expect(waves.map(([{ soaks }]) => soaks)).toEqual(soaksMs.map(Boolean))
})

test('a word in braces in an annotation stays, with a warning', () => {
  const planned = plan({}, CLUSTERS, { with: { 'gitops-bridge-annotations': 'link=https://a.test/{uid}' } })
  expect(clustersOf(planned)[0].with['gitops-bridge-annotations']).toBe('link=https://a.test/{uid}')
  expect(planned.rollout.warnings).toEqual([expect.stringContaining('a word in braces')])
})

test.each([
  [{}, 0],
  [{ 'gitops-repo': 'https://git.test/a.git' }, 1],
  [{ 'gitops-revision': 'release' }, 1],
  [{ 'gitops-revision': 'release-{name}' }, 0],
  [{ 'gitops-repo': 'https://git.test/a.git', 'gitops-revision': 'v1.2.0' }, 0],
  [{ 'gitops-repo': 'https://git.test/a.git', 'gitops-revision': 'a1'.repeat(20) }, 0],
])('waves that all have %j get %d warnings about a shared branch', (inputs, amount) => {
  const warning = expect.stringContaining('The waves canary, prod all follow')
  expect(plan({}, CLUSTERS, { with: inputs }).rollout.warnings).toEqual(Array(amount).fill(warning))
})

test('a wave that does not wait for health draws a warning, unless it is the last or nothing is applied', () => {
  const warningsOf = (mode) => plan({ mode }, CLUSTERS, { with: { wait: 'false' } }).rollout.warnings
  expect(warningsOf('apply')).toEqual([expect.stringContaining('The wave canary has wait: false')])
  expect(warningsOf('plan')).toEqual([])
})
