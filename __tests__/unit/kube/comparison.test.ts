import { expect, test } from '@jest/globals'
import { isApplied } from '../../../src/kube/comparison.ts'
import { diffOf } from '../../../src/kube/diff.ts'

const configMap = (data, fieldsV1) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: {
    name: 'a',
    ...(fieldsV1 && { managedFields: [{ manager: 'aro-gitops-bootstrap', operation: 'Apply', fieldsV1 }] }),
  },
  data,
})

test.each([
  ["someone else's extra key", { a: '1', b: '2' }, { 'f:data': { 'f:a': {} } }, true],
  ['another value', { a: '2' }, undefined, false],
  ['a key of ours that is no longer wanted', { a: '1', b: '2' }, { 'f:data': { 'f:a': {}, 'f:b': {} } }, false],
])('with %s, applying is known to change nothing: %#', (_, data, fields, expected) => {
  expect(isApplied(configMap({ a: '1' }), configMap(data, fields))).toBe(expected)
})

test('a field dropped inside a list is a difference', () => {
  expect(isApplied(configMap({ list: [{ a: 1 }] }), configMap({ list: [{ a: 1, b: 2 }] }))).toBe(false)
})

test('a diff ignores what the server keeps for itself', () => {
  const live = {
    ...configMap({ a: '1' }),
    metadata: { name: 'a', resourceVersion: '1', uid: 'x' },
    status: { phase: 'old' },
  }
  expect(diffOf(live, configMap({ a: '1' }))).toBe('')
})

test('a diff says where in the object each of its hunks is', () => {
  const withLimit = (cpu) => configMap({ jobs: [{ a: 'first' }, { a: 'second', limits: { cpu } }] })
  expect(diffOf(withLimit(1), withLimit(2))).toMatch(/^@@ [^@]+ @@ data: jobs: - a: second limits:\n/)
  expect(diffOf(undefined, withLimit(1))).toMatch(/^@@ [^@]+ @@\n/)
})

test("a Secret's diff shows which keys change, and no value, not even from kubectl's copy", () => {
  const secret = (data) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'a', annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(data) } },
    data,
  })
  const diff = diffOf(
    secret({ gone: 'VALUE1', kept: 'VALUE2', rotated: 'VALUE3' }),
    secret({ kept: 'VALUE2', new: 'VALUE4', rotated: 'VALUE5' }),
  )
  expect(diff).not.toContain('VALUE')
  expect(diff.split('\n').filter((line) => /^[+-]/.test(line))).toEqual([
    '-  gone: (hidden)',
    '-  rotated: (hidden)',
    '+  new: (hidden)',
    '+  rotated: (hidden, changed)',
  ])
})
