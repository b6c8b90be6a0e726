import { posix } from 'node:path'
import type { GitSettings } from '../core/settings.ts'
import { isRange } from '../git/version-range.ts'
import { isFolder } from '../manifests/overlays.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { resolvePath } from '../parsing/text.ts'
import { readGitCredential } from './git-credential.ts'
import { parseCertificates, parseKnownHosts } from './keys.ts'
import type { InputReader } from './reader.ts'
import { parseRepo, secretsInRepo } from './repo-url.ts'
import { matching, withoutTrailingSlashes } from './values.ts'

/** Matches what git check-ref-format refuses, and a start that git would read as an option or a forced refspec. */
const NOT_A_REF = /^[-+/]|^@$|[\p{Cc}\s~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|\.$/u

export function readGit(inputs: InputReader): GitSettings {
  const repo = inputs.read('gitops-repo', (text) => {
    inputs.mask(...secretsInRepo(text))
    return parseRepo(text)
  })
  return {
    repo,
    revision: inputs.read('gitops-revision', parseRevision),
    sourceRoot: inputs.read('gitops-source-root', parseSourceRoot),
    overlay: inputs.read('gitops-overlay', parseFolderName),
    profile: inputs.read('profile', parseFolderName),
    overlaysPath: inputs.read('overlays-path', parseFolder),
    credential: readGitCredential(inputs, repo),
    ca: inputs.read('gitops-repo-ca', parseCertificates),
    knownHosts: inputs.read('gitops-repo-known-hosts', parseKnownHosts),
  }
}

function parseRevision(text: string): string {
  const revision = withoutTrailingSlashes(text)
  if (!revision || revision.length > 255 || (NOT_A_REF.test(revision) && !isRange(revision))) {
    throw new BadValue(
      'it is not a branch, a tag, a commit or a version range',
      'Give a name such as main or v1.2.0, a commit SHA, or a range such as 1.* or >=1.2.0 <2.0.0.',
    )
  }
  return /^[\da-f]{40}$/i.test(revision) ? revision.toLowerCase() : revision
}

function parseSourceRoot(text: string): string {
  const path = withoutTrailingSlashes(posix.normalize(`./${text.replaceAll('\\', '/')}`))
  if (/^-|^\.\.(\/|$)|[\p{Cc}:]/u.test(path)) {
    throw new BadValue('it is not a folder inside the repository', 'Give a path from its top, such as overlays.')
  }
  return path
}

function parseFolderName(text: string): string {
  const fix = 'Give a name such as private. The folders above it belong in gitops-source-root.'
  return matching(/^(\w[\w.-]{0,254}|\.)$/, 'the name of one folder', fix)(withoutTrailingSlashes(text))
}

function parseFolder(text: string): string {
  const path = resolvePath(text)
  if (isFolder(path)) return path
  throw new BadValue(
    'there is no such folder',
    'Check the repository out first. A relative path starts at the workspace.',
  )
}
