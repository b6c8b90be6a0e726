import { execFileSync } from 'node:child_process'
import { generateKeyPairSync, X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { rootCertificates } from 'node:tls'
import { describe, expect, test } from '@jest/globals'
import { base64, read, refusalsOf, settingsOf, workspace } from './step.ts'

function sshKey(name, passphrase) {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', passphrase, '-f', join(workspace, name)])
  return readFileSync(join(workspace, name), 'utf8')
}

const HTTPS = 'https://github.com/org/config.git'
const SSH = 'git@github.com:org/config.git'
const SSH_KEY = sshKey('key', '')
const PUBLIC_KEY = readFileSync(join(workspace, 'key.pub'), 'utf8')
const APP_KEY = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' })
const APP = {
  'gitops-repo-app-id': '1',
  'gitops-repo-app-installation-id': '2',
  'gitops-repo-app-private-key': APP_KEY,
}

describe('where to sync from', () => {
  test.each([
    ['gitops-repo', `${HTTPS}/`, { repo: HTTPS }],
    ['gitops-repo', 'org/config', { repo: HTTPS }],
    ['gitops-repo', SSH, { repo: SSH }],
    ['gitops-repo', 'SSH://git@git.test:2222/Org/a', { repo: 'ssh://git@git.test:2222/Org/a' }],
    [
      'gitops-repo',
      'https://dev.azure.com/o/My%20Project/_git/a',
      { repo: 'https://dev.azure.com/o/My%20Project/_git/a' },
    ],
    [
      'gitops-repo',
      'https://o@dev.azure.com/o/Büro (EU)/_git/[a]',
      { repo: 'https://dev.azure.com/o/B%C3%BCro%20(EU)/_git/[a]' },
    ],
    [
      'gitops-repo',
      'git@ssh.dev.azure.com:v3/o/My Project (EU)/a',
      { repo: 'git@ssh.dev.azure.com:v3/o/My%20Project%20(EU)/a' },
    ],
    ['gitops-repo', 'ssh://git@git.test/My Project/a', { repo: 'ssh://git@git.test/My%20Project/a' }],
    ['gitops-repo', 'git@git.test:My Project/a', { repo: 'git@git.test:My Project/a' }],
    ['gitops-revision', '>=1.0.0 <2.0.0', { revision: '>=1.0.0 <2.0.0' }],
    ['gitops-revision', '*', { revision: '*' }],
    ['gitops-revision', 'feat/Über_1+2', { revision: 'feat/Über_1+2' }],
    ['gitops-revision', 'AB'.repeat(20), { revision: 'ab'.repeat(20) }],
    ['gitops-source-root', '/gitops//overlays/', { sourceRoot: 'gitops/overlays' }],
    ['gitops-source-root', '.\\overlays', { sourceRoot: 'overlays' }],
    ['gitops-source-root', '/', { sourceRoot: '.' }],
    ['gitops-overlay', 'private/', { overlay: 'private' }],
    ['overlays-path', './', { overlaysPath: workspace }],
  ])('%s: %s', (name, text, expected) => {
    expect(settingsOf({ [name]: text }).git).toEqual(expected)
  })

  test.each(
    Object.entries({
      'gitops-repo': [
        '--upload-pack=x',
        'ssh://-oProxyCommand=x/a',
        'git@host:-a',
        'ext::sh',
        'file:///a',
        'github.com/a/b',
      ],
      'gitops-revision': ['--all', '+main', 'a..b', 'a b', 'main^', '>=1.0 <', '1.*\n2.*', 'release-*', 'a:b', '/'],
      'gitops-source-root': ['..', 'a/../../b', '-a'],
      'gitops-overlay': ['..', 'a/b', '-a'],
      'overlays-path': ['missing', 'key'],
    }).flatMap(([name, texts]) => texts.map((text) => [name, text])),
  )('%s: %s is refused', (name, text) => {
    expect(read({ [name]: text }).problems).toMatchObject([{ object: `input ${name}` }])
  })

  test.each([
    'https://me:SECRET@github.com/a/b',
    'https://SECRET@github.com/a/b',
    'https://SECRET@dev.azure.com/o/p/_git/a',
    'ssh://git:SECRET@github.com/a/b',
  ])('a credential in %s is refused and masked', (url) => {
    const { problems, masks } = read({ 'gitops-repo': url.replace('SECRET', 'ghp_planted0123456789') })
    expect(problems).toMatchObject([{ cause: expect.stringContaining('a credential') }])
    expect(masks).toContain('ghp_planted0123456789')
  })
})

describe('credentials', () => {
  test('a token, which may be the personal one that github-token has too', () => {
    const token = 'github_pat_planted'
    expect(
      settingsOf({ 'gitops-repo': HTTPS, 'gitops-repo-token': token, 'github-token': token }).git.credential,
    ).toEqual({
      kind: 'token',
      username: 'x-access-token',
      token,
    })
  })

  test.each(
    Object.entries({
      'as it is': SSH_KEY,
      'with CRLF': SSH_KEY.replaceAll('\n', '\r\n'),
      'with \\n written out': SSH_KEY.replaceAll('\n', '\\n'),
      indented: SSH_KEY.replace(/^/gm, '  '),
      'in base64': base64(SSH_KEY),
    }),
  )('an SSH key %s', (_form, key) => {
    expect(read({ 'gitops-repo': SSH, 'gitops-repo-ssh-key': key })).toMatchObject({
      settings: { git: { credential: { kind: 'ssh', privateKey: SSH_KEY } } },
      masks: [SSH_KEY],
    })
  })

  test('a GitHub App', () => {
    expect(read({ 'gitops-repo': HTTPS, ...APP })).toMatchObject({
      settings: { git: { credential: { kind: 'app', appId: '1', installationId: '2', privateKey: APP_KEY } } },
      masks: [APP_KEY],
    })
  })

  test.each([
    [{ 'gitops-repo-token': 'ghs_planted' }, "gitops-repo-token: it is the workflow's own token"],
    [
      { 'gitops-repo-token': 'planted', 'github-token': 'planted' },
      "gitops-repo-token: it is the workflow's own token",
    ],
    [{ 'gitops-repo-token': 'planted', 'gitops-repo': SSH }, 'not an HTTPS URL'],
    [{ 'gitops-repo-token': 'planted', 'gitops-repo': 'http://git.test/a' }, 'not an HTTPS URL'],
    [{ 'gitops-repo-token': 'planted', 'gitops-repo-ssh-key': SSH_KEY }, 'gitops-repo-token is given too'],
    [{ 'gitops-repo-username': 'me' }, 'gitops-repo-token: it is empty'],
    [{ 'gitops-repo-ssh-key': SSH_KEY, 'gitops-repo': HTTPS }, 'not an SSH URL'],
    [{ 'gitops-repo-ssh-key': PUBLIC_KEY }, 'not a whole private key'],
    [{ 'gitops-repo-ssh-key': SSH_KEY.slice(0, 200) }, 'not a whole private key'],
    [{ 'gitops-repo-ssh-key': sshKey('locked', 'passphrase') }, 'has a passphrase'],
    [{ ...APP, 'gitops-repo-app-installation-id': '' }, 'gitops-repo-app-installation-id: it is empty'],
    [{ ...APP, 'gitops-repo-app-id': 'Iv23liClientId' }, 'not a number'],
    [{ 'gitops-repo-ca': rootCertificates[0] + APP_KEY }, 'it holds a private key'],
    [{ 'gitops-repo-ca': rootCertificates[0].slice(0, 300) }, 'certificate 1 is damaged'],
    [{ 'gitops-repo-ca': 'ca.pem' }, 'no PEM certificate'],
    [{ 'gitops-repo-known-hosts': PUBLIC_KEY }, 'line 1 is not a host and its key'],
  ])('refusal %#', (inputs, cause) => {
    expect(refusalsOf(inputs)).toEqual([expect.stringContaining(cause)])
  })

  test('certificates and host keys lose the text that tools print between them', () => {
    const chain = rootCertificates.slice(0, 2).map((pem) => new X509Certificate(pem).toString())
    const hostKey = `[git.test]:2222 ${PUBLIC_KEY}`
    const { git } = settingsOf({
      'gitops-repo-ca': chain.map((pem) => `subject=CN = a\n${pem}`).join(''),
      'gitops-repo-known-hosts': `# git.test:2222 SSH-2.0\r\n${hostKey}`,
    })
    expect(git).toEqual({ ca: chain.join(''), knownHosts: hostKey })
  })
})
