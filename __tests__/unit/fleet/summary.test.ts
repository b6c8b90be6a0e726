import { describe, expect, test } from '@jest/globals'
import { recordOf } from '../../../src/fleet/record.ts'
import { renderFleetSummary } from '../../../src/fleet/summary.ts'
import { fleetOutcome } from '../../../src/fleet/outcome.ts'
import { diffOf } from '../../../src/kube/diff.ts'
import { HOSTILE, operator, sampleResult, tagsOf, visible } from '../report/sample-result.ts'

const waveOf = (name, ...names) => ({ name, clusters: names.map((one) => ({ name: one })) })
const WAVES = [waveOf('canary', 'a', 'b'), waveOf('prod', 'c')]
/** A wave's results are those of its clusters, its soak and its verification, with slashes between them. */
const jobsOf = (results) =>
  results.split(' ').map((ofWave) => {
    const [clusters, soak = 'skipped', verify = 'skipped'] = ofWave.split('/')
    return { hasMatrix: true, clusters, soak, verify }
  })
const record = (overrides = {}) => recordOf(sampleResult(overrides))
const failure = (text = 'it broke') =>
  record({ status: 'failed', problems: Array(4).fill({ code: 'SYNC_FAILED', object: text, cause: text, fix: text }) })
const ok = record()

function render(read, { waves = WAVES, jobs = 'success success', mode = 'apply', bytes = 1_000_000 } = {}) {
  const rollout = { mode, shard: '', maxFailures: 0, waves, warnings: [] }
  return renderFleetSummary(rollout, fleetOutcome(waves, jobsOf(jobs), read), bytes)
}

test.each([
  ['all succeed', { a: ok, b: ok, c: ok }, 'success success', 'succeeded', 'a succeeded, b succeeded, c succeeded'],
  ['a canary fails', { a: ok, b: failure() }, 'failure skipped', 'failed', 'b failed, c not run, a succeeded'],
  [
    'one fails within the budget',
    { a: ok, b: failure(), c: ok },
    'failure success',
    'failed',
    'b failed, a succeeded, c succeeded',
  ],
  ['one never reports', { a: ok, b: ok }, 'success success', 'failed', 'c failed, a succeeded, b succeeded'],
  [
    'a wave is skipped for no reason',
    { a: ok, b: ok },
    'success skipped',
    'failed',
    'c not run, a succeeded, b succeeded',
  ],
  [
    'a re-run dies and leaves an old success',
    { a: ok, b: ok, c: ok },
    'success failure',
    'failed',
    'a succeeded, b succeeded, c succeeded',
  ],
  [
    'the run is cancelled',
    { a: record({ status: 'cancelled' }) },
    'cancelled skipped',
    'cancelled',
    'a failed, b failed, c not run',
  ],
  ['it is cancelled after a failure', { a: failure() }, 'cancelled skipped', 'failed', 'a failed, b failed, c not run'],
  [
    'one breaks in the soak, and one is never verified',
    { a: ok, b: ok, 'a+soak': failure() },
    'success/success/failure skipped',
    'failed',
    'a failed, b failed, c not run',
  ],
  [
    'a failed apply is healthy after the soak',
    { a: failure(), b: ok, c: ok, 'a+soak': ok, 'b+soak': ok },
    'failure/success/success success',
    'failed',
    'a failed, b succeeded, c succeeded',
  ],
  [
    'the soak is cancelled',
    { a: ok, b: ok },
    'success/cancelled skipped',
    'cancelled',
    'c not run, a succeeded, b succeeded',
  ],
])('%s', (_, records, jobs, status, rows) => {
  const outcome = fleetOutcome(WAVES, jobsOf(jobs), (name) => records[name])
  expect(outcome.status).toBe(status)
  expect(outcome.rows.map(({ name, state }) => `${name} ${state}`).join(', ')).toBe(rows)
})

describe('the table', () => {
  test('has versions, commit and duration, and marks an outlier', () => {
    const summary = render((name) => (name === 'b' ? record({ cluster: { openshiftVersion: '4.19.1' } }) : ok))
    expect(summary).toContain('| Cluster | Wave | Status | OpenShift | gitops | web-terminal | Commit | Took |')
    expect(summary).toContain('| `a` | canary | ✅ changed | 4.20.8 | 1.19.2 | 1.15.0 | `4f2a9c1` | 3 min 26 s |')
    expect(summary).toContain('| `b` | canary | ✅ changed | 🔶 **4.19.1** | 1.19.2 |')
  })

  test('marks nothing in a tie', () => {
    expect(render((name) => record({ cluster: { openshiftVersion: name } }))).not.toContain('🔶')
  })

  test('names an outlier among the operators that have no column', () => {
    const six = [...'uvwxyz'].map((name) => operator(name, '1'))
    const summary = render((name) => record({ operators: [...six, operator('seventh', name === 'c' ? '1' : '2')] }))
    expect(summary).toContain('| `c` | prod | ✅ changed<br>seventh 🔶 **1** |')
  })

  test('calls no cluster healthy that was not proved to be', () => {
    const unproved = () => record({ converged: false })
    expect(render(unproved)).toContain('| ⏳ not yet proved |')
    expect(render(unproved, { mode: 'plan' })).toContain('| 📋 would change |')
  })
})

