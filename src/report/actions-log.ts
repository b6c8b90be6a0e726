import * as core from '@actions/core'
import type { Log } from '../core/run-context.ts'
import { clip, plainText, withoutCommands } from './plain-text.ts'
import { Redaction } from './redaction.ts'

/** A warning may quote a status message, and those have no limit. */
const LONGEST_ANNOTATION = 8_000

/** The step's log. Whatever it is given comes out redacted, and as text that the runner does not obey. */
export class ActionsLog implements Log {
  readonly #redaction = new Redaction()
  readonly #warnings: string[]
  readonly #notices: string[]

  constructor(warnings: string[], notices: string[] = []) {
    this.#warnings = warnings
    this.#notices = notices
  }

  debug(message: string): void {
    if (core.isDebug()) core.debug(this.#printable(message))
  }

  info(message: string): void {
    core.info(this.#printable(message))
  }

  notice(message: string): void {
    this.#annotate(this.#notices, message, core.notice)
  }

  warning(message: string): void {
    this.#annotate(this.#warnings, message, core.warning)
  }

  error(title: string, message: string): void {
    core.error(this.#printable(message), { title: this.#printable(title) })
  }

  mask(secret: string): void {
    for (const line of this.#redaction.add(secret)) core.setSecret(line)
  }

  group<T>(title: string, work: () => Promise<T>): Promise<T> {
    return core.group(this.#printable(title), work)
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

  /** Records and prints a text, unless the list has it already. */
  #annotate(list: string[], message: string, print: (text: string) => void): void {
    const text = clip(this.redact(message), LONGEST_ANNOTATION)
    if (list.includes(text)) return
    list.push(text)
    print(withoutCommands(text))
  }

  #printable(message: string): string {
    return withoutCommands(this.redact(message))
  }
}
