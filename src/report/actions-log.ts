import * as core from '@actions/core'
import { RedactingLog, type Level } from './redacting-log.ts'

/** The log of a step, in the runner's workflow commands. */
export class ActionsLog extends RedactingLog {
  constructor() {
    super(core.isDebug())
  }

  error(title: string, message: string): void {
    core.error(this.printable(message), { title: this.printable(title) })
  }

  group<T>(title: string, work: () => Promise<T>): Promise<T> {
    return core.group(this.printable(title), work)
  }

  protected print(level: Level, text: string): void {
    const commands = { debug: core.debug, info: core.info, notice: core.notice, warning: core.warning }
    commands[level](text)
  }

  /** A mask command holds the secret in the clear, and only a runner keeps it out of the log. */
  protected override onMask(lines: readonly string[]): void {
    if (process.env.GITHUB_ACTIONS !== 'true' || process.stdout.isTTY) return
    for (const line of lines) core.setSecret(line)
  }
}
