import type { Deadline } from './deadline.ts'

/** What every call to an outside system is given: when to give up, and where to say what it does. */
export interface RunContext {
  readonly deadline: Deadline
  readonly log: Log
}

/** The program's only output channel. Every message is plain text, and is redacted on its way out. */
export interface Log {
  debug(message: string): void
  info(message: string): void
  /** Notices and warnings also go into the summary and the result file. The same text is shown only once. */
  notice(message: string): void
  warning(message: string): void
  /** Hides one credential field from here on, in every output. Never pass a whole document. */
  mask(secret: string): void
  group<T>(title: string, work: () => Promise<T>): Promise<T>
}
