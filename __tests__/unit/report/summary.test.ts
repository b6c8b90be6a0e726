import { describe, expect, test } from '@jest/globals'
import { SUMMARY_BYTES } from '../../../src/report/markdown.ts'
import { renderSummary } from '../../../src/report/summary.ts'
import { COMMIT, HOSTILE, html, operator, sampleResult, tagsOf, visible } from './sample-result.ts'

const COMMENT_BYTES = 64_000
const render = (overrides = {}, bytes = SUMMARY_BYTES) => renderSummary(sampleResult(overrides), bytes)
const problem = { code: 'DRIFT', object: 'ConfigMap a/b', cause: 'it differs', fix: 'Apply it.' }

/** A result with `text` in every field that a cluster or an input can fill, and `items` in every list. */
function filledWith(text, items) {
  const many = (item) => Array.from({ length: items }, () => item)
  return {
    mode: 'plan',
    cluster: { name: text, apiUrl: text, openshiftVersion: text, platform: text },
    overlay: text,
    source: { repo: text, revision: text, path: text },
    argocdUrl: text,
    sync: { status: text, health: text, revision: text, confirmed: true },
    operators: many({
      package: text,
      namespace: text,
      channel: text,
      csv: text,
      version: text,
      phase: text,
      waitingVersion: text,
      requiredBy: text,
    }),
    tree: [
      { object: 'root', state: 'ready' },
      ...many({ object: text, parent: 'root', state: 'failing', sync: text, health: text, revision: text, note: text }),
    ],
    changes: ['created', 'skipped'].flatMap((action) => many({ object: text, action, note: text, diff: text })),
    phases: many({ name: text, startMs: 0, durationMs: 1, status: 'failed' }),
    problems: many({ code: 'DRIFT', object: text, cause: text, fix: text }),
    warnings: many(text),
    notices: many(text),
  }
}

describe('the verdict claims only what was proved', () => {
  const unconfirmed = { status: 'Synced', health: 'Healthy', revision: COMMIT, confirmed: false }
  test.each([
    [{}, '✅ Bootstrapped', 'at the current commit. 1 object changed.'],
    [{ changes: [], engine: 'flux' }, '✅ Bootstrapped', 'Flux is in sync'],
    [{ converged: false }, '⏳ Applied, not yet proved', 'did not wait'],
    [{ sync: unconfirmed }, '☑️ Bootstrapped, commit unconfirmed', 'could not ask git'],
    [{ mode: 'verify', changes: [] }, '✅ Verified', 'Nothing was changed.'],
    [{ mode: 'plan', converged: false }, '📋 Plan', 'would change 1 object. This run wrote nothing.'],
    [{ mode: 'dry-run', converged: false }, '📄 Dry run', 'No cluster was contacted.'],
    [{ status: 'cancelled' }, '⏹️ Cancelled', '1 change recorded'],
    [{ status: 'failed', problems: [problem] }, '❌ Bootstrap failed', '1 problem. 1 object changed.'],
    [{ status: 'failed', mode: 'verify', problems: [problem] }, '❌ Verification failed', 'Nothing was changed.'],
  ])('%j', (overrides, title, detail) => {
    const [heading, , sentence] = render(overrides).split('\n')
    expect(heading).toBe(`## ${title}: \`prod-eu\``)
    expect(sentence).toContain(detail)
  })
})

