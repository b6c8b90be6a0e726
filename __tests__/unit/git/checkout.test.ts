import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { fetchCommit, ignoredFiles } from '../../../src/git/checkout.ts'
import { gitEnvironment } from '../../../src/git/environment.ts'
import { folderWith } from '../manifests/folders.ts'

const ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
const gitIn = (cwd, ...args) => execFileSync('git', args, { cwd, env: ENV, encoding: 'utf8', stdio: 'pipe' }).trim()

/** A repository with an earlier, empty commit. `prepare` may change its work tree and its index. */
function repositoryWith(files, prepare = () => {}) {
  const folder = folderWith(files)
  const git = (...args) => gitIn(folder, '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args)
  git('init', '--quiet')
  git('config', 'uploadpack.allowFilter', 'true')
  git('commit', '--quiet', '--allow-empty', '-m', 'Start')
  git('add', '--all', '--force')
  prepare(folder, git)
  git('commit', '--quiet', '-m', 'Add files')
  return { url: `file://${folder}`, commit: git('rev-parse', 'HEAD'), git }
}

function optionsFor(repo, env = {}, signal = new AbortController().signal) {
  const scratch = folderWith({})
  return { scratch, signal, env: { ...gitEnvironment({ repo, revision: '' }, scratch), ...env } }
}

const fetchFrom = ({ url, commit }, env = {}) => fetchCommit(url, commit, optionsFor(url, env))

describe('fetchCommit', () => {
  test('fetches one commit, and of it only manifests and the folders of kustomizations and charts', async () => {
    const needed = ['apps/a.yaml', 'b[1] x/kustomization.yaml', 'b[1] x/files/app.conf', 'c/Chart.yaml', 'c/t/_h.tpl']
    const repository = repositoryWith({
      ...Object.fromEntries(needed.map((file) => [file, file])),
      'film.mp4': 'large',
    })
    const { folder, files } = await fetchFrom(repository)

    expect(files.filter((file) => existsSync(join(folder, file))).sort()).toEqual(needed.sort())
    expect(files).toContain('film.mp4')
    expect(gitIn(folder, 'rev-list', '--count', repository.commit)).toBe('1')
    const fetched = gitIn(folder, 'cat-file', '--batch-all-objects', '--batch-check')
    expect(fetched).toContain(repository.git('rev-parse', 'HEAD:apps/a.yaml'))
    expect(fetched).not.toContain(repository.git('rev-parse', 'HEAD:film.mp4'))
  })

  test("runs neither the runner's hooks nor a filter that the commit asks for, and leaves submodules alone", async () => {
    const mark = join(folderWith({}), 'ran')
    const hooks = folderWith({ 'reference-transaction': `#!/bin/sh\ntouch ${mark}` })
    execFileSync('cp', ['reference-transaction', 'post-index-change'], { cwd: hooks })
    execFileSync('chmod', ['-R', '+x', hooks])
    const config = `[core]\nhooksPath = ${hooks}\n[filter "lfs"]\nsmudge = touch ${mark}\n[submodule]\nrecurse = true\n`
    const files = { 'a.yaml': 'as written\n', '.gitattributes': '*.yaml filter=lfs eol=crlf\n' }
    const repository = repositoryWith(files, (_, git) =>
      git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},vendor/base`),
    )

    const checkout = await fetchFrom(repository, { GIT_CONFIG_GLOBAL: join(folderWith({ config }), 'config') })
    expect(readFileSync(join(checkout.folder, 'a.yaml'), 'utf8')).toBe('as written\n')
    expect(checkout.submodules).toEqual(['vendor/base'])
    expect(existsSync(mark)).toBe(false)
  })

  test('keeps a link within the repository, and drops one that leads out of it', async () => {
    const outside = join(folderWith({ 'token.yaml': 'of the runner' }), 'token.yaml')
    const repository = repositoryWith({ 'shared/a.txt': 'shared' }, (folder, git) => {
      symlinkSync('shared/a.txt', join(folder, 'in.yaml'))
      symlinkSync(outside, join(folder, 'out.yaml'))
      symlinkSync('..', join(folder, 'up'))
      git('add', '--all')
    })
    const { folder } = await fetchFrom(repository)
    expect(readFileSync(join(folder, 'in.yaml'), 'utf8')).toBe('shared')
    expect(['out.yaml', 'up'].filter((link) => existsSync(join(folder, link)))).toEqual([])
  })

  test('gives up on a commit that unpacks to more than 200 MiB', async () => {
    const repository = repositoryWith(
      {
        'a.yaml': randomBytes(16)
          .toString('hex')
          .repeat(2 ** 18),
      },
      (_, git) => {
        const blob = git('rev-parse', ':a.yaml')
        for (let copy = 0; copy < 26; copy++) git('update-index', '--add', '--cacheinfo', `100644,${blob},${copy}.yaml`)
      },
    )
    await expect(fetchFrom(repository)).rejects.toThrow('it takes more than 200 MiB')
  }, 60_000)

  test('ends git when it is told to, although the host never answers', async () => {
    const stop = new AbortController()
    const closed = Promise.withResolvers()
    const host = createServer((socket) => {
      socket.on('close', closed.resolve).on('error', () => {})
      socket.once('data', () => stop.abort(new Error('out of time')))
    })
    await new Promise((resolve) => host.listen(0, '127.0.0.1', resolve))
    const url = `http://127.0.0.1:${host.address().port}/repo.git`
    const options = optionsFor(url, { NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' }, stop.signal)
    await expect(fetchCommit(url, 'a'.repeat(40), options)).rejects.toThrow('out of time')
    await closed.promise
    host.close()
  })
})

test('ignoredFiles reads an ignore file as git would, on top of the given patterns', async () => {
  const files = { '.sourceignore': '/*\n!/apps/\n', 'apps/a.yaml': '', 'apps/.sops.yaml': '', 'docs/b.yaml': '' }
  const repository = repositoryWith(files)
  const checkout = await fetchFrom(repository)
  const ignored = await ignoredFiles(checkout, '.sourceignore', ['.sops.yaml'], optionsFor(repository.url))
  expect(checkout.files.filter((file) => !ignored.has(file))).toEqual(['apps/a.yaml'])
})
