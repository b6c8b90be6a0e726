import { expect, test } from '@jest/globals'
import { retry, RetryableError, withTimeout } from '../../../src/core/retry.ts'
import { Deadline } from '../../../src/core/deadline.ts'
import { impatientDeadline, problemOf, recordingLog } from '../access/surroundings.ts'

const problem = { code: 'KEY_VAULT_FORBIDDEN', object: 'the vault', cause: 'no role', fix: 'Add it.' }
const never = () => new Promise(() => {})
const deadlineIn = (ms) => new Deadline(ms, new AbortController().signal)

test('the cause shows from the first failure, once, and without its limit', async () => {
  const log = recordingLog()
  let failures = 2
  const attempt = async () => (failures-- > 0 ? Promise.reject(new RetryableError(problem, 120_000)) : 'done')
  expect(await retry({ deadline: deadlineIn(100_000), log }, attempt)).toBe('done')
  expect(log.lines).toEqual(['Waiting for the vault: no role'])
})

test('a cause that lasts shows its limit, which is at most half the timeout', async () => {
  const log = recordingLog()
  const attempt = () => Promise.reject(new RetryableError(problem, 120_000))
  expect(await problemOf(() => retry({ deadline: deadlineIn(2000), log }, attempt))).toEqual(problem)
  expect(log.lines.at(-1)).toBe('Waiting for the vault: no role (a failure if it lasts 1 s)')
})

test('a retryable error without a grace period lasts until the deadline', async () => {
  const ending = await problemOf(() =>
    retry({ deadline: deadlineIn(50), log: recordingLog() }, () => Promise.reject(new RetryableError(problem))),
  )
  expect(ending).toMatchObject({ code: 'TIMEOUT', cause: expect.stringContaining('no role') })
})

test('when time runs out in a later attempt, the retryable error is still what is named', async () => {
  const deadline = deadlineIn(100)
  const attempts = [
    () => Promise.reject(new RetryableError(problem, 120_000)),
    () => withTimeout(60_000, deadline, 'it', never),
  ]
  expect(await problemOf(() => retry({ deadline, log: recordingLog() }, () => attempts.shift()()))).toEqual(problem)
})

test('work that ignores its signal still ends at its timeout, and at a cancellation', async () => {
  await expect(withTimeout(10, impatientDeadline(), 'it', never)).rejects.toMatchObject({ code: 'ETIMEDOUT' })
  const cancelled = impatientDeadline(0, AbortSignal.abort())
  expect((await problemOf(() => withTimeout(60_000, cancelled, 'it', never))).code).toBe('CANCELLED')
})
