import { isGuid } from '../core/guid.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { codeFenceAt, isCodeFence } from '../parsing/pasted-text.ts'

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000 }
const MAX_HOURS = 24

export function oneOf<const T extends string>(...choices: T[]): (text: string) => T {
  return (text) => {
    const choice = choices.find((candidate) => candidate === text.toLowerCase())
    if (!choice) throw new BadValue('it is not one of the choices', `Give one of: ${choices.join(', ')}.`)
    return choice
  }
}

/** Returns a parser that accepts text which matches `syntax`. `what` completes the message "it is not ...". */
export function matching(syntax: RegExp, what: string, fix: string): (text: string) => string {
  return (text) => {
    if (!syntax.test(text)) throw new BadValue(`it is not ${what}`, fix)
    return text
  }
}

export function parseBoolean(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true
  if (/^(false|no|off|0)$/i.test(text)) return false
  throw new BadValue('it is neither true nor false', 'Give true or false.')
}

/** Parses a duration such as `1h30m` into milliseconds. */
export function parseDuration(text: string): number {
  const fix = 'Give a duration such as 90s, 45m or 1h30m.'
  if (/^[\d.]+$/.test(text)) throw new BadValue('it has no unit', fix)
  const parts = text.toLowerCase()
  if (!/^(\d+(\.\d+)? *[hms] *){1,3}$/.test(parts)) throw new BadValue('it is not a duration', fix)
  let ms = 0
  for (const [, amount, unit = ''] of parts.matchAll(/([\d.]+) *([hms])/g)) ms += Number(amount) * (UNIT_MS[unit] ?? 0)
  if (ms < 1000 || ms > MAX_HOURS * 3_600_000) throw new BadValue(`it is not between 1 s and ${MAX_HOURS} h`, fix)
  return Math.round(ms)
}

export function parseGuid(text: string): string {
  if (!isGuid(text)) throw new BadValue('it is not a GUID', 'Give the ID as 00000000-0000-0000-0000-000000000000.')
  return text.toLowerCase()
}

export function parseLine(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new BadValue('it holds a line break or a control character', 'Give one line of text.')
  return text
}

/** Parses one `name` or `namespace/name` per line. Either part may have the wildcards `*` and `?`. */
export function parseNamePatterns(text: string): string[] {
  return linesOf(text).map(({ line, number }) => {
    if (/^([a-z\d*?-]{1,63}\/)?[a-z\d*?.-]{1,253}$/.test(line)) return line
    const fix = 'Give one name or namespace/name per line, in lower case. Either part may have the wildcards * and ?.'
    throw new BadValue(`line ${number} is not a name or a glob`, fix)
  })
}

export function withoutTrailingSlashes(text: string): string {
  return text.replace(/(?<!\/)\/+$/, '')
}

/** The trimmed lines that are neither blank nor a comment, each with its number. A code fence is refused. */
export function linesOf(text: string): { line: string; number: number }[] {
  const lines = text
    .split('\n')
    .map((line, index) => ({ line: line.trim(), number: index + 1 }))
    .filter(({ line }) => line && !line.startsWith('#'))
  const fence = lines.find(({ line }) => isCodeFence(line))
  if (fence) throw codeFenceAt(fence.number)
  return lines
}
