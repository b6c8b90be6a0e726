import type { GitCredential } from '../core/settings.ts'
import { webUrlOf } from '../git/url.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { normalizePem, parsePrivateKey, parseSshKey } from './keys.ts'
import type { InputName } from './names.ts'
import type { InputReader, Parse } from './reader.ts'

const KINDS: readonly { ssh: boolean; required: readonly InputName[]; optional?: InputName }[] = [
  { ssh: false, required: ['gitops-repo-token'], optional: 'gitops-repo-username' },
  { ssh: true, required: ['gitops-repo-ssh-key'] },
  { ssh: false, required: ['gitops-repo-app-id', 'gitops-repo-app-installation-id', 'gitops-repo-app-private-key'] },
]

export function readGitCredential(inputs: InputReader, repo: string | undefined): GitCredential | undefined {
  const token = inputs.readWith('gitops-repo-token', (text) => {
    inputs.mask(text)
    return parseToken(text, inputs.text('github-token'))
  })
  const username = inputs.read('gitops-repo-username') ?? 'x-access-token'
  const sshKey = readKey(inputs, 'gitops-repo-ssh-key', parseSshKey)
  const appId = inputs.read('gitops-repo-app-id')
  const installationId = inputs.read('gitops-repo-app-installation-id')
  const privateKey = readKey(inputs, 'gitops-repo-app-private-key', parsePrivateKey)
  checkCombination(inputs, repo)

  if (token) return { kind: 'token', username, token }
  if (sshKey) return { kind: 'ssh', privateKey: sshKey }
  return appId && installationId && privateKey ? { kind: 'app', appId, installationId, privateKey } : undefined
}

function readKey(inputs: InputReader, name: InputName, parse: Parse<string>): string | undefined {
  return inputs.readWith(name, (text) => {
    const pem = normalizePem(text)
    inputs.mask(pem)
    return parse(pem)
  })
}

function parseToken(token: string, githubToken: string | undefined): string {
  // A personal token may rightly serve as github-token too.
  const isWorkflowToken = token === githubToken && !/^(ghp|github_pat)_/.test(token)
  if (isWorkflowToken || token.startsWith('ghs_')) {
    throw new BadValue(
      "it is the workflow's own token or an App's, which expires long before the cluster stops needing it",
      'Give a deploy key as gitops-repo-ssh-key, the App itself as gitops-repo-app-*, or a personal access token.',
    )
  }
  if (/\p{Cc}/u.test(token)) throw new BadValue('it has several lines', 'Give a private key as gitops-repo-ssh-key.')
  return token
}

function checkCombination(inputs: InputReader, repo: string | undefined): void {
  const given = KINDS.flatMap((kind) => {
    const first = [...kind.required, kind.optional].find((name) => name && inputs.has(name))
    return first ? [{ ...kind, first }] : []
  })
  const [kind, other] = given
  if (!kind) return
  if (other) {
    inputs.refuse(other.first, `${kind.first} is given too`, 'Give one of a token, an SSH key and a GitHub App.')
    return
  }
  for (const name of kind.required.filter((name) => !inputs.has(name))) {
    inputs.refuse(
      name,
      `it is empty, but ${kind.first} needs it`,
      'Give it. A secret that does not exist reads as empty.',
    )
  }
  if (!repo) return
  const url = webUrlOf(repo)
  if (kind.ssh && url) {
    inputs.refuse(kind.first, 'gitops-repo is not an SSH URL', 'Give gitops-repo as git@<host>:<owner>/<name>.git.')
  } else if (!kind.ssh && url?.protocol !== 'https:') {
    inputs.refuse(
      kind.first,
      'gitops-repo is not an HTTPS URL',
      'Give gitops-repo as https://<host>/<owner>/<name>.git.',
    )
  }
}
