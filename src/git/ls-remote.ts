import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { messageOf } from '../core/problem.ts'
import { runProgram } from '../core/subprocess.ts'
import { gitEnvironment } from './environment.ts'
import type { NoAnswer, Remote } from './remote.ts'
import { explainUntrusted } from './trust.ts'

/** Object IDs by the full name of their ref. The commit behind an annotated tag is under `<name>^{}`. */
export type Refs = ReadonlyMap<string, string>

export interface RemoteRefs {
  readonly refs: Refs
  /** The URL to which the host redirected git. */
  readonly redirect?: string
}

const REDIRECT = /^warning: redirecting to (\S+?)\/?$/m
/** In the words of curl with OpenSSL, and with GnuTLS. */
const UNKNOWN_ISSUER =
  /unable to access '(https:\/\/[^/']+)[^']*': .*(?:issuer certificate|self.signed certificate|certificate verification failed|signer not trusted)/i
const REFUSAL = new RegExp(
  [
    'authentication failed',
    'could not read (username|password)',
    'returned error: 40[134]',
    'permission denied \\(',
    'repository .*not found',
    'does not appear to be a git repository',
    "you (don't|do not) have (permission|access)",
  ].join('|'),
  'i',
)

/** Runs `git ls-remote` once, without prompts. `signal` kills git and every process that it started. */
export async function lsRemote(remote: Remote, flags: string[], signal: AbortSignal): Promise<RemoteRefs | NoAnswer> {
  // Git runs outside the workspace, because the workspace's git config may hold the token of actions/checkout.
  const folder = mkdtempSync(join(remote.temp ?? tmpdir(), 'ls-remote-'))
  try {
    const options = { cwd: folder, env: gitEnvironment(remote, folder), signal }
    const { code, stdout, stderr } = await runProgram('git', ['ls-remote', ...flags, '--', remote.repo], options)
    if (code === 0) return { refs: parseRefs(stdout), redirect: REDIRECT.exec(stderr)?.[1] }
    const untrusted = UNKNOWN_ISSUER.exec(stderr)?.[1]
    if (untrusted) return { outcome: 'unreachable', detail: await explainUntrusted(untrusted, remote) }
    return { outcome: REFUSAL.test(stderr) ? 'denied' : 'unreachable', detail: summarize(stderr) }
  } catch (error) {
    return { outcome: 'unreachable', detail: `git did not run on the runner: ${messageOf(error)}` }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

function parseRefs(output: string): Refs {
  return new Map(output.matchAll(/^(\w+)\t(.+)$/gm).map(([, id = '', name = '']) => [name, id]))
}

/** The lines of git's error output that say what went wrong. */
export function summarize(stderr: string): string {
  const filler = /^(@|Please make sure|and the repository exists|fatal: Could not read from remote|$)/
  const lines = stderr.split('\n').map((line) => line.trim())
  const said = lines.filter((line) => !filler.test(line)).map((line) => line.replace(/^fatal: /, ''))
  return said.slice(-3).join(' ').slice(0, 500) || 'git failed without a message'
}
