import { clearLine, cursorTo } from 'node:readline'
import { styleText } from 'node:util'
import { duration } from '../report/plain-text.ts'
import { RedactingLog, type Level } from '../report/redacting-log.ts'

type Style = Parameters<typeof styleText>[0]

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME_MS = 100
const LABELS: Readonly<Record<Level, readonly [string, Style]>> = {
  debug: ['Debug: ', 'dim'],
  info: ['', 'reset'],
  notice: ['Notice: ', 'cyan'],
  warning: ['Warning: ', 'yellow'],
}

/** The command line's log. On a terminal it has colours, and a last line that shows the phase. Elsewhere it is plain. */
export class TerminalLog extends RedactingLog {
  readonly #stream: NodeJS.WriteStream
  readonly #isAnimated: boolean
  #phase: { readonly title: string; readonly startedAt: number } | undefined

  constructor(stream: NodeJS.WriteStream, isVerbose: boolean) {
    super(isVerbose)
    this.#stream = stream
    this.#isAnimated = stream.isTTY && process.env.TERM !== 'dumb'
  }

  /** The message starts with its title already. */
  error(_title: string, message: string): void {
    this.#write(`${this.#styled('red', 'Error: ')}${this.printable(message).replaceAll('\n', '\n  ')}`)
  }

  async group<T>(title: string, work: () => Promise<T>): Promise<T> {
    const phase = { title: this.printable(title), startedAt: performance.now() }
    this.#write(this.#styled('bold', phase.title))
    this.#phase = phase
    const timer = setInterval(() => this.#write(), FRAME_MS).unref()
    try {
      return await work()
    } finally {
      clearInterval(timer)
      this.#phase = undefined
      this.#write()
    }
  }

  protected print(level: Level, text: string): void {
    const [label, style] = LABELS[level]
    const lines = `${label && this.#styled(style, label)}${text}`.split('\n').map((line) => this.#asDiff(line))
    this.#write(lines.map((line) => (this.#phase ? `  ${line}` : line)).join('\n'))
  }

  /** Writes the text, if there is one, above the line that shows the phase. */
  #write(text?: string): void {
    if (this.#isAnimated) {
      cursorTo(this.#stream, 0)
      clearLine(this.#stream, 0)
    }
    if (text !== undefined) this.#stream.write(`${text}\n`)
    if (!this.#isAnimated || !this.#phase) return
    const elapsedMs = performance.now() - this.#phase.startedAt
    const frame = SPINNER.charAt(Math.floor(elapsedMs / FRAME_MS) % SPINNER.length)
    this.#stream.write(this.#styled('dim', `  ${frame} ${this.#phase.title}, ${duration(elapsedMs)}`))
  }

  #asDiff(line: string): string {
    if (line.startsWith('+')) return this.#styled('green', line)
    return line.startsWith('-') ? this.#styled('red', line) : line
  }

  #styled(style: Style, text: string): string {
    return styleText(style, text, { stream: this.#stream })
  }
}
