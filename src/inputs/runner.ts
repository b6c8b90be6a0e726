import { execFileSync } from 'node:child_process'
import { existsSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { RunnerFacts } from '../core/settings.ts'
import { withoutTrailingSlashes } from './values.ts'

export function readRunnerFacts(): RunnerFacts {
  const actionRoot = findActionRoot()
  return { actionRoot, temp: process.env.RUNNER_TEMP || tmpdir(), ownSource: ownSourceOf(actionRoot) }
}

/** `repository` is `owner/name`. */
export function githubUrlOf(
  repository: string,
  server = process.env.GITHUB_SERVER_URL || 'https://github.com',
): string {
  return `${withoutTrailingSlashes(server)}/${repository.replace(/\.git$/, '')}.git`
}

export function ownSourceOf(actionRoot: string): RunnerFacts['ownSource'] {
  const { GITHUB_ACTION_REPOSITORY, GITHUB_ACTION_REF, GITHUB_REPOSITORY, GITHUB_SHA } = process.env
  const inUses = sourceOf(GITHUB_ACTION_REPOSITORY, GITHUB_ACTION_REF)
  // The workflow's repository is never the source of an action in a subfolder: gitops/ would not be at its top.
  if (isBelowWorkspace(actionRoot)) return checkoutAt(actionRoot) ?? inUses
  return inUses ?? sourceOf(GITHUB_REPOSITORY, GITHUB_SHA)
}

/** Searches upwards for the action's folder, because this code lies at different depths in src/ and dist/. */
export function findActionRoot(folder = dirname(fileURLToPath(import.meta.url))): string {
  if (['action.yml', 'gitops'].every((entry) => existsSync(join(folder, entry)))) return folder
  if (dirname(folder) === folder) throw new Error('This copy of the action lacks action.yml or gitops/.')
  return findActionRoot(dirname(folder))
}

function sourceOf(repository?: string, ref?: string, server?: string): RunnerFacts['ownSource'] {
  return repository && ref ? { repo: githubUrlOf(repository, server), ref } : undefined
}

function isBelowWorkspace(folder: string): boolean {
  const workspace = process.env.GITHUB_WORKSPACE
  return !!workspace && existsSync(workspace) && folder.startsWith(realpathSync(workspace) + sep)
}

/** The origin and commit of a folder that is a checkout of its own. Credentials in the origin's URL are left behind. */
function checkoutAt(folder: string): RunnerFacts['ownSource'] {
  const git = (...args: string[]): string =>
    execFileSync('git', ['--git-dir', join(folder, '.git'), ...args], { encoding: 'utf8', stdio: 'pipe' }).trim()
  try {
    const origin = git('config', '--get', 'remote.origin.url')
    const url = new URL(origin.replace(/^([^/:]+@[^/:]+):/, 'ssh://$1/'))
    const server = `https://${url.protocol === 'ssh:' ? url.hostname : url.host}`
    const repository = withoutTrailingSlashes(url.pathname).slice(1)
    return url.host ? sourceOf(repository, git('rev-parse', 'HEAD'), server) : undefined
  } catch {
    return undefined
  }
}
