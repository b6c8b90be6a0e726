import { expect, test } from '@jest/globals'
import { failed, ready } from '../../../src/core/verdict.ts'
import { entriesOf, verdictsOf, walkTree, warningsOf } from '../../../src/engines/tree.ts'
import { policyOf } from '../../../src/run/mode-policy.ts'

const refOf = (name) => ({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', namespace: 'apps', name })
const broken = (name) =>
  failed({ code: 'SYNC_FAILED', object: `Application apps/${name}`, cause: 'broken', fix: 'Mend.' })

/** `shape` maps a name to its children, and `traits` to what else its node has. */
function walk(shape, traits = {}, ignoreHealth = []) {
  const nodeOf = (name) => ({
    ref: refOf(name),
    verdict: ready,
    children: (shape[name] ?? []).map(refOf),
    subscriptions: [],
    isSettled: true,
    ...traits[name],
  })
  return walkTree(nodeOf('root'), async ({ name }) => nodeOf(name), {
    settings: { ignoreHealth },
    policy: policyOf({ mode: 'apply', wait: true }),
  })
}
const statesOf = (nodes) => entriesOf(nodes).map(({ object, state }) => `${object.split('/')[1]} ${state}`)

test('an object in a cycle, or with two parents, is visited once', async () => {
  const nodes = await walk({ root: ['a', 'b'], a: ['c', 'root'], b: ['c'], c: ['a'] })
  expect(statesOf(nodes)).toEqual(['root ready', 'a ready', 'b ready', 'c ready'])
})

test('a failure names its path', async () => {
  const verdicts = verdictsOf(await walk({ root: ['a'], a: ['b'] }, { b: { verdict: broken('b') } }))
  expect(verdicts.map(({ problem }) => problem?.cause)).toEqual([
    undefined,
    undefined,
    'broken (reached by root > a > b)',
  ])
})

test.each([
  ['its grandparent is not settled', { root: { isSettled: false } }],
  ['its parent is about to be changed', { root: { pendingChildren: [refOf('a')] } }],
])('a failure is only waited on while %s', async (_, traits) => {
  const nodes = await walk({ root: ['a'], a: ['b'] }, { ...traits, b: { verdict: broken('b') } })
  expect(verdictsOf(nodes).at(-1)).toMatchObject({ state: 'waiting', reason: 'Application apps/b: broken' })
})

test('an ignored branch excuses its own objects, but none that another branch needs', async () => {
  const shape = { root: ['team', 'platform'], team: ['own', 'shared'], platform: ['middle'], middle: ['shared'] }
  const nodes = await walk(shape, { own: { verdict: broken('own') }, shared: { verdict: broken('shared') } }, ['te*'])
  expect(statesOf(nodes).slice(-2)).toEqual(['shared failing', 'own ignored'])
  expect(warningsOf(nodes)).toEqual([expect.stringContaining('apps/own is not ready')])
})

test('the root cannot be ignored', async () => {
  const nodes = await walk({}, { root: { verdict: broken('root') } }, ['*'])
  expect(verdictsOf(nodes)).toEqual([broken('root')])
})
