import * as core from '@actions/core'
import type { Log } from '../core/run-context.ts'
import { plainText, withoutCommands } from './plain-text.ts'
import { Redaction } from './redaction.ts'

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
    if (this.#record(this.#notices, message)) core.notice(this.#printable(message))
  }

  warning(message: string): void {
    if (this.#record(this.#warnings, message)) core.warning(this.#printable(message))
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
    return this.#redaction.apply(plainText(this.#redaction.apply(text)))
  }

  /** Returns false for a text that the list has already. */
  #record(list: string[], message: string): boolean {
    const text = this.redact(message)
    if (list.includes(text)) return false
    list.push(text)
    return true
  }

  #printable(message: string): string {
    return withoutCommands(this.redact(message))
  }
}
