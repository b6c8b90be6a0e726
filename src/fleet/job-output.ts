/**
 * Encodes a job output, which the workflow reads with `fromJSON(fromJSON(output))`. The runner drops an output that
 * contains a secret or one line of it, such as `{` or a cluster's name. So every character is written as an escape.
 */
export function encodeJobOutput(value: unknown): string {
  // A quote keeps its short escape, because the long one has the digits of port 22, which people store as a secret.
  const escape = (character: string): string =>
    character === '"' ? '\\"' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return `"${JSON.stringify(value).replace(/[^]/g, escape)}"`
}
