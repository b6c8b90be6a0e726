import { expect, test } from '@jest/globals'
import { parseDocument } from '../../../src/parsing/document.ts'
import { refusalsOf, writeFile } from '../inputs/step.ts'

const tenfold = (level) => `a${level + 1}: &a${level + 1} [${Array(10).fill(`*a${level}`)}]`

test.each([
  ['size', `"${'a'.repeat(4 * 2 ** 20)}"`, 'larger than the limit of 4 MiB'],
  ['nested JSON', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'limit of 64 levels'],
  ['nested YAML', '{a: '.repeat(100_000), 'limit of 64 levels'],
  ['nested lists', '- '.repeat(100_000), 'limit of 64 levels'],
  ['tokens', '- a\n'.repeat(100_000), 'limit of 200000 YAML tokens'],
  ['aliases', `- &a []\n${'- *a\n'.repeat(1001)}`, 'limit of 1000 YAML aliases'],
  ['a circular alias', 'a: &a [*a]', /alias|limit of 64 levels/],
  ['aliases that multiply', `a0: &a0 x\n${[0, 1, 2, 3, 4, 5, 6, 7, 8].map(tenfold).join('\n')}`, 'used too often'],
])('limit: %s', (_limit, text, cause) => {
  expect(() => parseDocument(text)).toThrow(cause)
})

test('a document just inside the limit of depth is read, as JSON and as YAML', () => {
  const json = `${'{"a": '.repeat(64)}1${'}'.repeat(64)}`
  expect(parseDocument(json.replaceAll('"', ''))).toEqual(parseDocument(json))
})

test('a file beyond the limit is refused', () => {
  expect(refusalsOf({ 'pull-secret-path': writeFile('big', Buffer.alloc(4 * 2 ** 20 + 1, 'a')) })).toEqual([
    'input pull-secret-path: it is larger than the limit of 4 MiB',
  ])
})

test.each([101, 1000])('one anchor may be used %d times', (uses) => {
  expect(parseDocument(`- &a { b: c }\n${'- *a\n'.repeat(uses)}`)).toEqual(Array(uses + 1).fill({ b: 'c' }))
})
