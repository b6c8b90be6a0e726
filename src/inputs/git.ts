import { posix } from 'node:path'
import type { GitSettings } from '../core/settings.ts'
import { isRange } from '../git/version-range.ts'
import { isFolder } from '../manifests/overlays.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { credentialsInUrl } from '../parsing/credentials.ts'
import { resolvePath } from '../parsing/text.ts'
import { readGitCredential } from './git-credential.ts'
import { parseCertificates, parseKnownHosts } from './keys.ts'
import type { InputReader } from './reader.ts'
import { githubUrlOf } from './runner.ts'
import { matching, withoutTrailingSlashes } from './values.ts'

// No part may start with a hyphen, which git or ssh would read as an option.
const WEB_URL = /^https?:\/\/(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?\/[\w.~%+@/()[\]-]+$/i
const SSH_URL = /^ssh:\/\/(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?\/(?!-)[\w.~%+/()[\]-]+$/i
const SCP_STYLE = /^\w[\w.-]*@\w[\w.-]*:(?![- ])[\w.~%+/()[\] -]+$/
const OWNER_AND_NAME = /^\w[\w-]*\/[\w.-]+$/

/** The path of a URL, or of Azure DevOps's SSH address. Any other `user@host:path` is taken as it is written. */
const ENCODED_PATH = /(?<=^\w+:\/\/[^/]+\/|^[^/:]+@(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com:).*/i
/** Azure DevOps puts the organization's name in front of the host, as a user name that it never checks. */
const AZURE_ORGANIZATION = /(?<=^https:\/\/)([\w-]+)@(?=dev\.azure\.com\/\1\/)/i

/** Matches what git check-ref-format refuses, and a start that git would read as an option or a forced refspec. */
const NOT_A_REF = /^[-+/]|^@$|[\p{Cc}\s~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|\.$/u

export function readGit(inputs: InputReader): GitSettings {
  const repo = inputs.read('gitops-repo', (given) => {
    const text = given.replace(AZURE_ORGANIZATION, '')
    const userInfo = /^https?:\/\/([^/]*)@/i.exec(text)?.[1] ?? ''
    // A user name alone is a token if it is long, as in https://<token>@github.com.
    inputs.mask(...credentialsInUrl(text.includes('://') ? text : ''), userInfo.length >= 20 ? userInfo : '')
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

function parseRepo(text: string): string {
  const repo = withoutTrailingSlashes(text)
    .replace(/^(https?|ssh):/i, (scheme) => scheme.toLowerCase())
    .replace(ENCODED_PATH, (path) => path.replace(/[ \p{L}\p{M}]+/gu, encodeURIComponent))
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/@:]*:[^@]*@/.test(repo) && !WEB_URL.test(repo)) {
    throw new BadValue(
      'the URL holds a user name or a credential, which the cluster would show to everyone who can read it',
      'Remove the part up to the @, and give gitops-repo-token, with gitops-repo-username if the server needs one.',
    )
  }
  if (OWNER_AND_NAME.test(repo)) return githubUrlOf(repo)
  if (SCP_STYLE.test(repo) || ((WEB_URL.test(repo) || SSH_URL.test(repo)) && URL.canParse(repo))) return repo
  throw new BadValue(
    'it is not the URL of a git repository',
    'Give https://<host>/<path>, git@<host>:<path>, ssh://git@<host>/<path>, or <owner>/<name> on this GitHub server.',
  )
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
