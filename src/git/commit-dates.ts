import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runProgram } from '../core/subprocess.ts'
import { gitEnvironment } from './environment.ts'
import type { Remote } from './remote.ts'

/** Fetches the commits of some tags without their files. Returns each commit's date in seconds, or none if git fails. */
export async function commitDatesOf(
  remote: Remote,
  tags: readonly string[],
  signal: AbortSignal,
): Promise<ReadonlyMap<string, number>> {
  const folder = mkdtempSync(join(remote.temp ?? tmpdir(), 'commit-dates-'))
  try {
    const options = { cwd: folder, env: gitEnvironment(remote, folder), signal }
    const git = (...args: string[]): ReturnType<typeof runProgram> =>
      runProgram('git', ['--git-dir=tags.git', ...args], options)
    const refspecs = tags.map((tag) => `refs/tags/${tag}:refs/tags/${tag}`)
    await git('init', '--bare', '--template=')
    await git('fetch', '--depth=1', '--filter=tree:0', '--no-tags', '--no-auto-gc', '--', remote.repo, ...refspecs)
    const { stdout } = await git('rev-list', '--timestamp', '--no-walk', '--tags')
    return new Map(stdout.matchAll(/^(\d+) (\w+)$/gm).map(([, date, commit = '']) => [commit, Number(date)]))
  } catch {
    return new Map()
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
