import { symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { output } from './execute.ts'
import { scratch, tool } from './run-folder.ts'

/** Runs the lines of a fix that match `pattern`, as a user would paste them. `oc` is kubectl. */
export async function runCommands(fix, pattern, { cwd = scratch('shell'), env = {} } = {}) {
  const commands = fix.split('\n').filter((line) => pattern.test(line))
  if (commands.length === 0) throw new Error(`No line matches ${pattern} in:\n${fix}`)
  const bin = scratch('bin')
  symlinkSync(tool('kubectl'), join(bin, 'oc'))
  const PATH = [bin, dirname(tool('kubectl')), '/usr/bin', '/bin'].join(':')
  return output('bash', ['-ec', commands.join('\n')], { cwd, env: { PATH, HOME: cwd, ...env } })
}
