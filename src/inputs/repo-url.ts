import { looksLikeToken } from '../core/url-token.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { credentialsInUrl } from '../parsing/credentials.ts'
import { githubUrlOf } from './runner.ts'
import { withoutTrailingSlashes } from './values.ts'

// No part may start with a hyphen, which git or ssh would read as an option.
const WEB_URL = /^https?:\/\/(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?\/[\w.~%+@/()[\]-]+$/i
const SSH_URL = /^ssh:\/\/(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?\/(?!-)[\w.~%+/()[\]-]+$/i
const SCP_STYLE = /^\w[\w.-]*@\w[\w.-]*:(?![- ])[\w.~%+/()[\] -]+$/
const OWNER_AND_NAME = /^\w[\w-]*\/[\w.-]+$/

/** The path of a URL, or of Azure DevOps's SSH address. Any other `user@host:path` is taken as it is written. */
const ENCODED_PATH = /(?<=^\w+:\/\/[^/]+\/|^[^/:]+@(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com:).*/i
/** Azure DevOps puts the organization's name in front of the host, as a user name that it never checks. */
const AZURE_ORGANIZATION = /(?<=^https:\/\/)([\w-]+)@(?=dev\.azure\.com\/\1\/)/i

export function parseRepo(text: string): string {
  const repo = withoutTrailingSlashes(text.replace(AZURE_ORGANIZATION, ''))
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

/** What to mask of a repository's URL, which need not be valid. */
export function secretsInRepo(given: string): string[] {
  const text = given.replace(AZURE_ORGANIZATION, '')
  const userInfo = /^https?:\/\/([^/]*)@/i.exec(text)?.[1] ?? ''
  return [...credentialsInUrl(text.includes('://') ? text : ''), looksLikeToken(userInfo) ? userInfo : '']
}

/** Whether the text holds a token of GitHub or GitLab, or is refused as a URL and has a place for a credential. */
export function mayHoldCredential(text: string): boolean {
  if (/(^|\/\/)(gh[pousr]_|github_pat_|glpat-)[^/@]+(@|$)/.test(text.trim())) return true
  return /[@?#]/.test(text) && attempt(() => parseRepo(text.trim())) instanceof BadValue
}
