import { expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { TextSet } from '../../../src/core/text-set.ts'

test('finds what a search for each text by itself finds', async () => {
  const textOf = (maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'a', 'a', 'b'), minLength: 1, maxLength, size: 'max' })
  await fc.assert(
    fc.property(fc.array(textOf(12)), textOf(60), (texts, text) => {
      const expected = texts.flatMap((one) =>
        [...text].flatMap((_, start) => (text.startsWith(one, start) ? [`${start},${start + one.length}`] : [])),
      )
      expect(new Set(new TextSet(texts).occurrencesIn(text).map(String))).toEqual(new Set(expected))
    }),
    { seed: 16, numRuns: 500 },
  )
})