describe('a success names what it does not vouch for', () => {
  const sync = (status, health) => ({ sync: { status, health, revision: COMMIT, confirmed: true } })
  const child = (entry) => ({
    tree: [
      { object: 'root', state: 'ready' },
      { object: 'child', parent: 'root', state: 'ready', ...entry },
    ],
  })
  const withOperator = (fields) => ({ operators: [{ ...operator('a', '1.0.0'), ...fields }] })
  const uncompared = { changes: [{ object: 'Secret a/b', action: 'skipped', note: 'not compared' }] }
  const IN_SYNC = 'in sync'
  const ALL_READY = 'Every operator is ready'

  test.each([
    ['the root, which is OutOfSync', sync('OutOfSync', 'Healthy'), [ALL_READY]],
    ['the root, which is Suspended', sync('Synced', 'Suspended'), [ALL_READY]],
    ['the root, which is Unknown', sync(HOSTILE, HOSTILE), [ALL_READY]],
    ['1 object of the tree whose failure is ignored', child({ state: 'ignored' }), [ALL_READY]],
    ['1 object of the tree with a notice', child({ note: 'it is suspended' }), [ALL_READY]],
    ['1 object of the tree with a notice', child({ sync: 'OutOfSync' }), [ALL_READY]],
    ['1 operator whose health is ignored', withOperator({ healthIgnored: true }), [IN_SYNC]],
    ['1 operator whose health is ignored', withOperator({ phase: 'Failed' }), [IN_SYNC]],
    ['1 upgrade waiting for approval', withOperator({ waitingCsv: 'a.v2' }), [ALL_READY, IN_SYNC]],
    ['the comparisons that need a Secret', uncompared, [ALL_READY, IN_SYNC]],
  ])('%s', (exception, overrides, claims) => {
    const [heading, , detail] = render(overrides).split('\n')
    expect(heading).toContain('☑️ Bootstrapped')
    expect(detail).toContain(`Exceptions: ${exception}.`)
    expect([ALL_READY, IN_SYNC].filter((claim) => detail.includes(claim))).toEqual(claims)
  })

  test('and a healthy child is no exception', () => {
    expect(render(child({ sync: 'Synced', health: 'Healthy' }))).toMatch(/^## ✅ .*\n\n.* in sync and healthy/)
  })

  test('and points to its warnings, in a plan too', () => {
    expect(render({ warnings: ['a'] })).toContain('1 object changed. See the warning.')
    expect(render({ mode: 'plan', warnings: ['a', 'b'] })).toContain('wrote nothing. See the 2 warnings.')
  })
})

test('notices and a waiting upgrade are shown', () => {
  const held = { ...operator('a', '1.0.0'), waitingCsv: 'a.v1.1.0', waitingVersion: '1.1.0' }
  const summary = render({ notices: ['Nothing refreshes it.'], operators: [held] })
  expect(summary).toContain('### Notices\n\n- Nothing refreshes it.')
  expect(summary).toContain('| 1.0.0 (1.1.0 waits for approval) | ✅ Succeeded |')
})

test('a bootstrap shows Argo CD, the operators, the timeline and what to do next', () => {
  const summary = render()
  expect(html(summary)).toContain('<a href="https://argocd.apps.prod-eu.test">')
  expect(summary).toContain('| `gitops-1.19` | 1.19.2 | ✅ Succeeded |')
  expect(summary).toContain('3. Pull secret (48 s) :2000-01-01 00:00:02.100, 48000ms')
  expect(summary).toContain('normal browser')
  expect(render({ ssoStatus: 'skipped' })).toContain('Entra sign-in was skipped')
})

test('it promises no sync to a pinned cluster, and no sign-in from a plan', () => {
  expect(render()).toContain('Argo CD applies')
  expect(render({ source: { repo: 'r', path: 'p', revision: COMMIT } })).toContain('pinned to a commit')
  expect(render({ mode: 'plan' })).toContain('Entra sign-in after an apply:')
})

test('a plan shows each diff, and what git owns', () => {
  const changes = [...sampleResult().changes, { object: 'ConfigMap a/b', action: 'configured', diff: '-a: 1\n+a: 2' }]
  const summary = render({ mode: 'plan', changes })
  expect(summary).toContain('| ConfigMap a/b | would be configured |')
  expect(summary).toContain('**ConfigMap a/b**\n\n```diff\n-a: 1\n+a: 2\n```')
  expect(summary).toMatch(/1 object owned by git[^<]*<\/summary>[^<]*web-terminal/)
})

test('hostile text adds no element to the page, and nothing to the chart', () => {
  const summary = renderSummary(sampleResult(filledWith(HOSTILE, 2)), SUMMARY_BYTES, HOSTILE)
  const harmless = renderSummary(sampleResult(filledWith('a\nb', 2)), SUMMARY_BYTES, 'a')
  const structure = (page) =>
    html(page)
      .match(/<\/?(?!code|br)\w+/g)
      .filter((tag) => tag !== '</code')
  expect(structure(summary)).toEqual(structure(harmless))
  expect(tagsOf(summary)).not.toContain('a')
  expect(visible(summary)).toContain(`Cause: ${HOSTILE}`)
  expect(summary).toMatch(/todayMarker off(\n {2}\d\. [\w ]+ \(0\.0 s\) :crit, [\d :.-]+, 1ms){2}\n```/)
})

describe.each([SUMMARY_BYTES, COMMENT_BYTES])('within %d bytes', (bytes) => {
  test.each(['|', '語'])('whatever the result holds: %s', (unit) => {
    const summary = render({ ...filledWith(unit.repeat(4100), 60), status: 'failed' }, bytes)
    expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(bytes)
    expect(summary).toContain('**Fix:**')
    expect(summary).toContain('What to do next')
  })

  test('diffs are cut before any object or problem is', () => {
    const change = (_, index) => ({ object: `ConfigMap a/n${index}`, action: 'created', diff: '+a\n'.repeat(5000) })
    const summary = render({ mode: 'plan', changes: Array.from({ length: 100 }, change), problems: [problem] }, bytes)
    expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(bytes)
    expect(summary).toContain('| ConfigMap a/n99 |')
    expect(summary).toContain('it differs')
  })
})
