import type { GitSettings } from '../core/settings.ts'
import { isFolder } from '../manifests/folders.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { resolvePath } from '../parsing/text.ts'
import { readGitCredential } from './git-credential.ts'
import type { InputReader } from './reader.ts'
import { secretsInRepo } from './repo-url.ts'

export function readGit(inputs: InputReader): GitSettings {
  inputs.mask(...secretsInRepo(inputs.text('gitops-repo') ?? ''))
  const repo = inputs.read('gitops-repo')
  return {
    repo,
    revision: inputs.read('gitops-revision'),
    sourceRoot: inputs.read('gitops-source-root'),
    overlay: inputs.read('gitops-overlay'),
    profile: inputs.read('profile'),
    overlaysPath: inputs.readWith('overlays-path', parseFolder),
    credential: readGitCredential(inputs, repo),
    ca: inputs.read('gitops-repo-ca'),
    knownHosts: inputs.read('gitops-repo-known-hosts'),
  }
}

function parseFolder(text: string): string {
  const path = resolvePath(text)
  if (isFolder(path)) return path
  throw new BadValue(
    'there is no such folder',
    'Check the repository out first. A relative path starts at the workspace.',
  )
}
