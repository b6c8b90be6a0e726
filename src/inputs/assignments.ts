import { isDeepStrictEqual, parseEnv } from 'node:util'
import { parseJson } from '../core/json.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { parseDocument } from '../parsing/document.ts'
import { codeFenceAt, isCodeFence, NO_BREAK_SPACE, noBreakSpaceAt } from '../parsing/pasted-text.ts'
import { repeatedKeyAt } from '../parsing/repeated-keys.ts'

const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_][\w-]*)\s*=[ \t]*(.*)$/s
/** Terraform quotes the keys of a map. */
const MAP_ENTRY = /^"([^"]*)" = (.*)$/s
/** A map of clusters has two levels, and nothing deeper is read. */
const MAP_LEVELS = 2
const STRING = /"(?:[^"\\]|\\.)*"?/g

/** What `terraform output` prints in place of a sensitive value. */
export const WITHHELD = '<sensitive>'

/** Whether the first line with content is `name = value`. */
export function startsWithAssignment(text: string): boolean {
  return ASSIGNMENT.test(text.split('\n').find(hasContent)?.trim() ?? '')
}

/**
 * Reads the text of `terraform output`, and `KEY=value` lines. A list gives its strings. A name that is set
 * again keeps its last value, as in a shell, unless it `mustAgree`.
 */
export function parseAssignments(text: string, mustAgree: (name: string) => boolean): [name: string, value: unknown][] {
  const lines = text.split('\n').map((line) => line.trim())
  const assignments = new Map<string, unknown>()
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? ''
    if (!hasContent(line)) continue
    const { name, start } = assignmentOn(line, at + 1)
    const end = endOfValue(start, lines, at)
    const value = valueOf(start, lines.slice(at + 1, end + 1), MAP_LEVELS)
    const isChanged = assignments.has(name) && !isDeepStrictEqual(assignments.get(name), value)
    if (isChanged && mustAgree(name)) throw repeatedKeyAt(at + 1)
    assignments.set(name, value)
    at = end
  }
  return [...assignments]
}

function assignmentOn(line: string, number: number): { name: string; start: string } {
  if (isCodeFence(line)) throw codeFenceAt(number)
  const [, name, value = ''] = ASSIGNMENT.exec(line) ?? []
  if (!name) throw new BadValue(`line ${number} is not name = value`)
  // Before a bare word, a no-break space is only white space around the value.
  const beforeValue = /^[^=]*=(\s*(?=["'[{<]|to\w+\())?/.exec(line)?.[0] ?? ''
  if (NO_BREAK_SPACE.test(beforeValue)) throw noBreakSpaceAt(number)
  return { name, start: value.trim() }
}

function hasContent(line: string): boolean {
  return !/^(#|Outputs:$|$)/.test(line.trim())
}

/** The index of the last line of a value that starts at `start`: heredocs, lists and maps span lines. */
function endOfValue(value: string, lines: readonly string[], start: number): number {
  if (!/^(<<|(to\w+\()?[[{])/.test(value)) return start
  let depth = 0
  let heredoc: string | undefined
  for (let at = start; at < lines.length; at++) {
    const line = lines[at] ?? ''
    if (heredoc && line.replace(/,$/, '') !== heredoc) continue
    const code = line.replace(STRING, '')
    heredoc = /<<-?(\w+)$/.exec(code)?.[1]
    depth += code.split(/[[{]/).length - code.split(/[\]}]/).length
    if (depth <= 0 && !heredoc) return at
  }
  throw new BadValue(`the value that starts on line ${start + 1} does not end`)
}

function valueOf(first: string, rest: readonly string[], levels: number): unknown {
  if (/^(null|to\w+\(null\))( *\/\*.*)?$/.test(first)) return null
  if (first.startsWith('<<')) return rest.slice(0, -1).join('\n')
  if (/^(to\w+\()?\{/.test(first)) return levels > 0 ? mapOf(first, rest, levels - 1) : {}
  if (/^(to\w+\()?\[/.test(first)) return [first, ...rest].flatMap((line) => line.match(STRING) ?? []).map(parseJson)
  return (first.startsWith('"') ? parseJson(first) : undefined) ?? parseEnv(`value=${first}`).value
}

/** Reads a map as Terraform prints it, one entry to a line, or else as JSON. Any other gives no entries. */
function mapOf(first: string, rest: readonly string[], levels: number): unknown {
  if (!MAP_ENTRY.test(rest[0] ?? '')) {
    const json = attempt(() => parseDocument([first, ...rest].join('\n')))
    return json instanceof BadValue ? {} : json
  }
  const entries: [string, unknown][] = []
  for (let at = 0; at < rest.length; at++) {
    const [, key, start = ''] = MAP_ENTRY.exec(rest[at] ?? '') ?? []
    if (key === undefined) continue
    const end = endOfValue(start, rest, at)
    entries.push([key, valueOf(start, rest.slice(at + 1, end + 1), levels)])
    at = end
  }
  return Object.fromEntries(entries)
}
