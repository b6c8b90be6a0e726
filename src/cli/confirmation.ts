import { once } from 'node:events'
import { fstatSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Result } from '../core/result.ts'
import type { RedactingLog } from '../report/redacting-log.ts'
import { BadUsage } from './arguments.ts'

/** Whether a person is there to be asked. It refuses one who is there, but could not see the question or answer it. */
export function isAtTerminal(): boolean {
  const { stdin, stdout, stderr } = process
  if (![stdin, stdout, stderr].some(({ isTTY }) => isTTY)) return false
  const refusal = (cause: string): BadUsage => new BadUsage(`apply cannot ask first, because ${cause}, or give --yes.`)
  if (!stdin.isTTY) throw refusal('its input is not the terminal. Pass a pipe as <(command)')
  if (!stderr.isTTY && !fstatSync(stderr.fd).isFIFO()) throw refusal('its question would go to a file. Use tee')
  return true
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
