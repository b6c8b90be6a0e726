const LONGEST = 2_000

/** Shortens a status message that has yet to be redacted. It cuts between words or JSON fields, since half a secret would slip past the redaction. */
export function shorten(text: string): string {
  if (text.length <= LONGEST) return text
  const gaps = [' ', '\n', ',"'].map((gap) => text.lastIndexOf(gap, LONGEST))
  return `${text.slice(0, Math.max(...gaps, 0))}…`
}
