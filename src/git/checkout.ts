import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join, posix, relative } from 'node:path'
import { messageOf } from '../core/problem.ts'
import { runProgram } from '../core/subprocess.ts'
import { summarize } from './ls-remote.ts'

const MOST_MIB = 200
const SIZE_CHECK_MS = 250
const SYMLINK = '120000'
const SUBMODULE = '160000'
/** Kustomize and Helm may read any file below one of these. Elsewhere an engine reads only manifests. */
const STARTS_PACKAGE = /^(kustomization\.ya?ml|Kustomization|Chart\.yaml)$/
const MANIFESTS = ['*.yaml', '*.yml', '*.json', '.sourceignore']
/** Neither the repository's attributes nor the runner's settings may start a program or change a file. */
const NO_CONVERSION = '* -filter -text -ident -working-tree-encoding\n'
const SETTINGS = ['core.hooksPath=/dev/null', 'core.fsmonitor=', 'gc.auto=0', 'maintenance.auto=false']

/** The files of one commit on the runner's disk. */
export interface Checkout {
  /** The top of the repository, as a real path. */
  readonly folder: string
  /** Every file of the commit, also those that were not fetched. */
  readonly files: readonly string[]
  /** Their files are not fetched. */
  readonly submodules: readonly string[]
}

export interface FetchOptions {
  /** The folder in which the checkout is made. The caller removes it. */
  readonly scratch: string
  /** From `gitEnvironment`. */
  readonly env: NodeJS.ProcessEnv
  readonly signal: AbortSignal
}

/** Fetches one commit without its history, and of its files only those that an engine may read. */
export async function fetchCommit(repo: string, commit: string, options: FetchOptions): Promise<Checkout> {
  const folder = realpathSync(mkdtempSync(join(options.scratch, 'checkout-')))
  const tooLarge = new AbortController()
  const signal = AbortSignal.any([options.signal, tooLarge.signal])
  const checkSize = async (): Promise<void> => {
    if ((await sizeOf(folder)) > MOST_MIB * 2 ** 20) tooLarge.abort(new Error(`it takes more than ${MOST_MIB} MiB`))
  }
  const git = async (...args: string[]): Promise<string> => {
    const all = [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args]
    const { code, stdout, stderr } = await runProgram('git', all, { cwd: folder, env: options.env, signal })
    if (code !== 0) throw new Error(summarize(stderr))
    return stdout
  }

  const watchdog = setInterval(() => void checkSize(), SIZE_CHECK_MS)
  try {
    await git('init', '--quiet', '--template=')
    await git('remote', 'add', '--', 'origin', repo)
    const onlyTrees = ['--depth=1', '--filter=blob:none', '--no-tags', '--recurse-submodules=no']
    await git('fetch', '--quiet', ...onlyTrees, 'origin', commit)
    const entries = parseTree(await git('ls-tree', '-r', '-z', commit))
    const pathsWith = (wanted: string): string[] => entries.flatMap(({ mode, path }) => (mode === wanted ? path : []))
    const files = entries.map(({ path }) => path)

    mkdirSync(join(folder, '.git', 'info'), { recursive: true })
    writeFileSync(join(folder, '.git', 'info', 'attributes'), NO_CONVERSION)
    writeFileSync(join(folder, '.git', 'info', 'sparse-checkout'), sparsePatterns(files, pathsWith(SYMLINK)).join('\n'))
    const sparse = ['-c', 'core.sparseCheckout=true', '-c', 'core.sparseCheckoutCone=false']
    await git(...sparse, 'read-tree', '-mu', '--no-recurse-submodules', commit)
    await checkSize()
    signal.throwIfAborted()
    removeEscapingLinks(folder, pathsWith(SYMLINK))
    return { folder, files, submodules: pathsWith(SUBMODULE) }
  } catch (error) {
    throw new Error(messageOf(signal.aborted ? signal.reason : error), { cause: error })
  } finally {
    clearInterval(watchdog)
  }
}

/** The files of a checkout that these patterns, or the files named `ignoreFile` in it, exclude as a .gitignore would. */
export async function ignoredFiles(
  { folder }: Checkout,
  ignoreFile: string,
  patterns: readonly string[],
  { env, signal }: FetchOptions,
): Promise<Set<string>> {
  const rules = [`--exclude-per-directory=${ignoreFile}`, ...patterns.map((pattern) => `--exclude=${pattern}`)]
  const args = ['ls-files', '-z', '--cached', '--ignored', ...rules]
  return new Set((await runProgram('git', args, { cwd: folder, env, signal })).stdout.split('\0'))
}

export function isInside(folder: string, path: string): boolean {
  return relative(folder, path).split('/')[0] !== '..'
}

function parseTree(output: string): { mode: string; path: string }[] {
  return [...output.matchAll(/(\d+) \w+ \w+\t([^\0]+)\0/g)].map(([, mode = '', path = '']) => ({ mode, path }))
}

function sparsePatterns(files: readonly string[], symlinks: readonly string[]): string[] {
  const packages = files.filter((file) => STARTS_PACKAGE.test(posix.basename(file))).map(posix.dirname)
  // A link may lead to any file.
  if (packages.includes('.') || symlinks.length > 0) return ['/*']
  return [...MANIFESTS, ...packages.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}/`)]
}

/** A link out of the repository would let a commit put the runner's files into a plan. No engine follows one. */
function removeEscapingLinks(folder: string, symlinks: readonly string[]): void {
  const staysInside = (link: string): boolean => {
    try {
      return isInside(folder, realpathSync.native(link))
    } catch {
      return false
    }
  }
  const escaping = symlinks.map((path) => join(folder, path)).filter((link) => !staysInside(link))
  for (const link of escaping) rmSync(link, { force: true })
}

async function sizeOf(folder: string): Promise<number> {
  // Git adds and renames files meanwhile.
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => [])
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name))
  const sizes = await Promise.allSettled(files.map((file) => stat(file)))
  return sizes.reduce((sum, one) => sum + (one.status === 'fulfilled' ? one.value.size : 0), 0)
}
