/** Returns undefined for invalid JSON. The parser's message is dropped, because it may quote a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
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
