import { expect, test } from '@jest/globals'
import { longestAgeMs, stalenessOf } from '../../../../src/engines/argocd/staleness.ts'

const NOW = Date.parse('2030-01-01T12:00:00Z')
const clock = { ageOf: (time) => NOW - Date.parse(time) }
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString()
const ended = (seconds, more = {}) => ({ phase: 'Succeeded', finishedAt: ago(seconds), ...more })

test.each([
  ['a regular comparison ago', { reconciledAt: ago(170) }, {}, undefined],
  ['an hour old', { reconciledAt: ago(3600) }, {}, 'suspect'],
  ['an hour old, with a long interval', { reconciledAt: ago(3600) }, { controller: { appSync: '1h0m0s' } }, undefined],
  ['a day old, with a long interval', { reconciledAt: ago(86_400) }, { controller: { appSync: '1h0m0s' } }, 'suspect'],
  [
    'a day old, with no interval',
    { reconciledAt: ago(86_400) },
    { extraConfig: { 'timeout.reconciliation': '0' } },
    undefined,
  ],
  ['from the second in which a sync ended', { reconciledAt: ago(60), operationState: ended(60) }, {}, undefined],
  ['from before a sync that has just ended', { reconciledAt: ago(60), operationState: ended(1) }, {}, 'waiting'],
  ['from before an earlier sync', { reconciledAt: ago(60), operationState: ended(30) }, {}, 'suspect'],
  [
    'from before a dry run',
    { reconciledAt: ago(60), operationState: ended(30, { operation: { sync: { dryRun: true } } }) },
    {},
    undefined,
  ],
  ['missing on an old Application', undefined, {}, 'suspect'],
  ['a refusal, which has no time', { conditions: [{ type: 'InvalidSpecError' }] }, {}, undefined],
])('a status that is %s', (_, status, spec, expected) => {
  const application = { kind: 'Application', metadata: { name: 'shop', creationTimestamp: ago(100_000) }, status }
  expect(stalenessOf(application, clock, longestAgeMs({ spec }))?.state).toBe(expected)
})
