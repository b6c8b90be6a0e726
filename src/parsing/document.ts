import { isMapping, parseJson } from '../core/json.ts'
import { BadValue } from './bad-value.ts'
import { checkDepth } from './depth.ts'
import { checkJsonKeys } from './repeated-keys.ts'
import { checkSize, fromBase64, withPlainLineEnds } from './text.ts'
import { parseYaml, valueOf } from './yaml.ts'

const MAX_WRAPPINGS = 3

/** Parses one JSON or YAML document of limited size and depth. Throws a BadValue, which quotes nothing. */
export function parseDocument(text: string): unknown {
  checkSize(text.length)
  const json = parseJson(text)
  if (json === undefined) return valueOf(parseYaml(text))
  checkDepth(json)
  checkJsonKeys(text)
  return json
}

/** Parses a mapping that may be wrapped in base64 or in quotes. Returns it with its unwrapped text. */
export function unwrapMapping(given: string): { text: string; mapping: Record<string, unknown> } {
  checkSize(given.length)
  let text = given
  for (let wrappings = 0; wrappings <= MAX_WRAPPINGS; wrappings++) {
    text = withPlainLineEnds(text.replace(/^\uFEFF/, ''))
    const value = fromBase64(text) ?? parseDocument(text)
    if (isMapping(value)) return { text, mapping: value }
    if (typeof value !== 'string') break
    text = value
  }
  throw new BadValue(given.trim() ? 'it is not a JSON or YAML mapping, nor base64 of one' : 'it is empty')
}

/** What lies at `path` inside nested mappings, if anything. */
export function valueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isMapping(inner) ? inner[key] : undefined), value)
}
