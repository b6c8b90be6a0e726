import type { Result } from '../core/result.ts'
import type { Log } from '../core/run-context.ts'
import { clip, plainText, withoutCommands } from './plain-text.ts'
import { Redaction } from './redaction.ts'

/** A warning may quote a status message, and those have no limit. */
const LONGEST_ANNOTATION = 8_000

export type Level = 'debug' | 'info' | 'notice' | 'warning'

/** What every log does: whatever it is given comes out redacted, and as text that no CI system obeys. */
export abstract class RedactingLog implements Log {
  readonly #redaction = new Redaction()
  readonly #isVerbose: boolean
  #records: Pick<Result, 'warnings' | 'notices'> = { warnings: [], notices: [] }

  constructor(isVerbose: boolean) {
    this.#isVerbose = isVerbose
  }

  /** From here on, warnings and notices also go into this result. */
  recordIn(result: Pick<Result, 'warnings' | 'notices'>): void {
    this.#records = result
  }

  debug(message: string): void {
    if (this.#isVerbose) this.print('debug', this.printable(message))
  }

  info(message: string): void {
    this.print('info', this.printable(message))
  }

  notice(message: string): void {
    this.#annotate('notice', this.#records.notices, message)
  }

  warning(message: string): void {
    this.#annotate('warning', this.#records.warnings, message)
  }

  mask(secret: string): void {
    const lines = this.#redaction.add(secret)
    this.onMask?.(lines)
  }

  /** Returns plain text without secrets. It redacts twice: dropping an invisible character can complete a secret. */
  redact(text: string): string {
    const redacted = this.withoutSecrets(text)
    const plain = plainText(redacted)
    return plain === text ? plain : this.withoutSecrets(plain)
  }

  /** Replaces the secrets in a text, and changes nothing else. */
  withoutSecrets(text: string): string {
    return this.#redaction.apply(text)
  }

  abstract error(title: string, message: string): void
  abstract group<T>(title: string, work: () => Promise<T>): Promise<T>
  /** Prints a text that is safe already. */
  protected abstract print(level: Level, text: string): void
  /** Is told the lines of each new secret. */
  protected onMask?(lines: readonly string[]): void

  protected printable(message: string): string {
    return withoutCommands(this.redact(message))
  }

  /** Records and prints a text, unless the list has it already. */
  #annotate(level: Level, list: string[], message: string): void {
    const text = clip(this.redact(message), LONGEST_ANNOTATION)
    if (list.includes(text)) return
    list.push(text)
    this.print(level, withoutCommands(text))
  }
}
