import { listOf, type Problem } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import type { Settings } from '../../core/settings.ts'
import { splitCredential, webUrlOf } from '../../git/url.ts'
import { isRange } from '../../git/version-range.ts'
import { isOwn } from './choice.ts'

/** The inputs check a credential against `gitops-repo`. This checks it against the repository that stands in for that. */
export function credentialMismatch({ git, runner }: Settings, source: GitSource): Problem | undefined {
  if (!git.credential || git.repo) return undefined
  const { repo } = splitCredential(source.repo)
  const protocol = webUrlOf(repo)?.protocol
  const fallback = isOwn(repo, runner) ? `the default is the action's own ${repo}` : `the cluster syncs ${repo}`
  const problem = (consequence: string, fix: string): Problem => ({
    code: 'INPUT_INVALID',
    object: 'input gitops-repo',
    cause: `it is not given, and ${fallback}, which ${consequence}`,
    fix,
  })

  if (git.credential.kind === 'ssh') {
    const fix = 'Give the repository that the key is for as git@<host>:<owner>/<name>.git, or drop gitops-repo-ssh-key.'
    return protocol ? problem('an SSH key cannot open', fix) : undefined
  }
  if (protocol === 'https:') return undefined
  const consequence = protocol ? 'would get the credential unencrypted' : 'only an SSH key can open'
  return problem(consequence, 'Give its https:// URL.')
}

/** `known` lists the repository's branches and tags. */
export function revisionMissing({ repo, revision }: GitSource, known: readonly string[], engine: string): Problem {
  const noMatch = isRange(revision) ? `, and no tag that ${engine} finds in that range` : ''
  return {
    code: 'GIT_REVISION_MISSING',
    object: `repository ${splitCredential(repo).repo}`,
    cause: `it has no branch or tag ${revision}${noMatch}`,
    fix: `Push it, or set gitops-revision to one that exists${known.length > 0 ? `: ${listOf(known)}` : ''}.`,
  }
}

export function accessDenied({ git, runner }: Settings, source: GitSource, detail: string): Problem {
  const { repo, credential = git.credential } = splitCredential(source.repo)
  const denied = { code: 'GIT_ACCESS_DENIED', object: `repository ${repo}` } as const
  const cause = `it does not exist, or refuses ${credential ? 'the credential' : 'to be read without a credential'}: ${detail}`
  const needsCredential = 'needs gitops-repo-token, gitops-repo-ssh-key or a GitHub App that may read it'
  const url = webUrlOf(repo)
  if (git.repo || !isOwn(repo, runner) || !url || url.hostname === 'github.com') {
    return { ...denied, cause, fix: `Check the URL. A private repository ${needsCredential}.` }
  }
  // Anyone may own the same name on github.com, so the cluster is never sent there unasked.
  return {
    ...denied,
    cause: `gitops-repo is not given, so the action looked for itself on this GitHub Enterprise server, where ${cause}`,
    fix:
      `Give gitops-repo. If the action comes from github.com, that is https://github.com${url.pathname} with gitops-revision ${source.revision}, or a repository of your own. ` +
      `A copy on this server ${needsCredential}.`,
  }
}

export function redirected({ repo }: GitSource, location: string, engine: string): Problem {
  return {
    code: 'GIT_REDIRECTED',
    object: `repository ${splitCredential(repo).repo}`,
    cause: `its host redirects to ${location}, and ${engine} follows no redirect`,
    fix: `Set gitops-repo to ${location}`,
  }
}
