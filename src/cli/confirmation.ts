import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Result } from '../core/result.ts'
import type { RedactingLog } from '../report/redacting-log.ts'
import { BadUsage } from './arguments.ts'

/** Whether a person is there to be asked. One who has piped something in is there, but cannot answer. */
export function isAtTerminal(): boolean {
  if (process.stdin.isTTY || !process.stderr.isTTY) return process.stdin.isTTY
  throw new BadUsage(
    'apply cannot ask first, because its input is not the terminal. Pass a pipe as <(command), or give --yes.',
  )
}

/** Names the cluster and the source of a plan, and asks whether to apply it. Only a typed yes counts. */
export async function confirmApply(
  { cluster, source }: Result,
  log: RedactingLog,
  cancellation: AbortSignal,
): Promise<boolean> {
  log.info(`\nCluster: ${[cluster.name, cluster.apiUrl].filter(Boolean).join(' at ')}`)
  if (source) log.info(`Source:  ${source.repo} at ${source.revision}, path ${source.path}`)
  process.stderr.write('Apply to this cluster? Type yes: ')

  // The terminal itself edits the line, so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal: cancellation })
  const [answer] = (await Promise.race([once(lines, 'line'), once(lines, 'close')])) as [string?]
  lines.close()
  return /^y(es)?$/i.test(answer?.trim() ?? '')
}