describe('a plan', () => {
  const change = (diff, object = 'ConfigMap a/b') => ({ object, action: 'configured', diff })
  const planOf = (changes, syncPlan = undefined) => record({ mode: 'plan', changes, syncPlan })
  const headingsOf = (summary) => summary.match(/^#### .*/gm)

  test('shows a change once for the clusters that get it, whatever surrounds it', () => {
    const bump = (name) => change(`@@ -${name.charCodeAt(0)},2 @@\n name: ${name}\n-size: 1\n+size: 2`)
    const plans = { a: planOf([bump('a'), change('+own', 'ConfigMap a/own')]), b: planOf([bump('b')]), c: planOf([]) }
    const summary = render((name) => plans[name], { mode: 'plan' })
    expect(headingsOf(summary)).toEqual([
      '#### On 2 clusters: `a`, `b`',
      '#### On 1 cluster: `a`',
      '#### Nothing on 1 cluster: `c`',
    ])
    expect(summary.match(/\+size: 2/g)).toHaveLength(1)
  })

  test('keeps different changes of one object apart, and claims nothing for a plan that failed', () => {
    const failed = { ...planOf([]), status: 'failed' }
    const summary = render((name) => (name === 'c' ? failed : planOf([change(`+size: ${name}`)])), { mode: 'plan' })
    expect(headingsOf(summary)).toEqual(['#### On 1 cluster: `a`', '#### On 1 cluster: `b`'])
  })

  test.each([
    ['near each other', {}],
    ['far below their parents', { a: 1, b: 2, c: 3, d: 4 }],
  ])('keeps the same change of two fields apart: %s', (_, others) => {
    const argoCd = (version, off) => {
      const part = (name) => [name, { ...others, enabled: name !== off }]
      return { kind: 'ArgoCD', metadata: {}, spec: { a: version, ...Object.fromEntries(['grafana', 'ha'].map(part)) } }
    }
    const off = { a: 'grafana', b: 'ha', c: 'ha' }
    const summary = render((name) => planOf([change(diffOf(argoCd(1), argoCd(2, off[name])))]), { mode: 'plan' })
    expect(headingsOf(summary)).toEqual(['#### On 2 clusters: `b`, `c`', '#### On 1 cluster: `a`'])
  })

  test('has the upgrades and the changes of the sync, and what went unchecked', () => {
    const syncPlan = {
      upgrades: [{ package: 'gitops', from: '1.19.2', to: '1.20.1' }],
      changes: [{ object: 'Job a/b', action: 'pruned', owner: 'Application a/root' }],
      unchecked: [{ object: 'Application a/chart', reason: 'it uses a plugin' }],
    }
    expect(render(() => planOf([], syncPlan), { mode: 'plan' })).toMatch(
      /upgraded from 1.19.2 to 1.20.1, which is not reversible.*\n.*pruned by Application a\/root.*\n.*unchecked: it uses/,
    )
  })

  test('of 256 clusters that all differ fits a comment, and stays text', () => {
    const waves = [waveOf('all', ...Array.from({ length: 256 }, (_, index) => `cluster-${index}`))]
    const own = (name) => planOf(Array.from({ length: 30 }, (_, index) => change(`+${name}`, `${HOSTILE} ${index}`)))
    const comment = render(own, { waves, mode: 'plan', bytes: 64_000 })
    expect(Buffer.byteLength(comment)).toBeLessThanOrEqual(64_000)
    expect(comment).toMatch(/\d+ more in the clusters' jobs/)
    expect([...tagsOf(comment)].filter((tag) => ['a', 'img', 'h1'].includes(tag))).toEqual([])
  })
})

test('a soak that fails by itself is not blamed on max-failures', () => {
  const summary = render((name) => (name === 'c' ? undefined : ok), { jobs: 'success/failure skipped' })
  expect(summary).toContain('The soak or another job of the wave canary did not succeed')
  expect(summary).not.toContain('max-failures')
})

test('a cause stays text', () => {
  const summary = render(() => failure(HOSTILE))
  expect(visible(summary)).toContain(`${HOSTILE}: ${HOSTILE}`)
  expect([...tagsOf(summary)].filter((tag) => ['a', 'img', 'h1', 'pre'].includes(tag))).toEqual([])
})

describe('2,000 clusters fit the size limit', () => {
  const waves = [waveOf('all', ...Array.from({ length: 2000 }, (_, index) => `cluster-${index}`))]

  test('each with its row', () => {
    const summary = render(() => ok, { waves })
    expect(Buffer.byteLength(summary)).toBeLessThan(2 ** 20)
    expect(summary).toContain('`cluster-1999`')
  })

  test('also when all fail at length', () => {
    const summary = render(() => failure('|'.repeat(600)), { waves })
    expect(Buffer.byteLength(summary)).toBeLessThan(2 ** 20)
    expect(summary).toContain('2000 failed')
    expect(summary).toMatch(/\d+ more in their jobs/)
  })
})
