import { expect, test } from '@jest/globals'
import { mayHaveGrantedItself, mayNeedInstall, refusalIn } from '../../../../src/engines/argocd/operation.ts'

const refused = (message) => ({ kind: 'Thing', name: message, status: 'SyncFailed', message })
const [INVALID, FORBIDDEN, HOMELESS] = [
  'is invalid',
  'things is forbidden: User "controller" cannot create resource',
  'namespaces "a" not found',
].map(refused)
const BINDING = { kind: 'RoleBinding', name: 'a', status: 'Synced' }
const paused = (resources, retryCount = 1) => ({
  phase: 'Running',
  finishedAt: '2026-01-01T00:00:00Z',
  retryCount,
  syncResult: { resources },
})

test.each([
  [[refused('The Kubernetes API could not find a/B for requested resource c/d.')], true],
  [[refused('no matches for kind "B" in version "a/v1"')], true],
  [[refused('Internal error occurred: failed calling webhook "a": no endpoints available')], true],
  [[HOMELESS], true],
  [[{ kind: 'Job', hookType: 'Sync', hookPhase: 'Failed' }], true],
  [[refused('admission webhook "a" denied the request')], false],
  [[HOMELESS, INVALID], false],
])('an install may help %j: %s', (resources, expected) => {
  expect(mayNeedInstall(paused(resources))).toBe(expected)
})

test('the object that nothing can help is blamed first', () => {
  expect(refusalIn(paused([HOMELESS, FORBIDDEN, INVALID]))).toBe(INVALID)
  expect(refusalIn(paused([HOMELESS, FORBIDDEN]))).toBe(FORBIDDEN)
})

test('a binding excuses only a forbidden object, and only in the first attempt of a sync that goes on', () => {
  const first = paused([FORBIDDEN, BINDING])
  expect(mayHaveGrantedItself(first)).toBe(true)
  expect(mayHaveGrantedItself({ ...first, retryCount: undefined, finishedAt: undefined })).toBe(true)
  expect(mayHaveGrantedItself({ ...first, retryCount: undefined, phase: 'Failed' })).toBe(false)
  expect(mayHaveGrantedItself({ ...first, retryCount: 2 })).toBe(false)
  expect(mayHaveGrantedItself(paused([FORBIDDEN]))).toBe(false)
  expect(mayHaveGrantedItself(paused([FORBIDDEN, INVALID, BINDING]))).toBe(false)
})
