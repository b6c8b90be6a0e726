import { asJsonValue } from '../core/json.ts'
import { TextSet } from '../core/text-set.ts'

/** A shorter piece of a secret gives nothing away, and hiding it would blank out ordinary text. */
const SHORTEST_PIECE = 8

/** The secrets seen so far, in every form in which they may come back to us. */
export class Redaction {
  readonly #forms = new TextSet()

  /** Remembers a secret, and returns the lines of it that the runner should mask. */
  add(secret: string): string[] {
    const whole = secret.trim()
    if (!whole) return []
    const lines = whole.split(/[\r\n]+/).map((line) => line.trim())
    const pieces = lines.length === 1 ? lines : lines.filter(isKeyMaterial)
    const forms = [
      ...[whole, ...pieces].flatMap((piece) => [
        piece,
        JSON.stringify(piece).slice(1, -1),
        encodeURIComponent(piece.toWellFormed()),
      ]),
      ...[secret, whole, ...pieces].flatMap(base64Forms),
    ]
    for (const form of forms) this.#forms.add(form)
    return pieces
  }

  /** Replaces every secret with `***`. Secrets that overlap are hidden as one. */
  apply(text: string): string {
    let redacted = ''
    let done = 0
    for (const [start, end] of this.#forms.occurrencesIn(text)) {
      if (start >= done) redacted += `${text.slice(done, start)}***`
      done = Math.max(done, end)
    }
    return redacted + text.slice(done)
  }
}

/** Redacts each string and key before it is serialised, so that the result is always valid JSON. */
export function redactedJson(value: unknown, redact: (text: string) => string): string {
  const replace = (_key: string, part: unknown): unknown => {
    if (typeof part === 'string') return redact(part)
    if (typeof part !== 'object' || part === null || Array.isArray(part)) return asJsonValue(part)
    return Object.fromEntries(Object.entries(part).map(([key, inner]) => [redact(key), inner]))
  }
  return `${JSON.stringify(value, replace, 2)}\n`
}

function isKeyMaterial(line: string): boolean {
  return line.length >= SHORTEST_PIECE && !/^-----(BEGIN|END) [A-Z0-9 ]+-----$/.test(line)
}

/** Inside a longer encoded text, such as `user:token`, a value has one of three forms, by its offset. */
function base64Forms(value: string): string[] {
  const embedded = [0, 1, 2].map((offset) => {
    const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(value)])
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3))
  })
  return [Buffer.from(value).toString('base64'), ...embedded.filter((form) => form.length >= SHORTEST_PIECE)]
}
