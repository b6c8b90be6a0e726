import { listOf } from '../core/problem.ts'
import type { Log, RunContext } from '../core/run-context.ts'
import { commitDatesOf } from './commit-dates.ts'
import { installationToken } from './github-app.ts'
import { lsRemote, type Refs } from './ls-remote.ts'
import type { RangeRules } from './range-rules.ts'
import type { NoAnswer, Remote } from './remote.ts'
import { highestTags, isRange } from './version-range.ts'

const TIMEOUT_MS = 15_000

export type RevisionKind = 'branch' | 'tag' | 'commit' | 'range'

export interface Found {
  readonly outcome: 'found'
  /** It is abbreviated only if the revision is, and no ref points at it. */
  readonly commit: string
  readonly kind: RevisionKind
  /** The tag that a range leads to. */
  readonly tag?: string
  /** The full name of a branch or tag that is spelt like the range, and that the engine passes over. */
  readonly shadowed?: string
  /** The URL to which the host redirected git. */
  readonly redirect?: string
}

export type Resolution =
  | Found
  /** `known` lists all branches, then all tags. */
  | { readonly outcome: 'missing'; readonly known: string[] }
  /** A range for which the engine may take any of several commits. `detail` names their tags. */
  | { readonly outcome: 'ambiguous'; readonly detail: string }
  | NoAnswer

/** Asks a repository which commit a revision means. It throws only when the run's deadline cuts it short. */
export async function resolveRevision(
  remote: Remote,
  { deadline, log }: RunContext,
  ranges: RangeRules,
): Promise<Resolution> {
  const timeoutMs = Math.ceil(deadline.patience(TIMEOUT_MS))
  const signal = AbortSignal.any([deadline.signal, AbortSignal.timeout(timeoutMs)])
  const answer = await ask(remote, ranges, signal, log)
  if (answer.outcome === 'found' || answer.outcome === 'missing') return answer
  if (deadline.signal.aborted) throw deadline.interruption(`repository ${remote.repo}`, 'it has not answered')
  return signal.aborted ? { outcome: 'unreachable', detail: `no answer in ${Math.ceil(timeoutMs / 1000)} s` } : answer
}

async function ask(given: Remote, ranges: RangeRules, signal: AbortSignal, log: Log): Promise<Resolution> {
  const credential =
    given.credential?.kind === 'app' ? await installationToken(given.credential, given, signal, log) : given.credential
  if (credential && 'outcome' in credential) return credential
  const remote = { ...given, credential }
  // List only branches and tags unless the revision is another ref: the full list has a ref per pull request.
  const flags = /^(HEAD$|refs\/(?!heads\/|tags\/))/.test(remote.revision) ? [] : ['--heads', '--tags']
  log.debug(`git ls-remote ${remote.repo}`)
  const listing = await lsRemote(remote, flags, signal)
  if ('outcome' in listing) return listing
  const answer = await findRevision(listing.refs, remote, ranges, signal)
  return answer.outcome === 'found' ? { ...answer, redirect: listing.redirect } : answer
}

/** Resolves a full SHA, a version range, a branch, a tag or an abbreviated SHA. */
async function findRevision(refs: Refs, remote: Remote, ranges: RangeRules, signal: AbortSignal): Promise<Resolution> {
  const { revision } = remote
  const sha = revision.toLowerCase()
  if (isCommit(sha)) return { outcome: 'found', commit: sha, kind: 'commit' }

  const tags = namesUnder('refs/tags/', refs)
  const name = [revision, `refs/heads/${revision}`, `refs/tags/${revision}`].find((one) => refs.has(one))
  if (isRange(revision) && (ranges.outranksNames || !name)) {
    const highest = [...new Set(ranges.dialects.flatMap((dialect) => highestTags(revision, tags, dialect)))]
    const mayTake = ranges.amongEquals === 'any' ? highest : await withLatestCommit(highest, refs, remote, signal)
    const [tag] = mayTake
    if (commitsOf(mayTake, refs).size > 1) return { outcome: 'ambiguous', detail: listOf(mayTake) }
    if (tag) return { outcome: 'found', commit: commitOfTag(tag, refs), kind: 'range', tag, shadowed: name }
  }
  if (name) {
    return { outcome: 'found', commit: commitOf(name, refs), kind: name.startsWith('refs/tags/') ? 'tag' : 'branch' }
  }
  if (/^[\da-f]{7,}$/.test(sha)) {
    return { outcome: 'found', commit: refs.values().find((id) => id.startsWith(sha)) ?? sha, kind: 'commit' }
  }
  return { outcome: 'missing', known: [...namesUnder('refs/heads/', refs), ...tags] }
}

/** Keeps the tags whose commit is the latest. A list of refs has no dates, so this fetches if the commits differ. */
async function withLatestCommit(tags: string[], refs: Refs, remote: Remote, signal: AbortSignal): Promise<string[]> {
  if (commitsOf(tags, refs).size <= 1) return tags
  const dates = await commitDatesOf(remote, tags, signal)
  const dateOf = (tag: string): number => dates.get(commitOfTag(tag, refs)) ?? 0
  const latest = Math.max(...tags.map(dateOf))
  return tags.filter((tag) => dateOf(tag) === latest)
}

function commitOf(name: string, refs: Refs): string {
  return refs.get(`${name}^{}`) ?? refs.get(name) ?? ''
}

function commitOfTag(tag: string, refs: Refs): string {
  return commitOf(`refs/tags/${tag}`, refs)
}

function commitsOf(tags: readonly string[], refs: Refs): Set<string> {
  return new Set(tags.map((tag) => commitOfTag(tag, refs)))
}

function namesUnder(prefix: string, refs: Refs): string[] {
  const names = [...refs.keys()].filter((name) => name.startsWith(prefix) && !name.endsWith('^{}'))
  return names.map((name) => name.slice(prefix.length))
}

/** Whether a revision is a full commit SHA: 40 hexadecimal digits in lower case. */
export function isCommit(revision: string): boolean {
  return /^[\da-f]{40}$/.test(revision)
}
