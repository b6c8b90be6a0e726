import { afterEach, beforeEach, expect, jest, test } from '@jest/globals'
import { WaitLog } from '../../../src/core/wait-log.ts'
import { recordingLog } from '../access/surroundings.ts'

let log, waitLog
const pass = (seconds) => jest.advanceTimersByTime(seconds * 1000)
const crash = { reason: 'it crashes', problemKey: 'crash', graceMs: 60_000 }

function open(object, ...states) {
  const reporter = waitLog.open(object)
  reporter.update(states)
  return reporter
}

beforeEach(() => {
  jest.useFakeTimers()
  log = recordingLog()
  waitLog = new WaitLog(log)
})
afterEach(() => jest.useRealTimers())

test('a state that passes at once is only in the debug log, and an ended wait leaves no timer', () => {
  const debugged = []
  log.debug = (line) => debugged.push(line)
  const wait = open('a', crash)
  pass(1)
  wait.end()
  expect(jest.getTimerCount()).toBe(0)
  expect([log.lines, debugged]).toEqual([[], ['Waiting for a: it crashes']])
})

test('routine waits share one line, and a problem has its own', () => {
  open('a', { reason: 'unpacking' })
  open('b', { reason: 'installing' })
  open('c', crash)
  open('d', { reason: 'unpacking' })
  pass(2)
  expect(log.lines).toEqual(['Waiting for c: it crashes', 'Waiting for a, d: unpacking; b: installing'])
})

test('routine steps are followed every ten seconds, and a problem among them within two', () => {
  const wait = open('a')
  for (let step = 1; step <= 13; step++) {
    wait.update([{ reason: `step ${step}` }])
    pass(1)
  }
  wait.update([crash])
  pass(2)
  expect(log.lines).toEqual(['Waiting for a: step 2', 'Waiting for a: step 12', 'Waiting for a: it crashes'])
})

test('the limit shows once a third of the grace period has gone, and a heartbeat repeats it', () => {
  open('a', crash)
  pass(19)
  expect(log.lines).toEqual(['Waiting for a: it crashes'])
  pass(27)
  expect(log.lines.slice(1)).toEqual([
    'Waiting for a: it crashes (a failure if it lasts 60 s)',
    'Still waiting for a: it crashes (a failure if it lasts 60 s)',
  ])
})

test('a wait that has seen nothing yet has only a heartbeat', () => {
  waitLog.open('a', 'no answer')
  pass(25)
  expect(log.lines).toEqual(['Still waiting for a: no answer'])
})

test('the line of fifty routine waits stays short', () => {
  for (let index = 0; index < 50; index++) open(`o${index}`, { reason: `step ${index % 7}` })
  pass(2)
  expect(log.lines).toEqual([
    expect.stringMatching(/^Waiting for o0, o7, o14, o21 and 4 more: step 0; .*; and 2 more$/),
  ])
})
