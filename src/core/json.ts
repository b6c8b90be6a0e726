declare global {
  // Node 24 has these, and TypeScript's library does not describe them yet.
  interface JSON {
    rawJSON(text: string): unknown
    parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown
  }
}

/** A reviver makes parsing several times slower, so only a text with such a run of digits gets one. */
const LONG_INTEGER = /[:,[]\s*-?\d{16}/
/** The API server reads the JSON of an apply as YAML, which folds or refuses these characters unless they are escaped. */
export const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g

/** Returns undefined for invalid JSON. The parser's message is dropped, because it may quote a secret. */
export function parseJson(text: string): unknown {
  const exactly = (_key: string, value: unknown, { source = '' }: { source?: string }): unknown =>
    typeof value === 'number' && /^-?\d+$/.test(source) ? exactInteger(BigInt(source)) : value
  try {
    return LONG_INTEGER.test(text) ? JSON.parse(text, exactly) : JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Kubernetes keeps 64 bits of an integer and a number keeps 53, so an integer between the two stays a bigint. */
export function exactInteger(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) || BigInt.asIntN(64, value) !== value ? Number(value) : value
}

/** For a Kubernetes object or a part of one, which may hold a bigint. The result is valid YAML too. */
export function toJson(value: unknown): string {
  return escapeForYaml(JSON.stringify(value, (_key, part: unknown) => asJsonValue(part)))
}

export function asJsonValue(value: unknown): unknown {
  return typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value
}

/** For a text in which those characters occur only between double quotes. */
export function escapeForYaml(text: string): string {
  return text.replace(UNSAFE_IN_YAML, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** The fields of a reply that should be a JSON object; none if it is not. */
export function fieldsOf(text: string | null | undefined): Record<string, unknown> {
  const value = parseJson(text ?? '')
  return isMapping(value) ? value : {}
}

/** An empty key in YAML is null, and means the same as no key. */
export function withoutNulls<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutNulls) as T
  if (!isMapping(value)) return value
  const fields = Object.entries(value).filter(([, field]) => field !== null)
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field)])) as T
}
