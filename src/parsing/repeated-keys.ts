import { BadLine } from './bad-value.ts'

/** A brace, a line end, or a string with the colon that makes it a key. */
const JSON_TOKEN = /[{}\n]|("[^"\\]*(?:\\.[^"\\]*)*")(?=(\s*:)?)/g

export function repeatedKeyAt(line: number): BadLine {
  return new BadLine(line, 'repeats a key', 'Keep one of them.')
}

/** Finds a repeated key in valid JSON, of which JSON.parse would keep the last without a word. */
export function checkJsonKeys(json: string): void {
  const open: Set<unknown>[] = []
  let line = 1
  for (const [token, , colon] of json.matchAll(JSON_TOKEN)) {
    if (token === '\n') line++
    else if (token === '{') open.push(new Set())
    else if (token === '}') open.pop()
    else if (colon) {
      const key: unknown = JSON.parse(token)
      if (open.at(-1)?.has(key)) throw repeatedKeyAt(line)
      open.at(-1)?.add(key)
    }
  }
}
