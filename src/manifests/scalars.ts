// How Go's YAML libraries read a scalar without quotes. They follow neither YAML 1.1 nor 1.2.
import type { ScalarTag } from 'yaml'
import { exactInteger } from '../core/json.ts'

/** kubectl and the API server read `yes` as true and a date as text. Kustomize reads `yes` as text and a date as a time. */
export type Dialect = 'kubernetes' | 'kustomize'

const NULL = /^(~|null|Null|NULL)?$/
const BOOLEAN = /^(true|True|TRUE|false|False|FALSE)$/
const YES = /^(y|Y|yes|Yes|YES|on|On|ON)$/
const NO = /^(n|N|no|No|NO|off|Off|OFF)$/
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/
const INTEGER = /^([-+]?)(0b[01]+|0o?[0-7]+|0x[\da-f]+|0|[1-9]\d*)$/i
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i
const TIME = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)?)?$/

export function resolvePlain(text: string, dialect: Dialect): unknown {
  if (NULL.test(text)) return null
  if (BOOLEAN.test(text)) return text.toLowerCase() === 'true'
  if (dialect === 'kubernetes' && (YES.test(text) || NO.test(text))) return YES.test(text)
  if (NOT_FINITE.test(text)) return NaN
  return (dialect === 'kustomize' ? timeOf(text) : undefined) ?? numberOf(text) ?? text
}

/** The tags with which the yaml library reads scalars in that way. */
export function tagsOf(dialect: Dialect): ScalarTag[] {
  const tag = (type: string): string => `tag:yaml.org,2002:${type}`
  const resolve = (text: string): unknown => resolvePlain(text, dialect)
  return [
    // The first of these is asked about every scalar without quotes or a tag, except the merge key.
    ...['null', 'bool', 'int', 'float'].map((type) => ({ tag: tag(type), default: true, test: /^(?!<<$)/, resolve })),
    { tag: tag('binary'), resolve: (text) => Buffer.from(text, 'base64').toString() },
  ]
}

/** A number that fits no type of Go stays text, as a short commit such as `123e456` does. */
function numberOf(text: string): number | bigint | undefined {
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return undefined
  const digits = text.replaceAll('_', '')
  const [, sign, magnitude] = INTEGER.exec(digits) ?? []
  if (magnitude) {
    const value = BigInt(magnitude.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n)
    const fits = BigInt.asIntN(64, value) === value || (!sign && BigInt.asUintN(64, value) === value)
    if (fits) return exactInteger(value)
  }
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined
}

/** Returns the time as Go writes it in JSON. */
function timeOf(text: string): string | undefined {
  const [, year, month = '', day = '', separator = '', hour = '', minute = '', second = '', fraction = '', zone] =
    TIME.exec(text) ?? []
  // A time has a zone exactly if a T comes before it.
  if (!year || /t/i.test(separator) !== (zone !== undefined)) return undefined
  const two = (...parts: string[]): string[] => parts.map((part) => part.padStart(2, '0'))
  const local = `${[year, ...two(month, day)].join('-')}T${two(hour, minute, second).join(':')}`
  const time = new Date(`${local}Z`)
  if (Number.isNaN(time.getTime()) || !time.toISOString().startsWith(local)) return undefined
  const nanoseconds = `.${fraction.slice(0, 9)}`.replace(/\.?0*$/, '')
  return `${local}${nanoseconds}${!zone || zone.endsWith('00:00') ? 'Z' : zone}`
}
