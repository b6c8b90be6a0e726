const LONGEST = 2_000

/** Shortens a status message that has yet to be redacted. It cuts at a space, since half a secret would slip past the redaction. */
export function shorten(text: string): string {
  if (text.length <= LONGEST) return text
  return `${text.slice(0, Math.max(text.lastIndexOf(' ', LONGEST), text.lastIndexOf('\n', LONGEST), 0))}…`
}
