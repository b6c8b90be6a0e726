import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { killGroup } from '../run-folder.ts'

const GRACE_MS = 10_000
const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'
// Where a pod finds its ServiceAccount and its name. Only this process sees them.
const AS_POD = `mount -n -t tmpfs pod /var/run && mkdir -p ${ACCOUNT} && cp "$0"/* ${ACCOUNT} && hostname "$1" && shift && exec "$@"`

/** A real program with the view of a pod. It ends with the test's process, even if that is killed. */
export class Process {
  /** Undefined while it runs. */
  exitCode
  #child

  /** `account` has the files of a ServiceAccount: `token`, `namespace` and `ca.crt`. */
  constructor(command, { folder, account, env, logPath, hostname = 'localhost' }) {
    const accountFolder = fs.mkdtempSync(join(folder, 'account-'))
    for (const [name, content] of Object.entries(account)) fs.writeFileSync(join(accountFolder, name), content)
    const log = fs.openSync(logPath, 'a')
    const args = [
      '--mount',
      '--uts',
      'sh',
      '-c',
      AS_POD,
      accountFolder,
      hostname,
      'setpriv',
      '--pdeathsig=KILL',
      ...command,
    ]
    this.#child = spawn('unshare', args, { cwd: folder, env, stdio: ['ignore', log, log], detached: true })
    fs.closeSync(log)
    this.ended = once(this.#child, 'exit').then(([code]) => {
      killGroup(this.#child.pid)
      this.exitCode = code ?? 137
    })
  }

  signal = (name) => this.#child.kill(name)

  /** Gives the program time to hand over its Lease. */
  async terminate() {
    const timer = setTimeout(() => this.signal('SIGKILL'), GRACE_MS)
    this.signal('SIGTERM')
    await this.ended
    clearTimeout(timer)
  }

  kill() {
    this.signal('SIGKILL')
    return this.ended
  }
}
