import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals'
import { Deadline } from '../../../src/core/deadline.ts'
import { ARGO_CD_RANGES } from '../../../src/engines/argocd/ranges.ts'
import { resolveRevision } from '../../../src/git/revision.ts'
import { startGitHost } from '../../sandbox/git/https-server.ts'
import { generateSshKey, startSshd } from '../../sandbox/git/sshd.ts'

const home = mkdtempSync(join(tmpdir(), 'revision-'))
const [work, temp] = ['work', 'temp'].map((name) => join(home, name))
const { PATH } = process.env
const masks = []
const log = { debug: () => undefined, mask: (text: string) => masks.push(text) }
const commits: Record<string, string> = {}

const git = (command: string) =>
  execFileSync('git', command.split(' '), { cwd: work, env: process.env, encoding: 'utf8' }).trim()
const resolve = (remote: object, deadline = new Deadline(60_000, new AbortController().signal)) =>
  resolveRevision({ repo: work, revision: 'main', temp, ...remote }, { deadline, log }, ARGO_CD_RANGES)
const found = (name: string, kind = 'branch') => ({ outcome: 'found', commit: commits[name], kind })
const because = (outcome: string, detail: RegExp) => ({ outcome, detail: expect.stringMatching(detail) })

beforeEach(() => {
  process.env = { PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1', GIT_SSH_COMMAND: 'ssh -F /dev/null' }
  writeFileSync(join(home, '.gitconfig'), '')
})
afterEach(() => expect(readdirSync(temp)).toEqual([]))
afterAll(() => rmSync(home, { recursive: true }))

beforeAll(() => {
  for (const folder of [work, temp]) mkdirSync(folder)
  process.env = { PATH, HOME: home }
  const as = '-c user.name=test -c user.email=test@example.com'
  git('init -q -b main')
  for (const name of ['old', 'tagged', 'tip']) {
    git(`${as} commit -q --allow-empty -m ${name}`)
    commits[name] = git('rev-parse HEAD')
  }
  git(`${as} tag -a -m release v1.2.0 ${commits.tagged}`)
  git(`tag v1.1.0 ${commits.old}`)
  git(`tag both ${commits.old}`)
  git('branch both')
  git('branch team/feature')
  git(`update-ref refs/pull/1/head ${commits.old}`)
})

describe('a revision', () => {
  test.each([
    ['main', 'tip', 'branch'],
    ['HEAD', 'tip', 'branch'],
    ['refs/heads/team/feature', 'tip', 'branch'],
    ['refs/pull/1/head', 'old', 'branch'],
    ['v1.2.0', 'tagged', 'tag'],
    ['v1.1.0', 'old', 'tag'],
    ['both', 'tip', 'branch'],
    ['refs/tags/both', 'old', 'tag'],
  ])('%s is the %s commit, a %s', async (revision, name, kind) => {
    expect(await resolve({ revision })).toEqual(found(name, kind))
  })

  test.each([
    ['1.*', 'tagged', 'v1.2.0'],
    ['>=1.0, <1.2', 'old', 'v1.1.0'],
  ])('%s is a range with the %s commit', async (revision, name, tag) => {
    expect(await resolve({ revision })).toEqual({ ...found(name, 'range'), tag })
  })

  test('may be a SHA, whole or abbreviated', async () => {
    expect(await resolve({ revision: commits.old.toUpperCase() })).toEqual(found('old', 'commit'))
    expect(await resolve({ revision: commits.tip.slice(0, 8) })).toEqual(found('tip', 'commit'))
  })

  test.each(['feature', 'v1', '2.*'])('%s is missing, and the known names are given', async (revision) => {
    const known = ['both', 'main', 'team/feature', 'both', 'v1.1.0', 'v1.2.0']
    expect(await resolve({ revision })).toEqual({ outcome: 'missing', known })
  })

  test("follows the user's git config", async () => {
    git(`config --global url.${work}.insteadOf https://127.0.0.1:1/config`)
    expect(await resolve({ repo: 'https://127.0.0.1:1/config' })).toEqual(found('tip'))
  })

  test('cannot be confirmed without git', async () => {
    process.env.PATH = temp
    expect(await resolve({})).toEqual(because('unreachable', /git did not run.*ENOENT/))
  })
})

describe('over HTTPS', () => {
  let host
  beforeAll(async () => void (host = await startGitHost(join(work, '.git'))))
  afterAll(() => host.stop())
  const token = (token: string) => ({ kind: 'token', username: 'git', token })
  const ask = (remote: object) => resolve({ repo: host.url, ca: host.ca, credential: token(host.token), ...remote })

  test("a token and a CA open the repository, and the runner's helper does not store the token", async () => {
    git('config --global credential.helper store')
    host.token = 'a "$(token)" with %s and \\n'
    expect(await ask({})).toEqual(found('tip'))
    expect(readdirSync(home)).not.toContain('.git-credentials')
  })

  test('a wrong token, no token and a wrong path are denied, even for a SHA', async () => {
    expect(await ask({ credential: token('wrong'), revision: commits.tip })).toEqual(
      because('denied', /Authentication/),
    )
    expect(await ask({ credential: undefined })).toEqual(because('denied', /could not read Username/))
    expect(await ask({ repo: host.url.replace('config', 'other') })).toEqual(because('denied', /not found/))
  })

  test("a checkout's stored token is not used", async () => {
    appendFileSync(
      join(work, '.git/config'),
      `[http]\nextraHeader = Authorization: Basic ${btoa(`git:${host.token}`)}\n`,
    )
    const inside = join(work, 'temp')
    mkdirSync(inside)
    process.env.GIT_SSL_NO_VERIFY = '1'
    const checkout = { cwd: inside, env: process.env }
    expect((await promisify(execFile)('git', ['ls-remote', host.url], checkout)).stdout).toContain(commits.tip)
    process.env.GIT_DIR = join(work, '.git')
    expect(await ask({ credential: undefined, temp: inside })).toMatchObject({ outcome: 'denied' })
  })

  test('an unknown CA leaves it unreachable', async () => {
    expect(await ask({ ca: undefined })).toEqual(because('unreachable', /certificate/i))
  })

  test('a GitHub App is exchanged for a masked token', async () => {
    const app = (changes = {}) => ({ credential: { kind: 'app', ...host.app, ...changes } })
    expect(await ask(app())).toEqual(found('tip'))
    expect(masks).toContain(host.installationToken)
    expect(masks).toContainEqual(expect.stringMatching(/^eyJ[\w-]+\.[\w-]+\.[\w-]+$/))
    expect(await ask(app({ appId: '1' }))).toEqual(because('denied', /rejected the App's ID or private key/))
    expect(await ask(app({ installationId: '1' }))).toEqual(because('denied', /no installation/))
    expect(await ask(app({ privateKey: 'text' }))).toEqual(because('denied', /not an RSA key/))
    expect(await ask({ ...app(), ca: undefined })).toEqual(because('unreachable', /certificate/))
  })
})

describe('over SSH', () => {
  let sshd
  beforeAll(async () => void (sshd = await startSshd()))
  afterAll(() => sshd.stop())
  const key = (privateKey: string) => ({ credential: { kind: 'ssh', privateKey } })
  const ask = (remote: object) =>
    resolve({ repo: sshd.urlOf(work), knownHosts: sshd.knownHosts, ...key(sshd.privateKey.trim()), ...remote })

  test('a key and a known host open the repository', async () => {
    expect(await ask({})).toEqual(found('tip'))
  })

  test('another key and a wrong path are denied', async () => {
    const { privateKey } = generateSshKey(join(home, 'other-key'))
    expect(await ask(key(privateKey))).toEqual(because('denied', /Permission denied/))
    expect(await ask({ repo: sshd.urlOf(temp) })).toEqual(because('denied', /not appear to be a git repository/))
  })

  test('an unknown host is not trusted', async () => {
    expect(await ask({ knownHosts: '# none' })).toEqual(because('unreachable', /Host key verification failed/))
  })
})

describe('a host that never answers', () => {
  async function askSilentHost(deadline: Deadline, onConnection = () => undefined) {
    const server = createServer((socket) => socket.resume().on('error', () => undefined))
    await once(server.on('connection', onConnection).listen(0, '127.0.0.1'), 'listening')
    try {
      return await resolve({ repo: `https://127.0.0.1:${server.address().port}/config` }, deadline)
    } finally {
      // This ends only once git's helper has hung up, which shows that it was killed too.
      await once(server.close(), 'close')
    }
  }

  test('is unreachable', async () => {
    const deadline = new Deadline(60_000, new AbortController().signal)
    deadline.patience = () => 500
    expect(await askSilentHost(deadline)).toEqual(because('unreachable', /no answer in 1 s/))
  })

  test('does not hold up a cancellation', async () => {
    const job = new AbortController()
    const asking = askSilentHost(new Deadline(60_000, job.signal), () => job.abort())
    await expect(asking).rejects.toMatchObject({ problems: [{ code: 'CANCELLED' }] })
  })
})
