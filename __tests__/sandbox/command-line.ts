// Runs the command line as a person or another CI system does, and fails any run that leaks a secret.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { PROJECT, runFolder, scratch, tool } from './run-folder.ts'
import { assertNoLeak, filesUnder } from './runner/leaks.ts'

export const VERSION = JSON.parse(fs.readFileSync(join(PROJECT, 'package.json'), 'utf8')).version
const FROM_CHECKOUT =
  process.env.E2E_ENTRY === 'src' ? `node ${PROJECT}/src/cli.ts` : `${PROJECT}/bin/aro-gitops-bootstrap.cjs`

/**
 * Runs a line of bash in which `$CLI` is the command. The working directory is the home folder, and holds `files`.
 * With `typed`, it runs at a terminal: when the output first matches one of its patterns, the text beside it is typed.
 */
export async function runCommandLine(cluster, line, { files = {}, env = {}, typed, command = FROM_CHECKOUT } = {}) {
  const [home, temp] = [scratch('home'), scratch('temp')]
  for (const [name, content] of Object.entries({ ...files, 'line.sh': line })) {
    fs.mkdirSync(dirname(join(home, name)), { recursive: true })
    fs.writeFileSync(join(home, name), content)
  }
  const bin = scratch('bin')
  fs.symlinkSync(tool('node'), join(bin, 'node'))
  // A CI machine has an az of its own, which must not be asked.
  fs.writeFileSync(join(bin, 'az'), `#!/bin/sh\necho "ERROR: Please run 'az login' to setup account." >&2; exit 1\n`, {
    mode: 0o755,
  })
  const network = cluster.git.env('runner')
  const variables = { ...network, HOME: home, TMPDIR: temp, TERM: 'xterm', SHELL: '/bin/sh', CLI: command, ...env }
  variables.NODE_COMPILE_CACHE = join(runFolder(), 'compile-cache')
  variables.PATH = [env.PATH, bin, network.PATH].filter(Boolean).join(':')

  const readAudit = cluster.followAudit()
  const [program, ...args] = typed ? ['script', '-qec', 'exec bash line.sh', '/dev/null'] : ['bash', 'line.sh']
  const child = spawn(program, args, { cwd: home, env: variables, signal: cluster.loop.signal })
  const printed = { stdout: '', stderr: '' }
  const pending = [...(typed ?? [])]
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      printed[name] += text
      if (pending[0]?.[0].test(printed[name])) child.stdin.write(pending.shift()[1])
    })
  }
  if (!typed) child.stdin.end()
  const [exitCode] = await once(child, 'close')
  assertNoLeak(cluster.secrets, { ...printed, ...filesUnder(temp) })
  return { exitCode, ...printed, home, ...(await readAudit()) }
}
