import { expect, test } from '@jest/globals'
import type { SyncPlan } from '../../../src/core/result.ts'
import { renderSummary } from '../../../src/report/summary.ts'
import { HOSTILE, sampleResult, tagsOf } from './sample-result.ts'

const COMMENT_BYTES = 64_000

function planOf(text: string, size: number): SyncPlan {
  const many = <T>(item: T): T[] => Array.from({ length: size }, () => item)
  return {
    upgrades: many({ package: text, namespace: text, channel: text, from: text, to: text, needsApproval: true }),
    changes: many({ object: text, owner: text, action: 'changed', note: text, diff: text }),
    unchecked: many({ object: text, reason: text }),
  }
}

const render = (syncPlan: SyncPlan): string =>
  renderSummary(sampleResult({ mode: 'plan', changes: [], syncPlan }), COMMENT_BYTES)

test('the headline does not say that nothing changes when the sync will', () => {
  expect(render(planOf('a', 1))).toContain(
    'An apply would write nothing itself. The sync would change 1 object and upgrade 1 operator, which is not reversible. 1 part of the sync went unchecked.',
  )
  expect(render(planOf('a', 0))).toContain('An apply would change nothing.')
})

test.each(['|', '語'])('a comment keeps its size and its upgrades, whatever the plan holds: %s', (unit) => {
  const summary = render(planOf(unit.repeat(4100), 300))
  expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(COMMENT_BYTES)
  expect(summary).toContain('| Operator | Channel | Installed | After the sync |')
})

test('a list that is cut short keeps what is pruned', () => {
  const { changes } = planOf('x'.repeat(300), 600)
  const pruned = { object: 'Namespace shop', owner: 'Application a/b', action: 'pruned' } as const
  expect(render({ upgrades: [], unchecked: [], changes: [...changes, pruned] })).toContain(
    '| Namespace shop | pruned |',
  )
})

test('text from git stays text', () => {
  expect([...tagsOf(render(planOf(HOSTILE, 1)))].filter((tag) => ['img', 'h1', '!--'].includes(tag))).toEqual([])
  expect(render(planOf(HOSTILE, 1))).not.toContain('| [d](https://evil.test)')
})
