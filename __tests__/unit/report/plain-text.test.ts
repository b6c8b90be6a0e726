import { expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { duration, plainText, withoutCommands } from '../../../src/report/plain-text.ts'

const printable = (text) => withoutCommands(plainText(text))

test.each([
  ['a\n::error::b', 'a\n: :error::b'],
  ['a\r \t::stop-commands::b', 'a\n \t: :stop-commands::b'],
  ['\u200b:\u200d:error::b', ': :error::b'],
  ['a ##[error]b', 'a ## [error]b'],
  ['\u001b[31mred\u001b[0m\u0007\u202e', 'red'],
  ['  key: "[::1]" # naïve\n\tnext', '  key: "[::1]" # naïve\n\tnext'],
])('%j is printed as %j', (text, printed) => expect(printable(text)).toBe(printed))

test('no text makes a line that the runner would obey', async () => {
  const unit = fc.constantFrom(':', '::', '#', '##', '[', 'a', ' ', '\n', '\r', '\u0085', '\u00a0', '\u001b[0m', '\0')
  await fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const lines = printable(text).split(/[\r\n]/)
      return lines.every((line) => !/^[\s\u0085]*::|##\[/.test(line))
    }),
    { numRuns: 3000 },
  )
})

test.each([
  [40, '0.0 s'],
  [9960, '10 s'],
  [59_600, '1 min 0 s'],
  [206_100, '3 min 26 s'],
])('%d ms read as %s', (ms, text) => expect(duration(ms)).toBe(text))
