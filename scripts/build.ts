// Bundles src/ into dist/. `--check` builds elsewhere and fails if dist/ differs.
// npm installs a package from git with all its devDependencies if a script is called `build`, so this one is `bundle`.
import { execFile } from 'node:child_process'
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs, promisify } from 'node:util'
import { transform } from 'esbuild'

const ENTRY_POINTS = {
  main: 'main.js',
  cli: 'cli.js',
  post: 'post.js',
  fleet: 'fleet/main.js',
}
const COMPILED = '.build/js'
const BUNDLED = '.build/dist'

const run = promisify(execFile)
const filesIn = (folder: string) =>
  globSync('**', { cwd: folder }).filter((file) => statSync(join(folder, file)).isFile())

async function bundle(name: string, entry: string) {
  const folder = join(BUNDLED, name)
  await run('ncc', [
    'build',
    join(COMPILED, entry),
    '--out',
    folder,
    '--license',
    'licenses.txt',
    '--no-cache',
    '--quiet',
  ])
  // ncc's own minifier is slow, and leaves out the chunks that load lazily.
  for (const file of globSync(join(folder, '*.js'))) {
    const { code } = await transform(readFileSync(file, 'utf8'), {
      minify: true,
      keepNames: true,
      legalComments: 'none',
      lineLimit: 1000,
    })
    writeFileSync(file, code)
  }
}

function differences() {
  const files = new Set([...filesIn('dist'), ...filesIn(BUNDLED)])
  const bytes = (path: string) => (existsSync(path) ? readFileSync(path, 'latin1') : undefined)
  return [...files].filter((file) => bytes(join('dist', file)) !== bytes(join(BUNDLED, file)))
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } })
rmSync('.build', { recursive: true, force: true })
mkdirSync('.build')
// Compiled once for all entry points. Types are checked by `npm test`.
await run('tsc', ['--noEmit', 'false', '--noCheck', '--outDir', COMPILED])
await Promise.all(Object.entries(ENTRY_POINTS).map(([name, entry]) => bundle(name, entry)))

if (!values.check) {
  rmSync('dist', { recursive: true, force: true })
  cpSync(BUNDLED, 'dist', { recursive: true })
} else if (differences().length > 0) {
  console.error(`dist/ is not built from this source (${differences().join(', ')}). Run: npm run bundle`)
  process.exitCode = 1
}
