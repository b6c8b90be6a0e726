import { expect, test } from '@jest/globals'
import { parseJson, toJson } from '../../../src/core/json.ts'

test('an integer of 64 bits is read and written whole', () => {
  const text = '{"a":[9007199254740993,-9223372036854775808],"b":9007199254740991,"c":"12345678901234567890"}'
  expect(parseJson(text)).toMatchObject({ a: [9007199254740993n, -(2n ** 63n)], b: 9007199254740991 })
  expect(toJson(parseJson(text))).toBe(text)
})

test('what YAML would fold or refuse is escaped', () => {
  expect(toJson('a\u0085b\u007f\u2028é')).toBe(String.raw`"a\u0085b\u007f\u2028é"`)
})
