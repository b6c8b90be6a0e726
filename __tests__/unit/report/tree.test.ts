import { expect, test } from '@jest/globals'
import { SUMMARY_BYTES } from '../../../src/report/markdown.ts'
import { renderSummary } from '../../../src/report/summary.ts'
import { COMMIT, html, sampleResult, visible } from './sample-result.ts'

const render = (tree, bytes = SUMMARY_BYTES) => renderSummary(sampleResult({ tree }), bytes)
const sectionOf = (summary) => /### Tree\n\n(.*?)\n\n### /s.exec(summary)[1]

function app(name, parent, overrides = {}) {
  const status = { state: 'ready', sync: 'Synced', health: 'Healthy', revision: COMMIT }
  return { object: `Application ns/${name}`, parent: parent && `Application ns/${parent}`, ...status, ...overrides }
}

const ROOT = app('root')
const BROKEN = { state: 'failing', sync: 'Unknown', revision: undefined, note: 'its path does not exist' }
const many = (length, make) => [ROOT, ...Array.from({ length }, (_, index) => make(index))]

test('a root without children has no section', () => {
  expect(render([ROOT])).not.toContain('### Tree')
  expect(render(undefined)).not.toContain('### Tree')
})

test('failures come first with their path, and the outline has each child under its parent', () => {
  const tree = [
    ROOT,
    app('manual', 'root', { sync: 'OutOfSync', note: 'it is synced by hand' }),
    app('team', 'root'),
    app('shop', 'manual', { ...BROKEN, state: 'ignored' }),
    app('logs', 'team', BROKEN),
  ]
  expect(sectionOf(render(tree)).split('\n')).toEqual([
    '5 objects: 1 failing, 1 ignored, 3 ready.',
    '',
    '| State | Object | Path | Status | Why |',
    '| --- | --- | --- | --- | --- |',
    '| ❌ failing | Application ns/logs | root \\> team \\> logs | Unknown, Healthy | its path does not exist |',
    '| ⚠️ ignored | Application ns/shop | root \\> manual \\> shop | Unknown, Healthy | its path does not exist |',
    '| ✅ ready | Application ns/manual | root \\> manual | OutOfSync, Healthy at `4f2a9c1` | it is synced by hand |',
    '',
    '- ✅ Application ns/root: Synced, Healthy at `4f2a9c1`',
    '  - ✅ Application ns/manual: OutOfSync, Healthy at `4f2a9c1`',
    '    - ⚠️ Application ns/shop: Unknown, Healthy',
    '  - ✅ Application ns/team: Synced, Healthy at `4f2a9c1`',
    '    - ❌ Application ns/logs: Unknown, Healthy',
  ])
})

test('a long tree is folded, and its failure is not', () => {
  const [open, folded] = sectionOf(
    render(many(500, (index) => app(`app-${index}`, 'root', index === 499 ? BROKEN : {}))),
  ).split('<details>')
  expect(open).toContain('| ❌ failing | Application ns/app-499 |')
  expect(html(folded).match(/<li>/g)).toHaveLength(501)
})

test('the path of a deep chain keeps both its ends', () => {
  const chain = many(300, (index) => app(`n${index}`, index ? `n${index - 1}` : 'root', index === 299 ? BROKEN : {}))
  expect(visible(render(chain))).toContain('root > n0 > … > n295 > n296 > n297 > n298 > n299')
})

test.each([SUMMARY_BYTES, 64_000])('5,000 failures fit in %d bytes, with the first of them and the count', (bytes) => {
  const tree = many(5000, (index) => app(`app-${index}`, 'root', { ...BROKEN, note: 'word '.repeat(900) }))
  const summary = render(tree, bytes)
  expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(bytes)
  expect(summary).toContain('5001 objects: 5000 failing, 1 ready.')
  expect(summary).toContain('| ❌ failing | Application ns/app-0 |')
  expect(summary).toMatch(/_\d+ more in the result file\._/)
  expect(summary).toContain('| web-terminal |')
})
