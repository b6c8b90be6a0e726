import { failOn, Failure } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import { isCommit, resolveRevision, type Found, type Resolution, type RevisionKind } from '../../git/revision.ts'
import { sameRepository } from '../../git/url.ts'
import { isRange } from '../../git/version-range.ts'
import { describe } from '../../kube/objects.ts'
import type { Feature, Preflight } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import { rendersAsBundled } from '../rendering/releases.ts'
import { chooseSource, isOwn, sameSource, type ChosenSource } from './choice.ts'
import { sourceDrift } from './drift.ts'
import { explainKeptParts, previousSource } from './previous.ts'
import { accessDenied, credentialMismatch, redirected, revisionMissing } from './problems.ts'
import { remoteOf } from './remote.ts'

/** What the engine is to sync. */
export interface SyncTarget {
  readonly source: GitSource
  /** What the revision names. It is unknown, like `commit`, when the runner cannot read the repository. */
  readonly kind?: RevisionKind
  /** It is also unknown for a range that fits several commits. */
  readonly commit?: string
  /** Whether the runner cannot read the repository, although the commit is known. */
  readonly isUnreadable?: boolean
  /** Whether the cluster has had this repository under another spelling, such as without `.git`. */
  readonly isRespelt?: boolean
  /** Asks git again, since a branch may move during the run. It may be asked about another revision. */
  readonly latestCommit: (revision?: string) => Promise<string | undefined>
}

const unknown = (): Promise<undefined> => Promise.resolve(undefined)

/** Chooses the repository, the revision and the path that the engine is to sync, and finds the commit. */
export const source: Feature<SyncTarget> = {
  preview({ settings, overlay }) {
    // A dry run cannot see the repository that the cluster syncs, which the credential may well fit.
    const problem = credentialMismatch(settings, chooseSource(settings, overlay).source)
    return { notes: problem && `A first run would stop at ${problem.object}: ${problem.cause}.` }
  },

  async decide(preflight) {
    const { settings, overlay, cluster, engine, changes, report } = preflight
    const previous = previousSource(preflight)
    const chosen = chooseSource(settings, overlay, previous)
    report({ overlay: chosen.source.path.split('/').at(-1), source: chosen.source })
    failOn([credentialMismatch(settings, chosen.source)])
    explainKeptParts(preflight, chosen.source)

    const resolved = await resolveTarget(preflight, chosen, previous)
    const target = (chosen.isOwnRef && (await equalRelease(preflight, resolved))) || resolved
    report({ source: target.source })
    changes.explain(describe(engine.root), sourceDrift(cluster.root?.source, target.source))
    const { repo } = target.source
    return { ...target, isRespelt: previous && previous.repo !== repo && sameRepository(previous.repo, repo) }
  },
}

/** Finds the commit, and pins the action's own tag to it, so that a release reaches a cluster only through a run. */
async function resolveTarget(preflight: Preflight, chosen: ChosenSource, previous?: GitSource): Promise<SyncTarget> {
  const { settings, engine, log } = preflight
  const { source, isOwnRef } = chosen
  const remote = remoteOf(settings, source)
  // The ref in `uses:` is always a name.
  const ranges = isOwnRef ? { ...engine.ranges, outranksNames: false } : engine.ranges
  const resolve = (revision = source.revision): Promise<Resolution> =>
    resolveRevision({ ...remote, revision }, preflight, ranges)
  const latestCommit = async (revision?: string): Promise<string | undefined> => {
    const now = await resolve(revision)
    return now.outcome === 'found' ? now.commit : undefined
  }

  const answer = await resolve()
  if (answer.outcome === 'found') {
    const { kind, commit } = answer
    explainCommit(preflight, source, answer)
    if (answer.redirect) checkRedirect(preflight, source, answer.redirect)
    const wouldBeMisread = engine.ranges.outranksNames && isRange(source.revision)
    const isPinned = isOwnRef && (kind === 'tag' || wouldBeMisread)
    return isPinned ? pinned(source, commit) : { source, kind, commit, latestCommit }
  }
  if (answer.outcome === 'missing') throw new Failure(revisionMissing(source, answer.known, engine.title))
  if (answer.outcome === 'ambiguous') {
    log.warning(
      `For the range ${source.revision}, ${engine.title} may take any of the tags ${answer.detail}, so the synced commit is unconfirmed. Narrow the range, or tag a higher version.`,
    )
    return { source, kind: 'range', latestCommit: unknown }
  }
  if (answer.outcome === 'denied' && (settings.git.credential || !(await mayHoldCredential(preflight, source.repo)))) {
    throw new Failure(accessDenied(settings, source, answer.detail))
  }
  return unreadTarget(preflight, chosen, previous, answer.detail)
}

/** For an audit: the commit of the action that the cluster is pinned to, if it renders the same as this release. */
async function equalRelease(preflight: Preflight, { source, kind }: SyncTarget): Promise<SyncTarget | undefined> {
  const { policy, cluster, log } = preflight
  const live = cluster.root?.source
  if (!policy.audits || kind !== 'commit' || !live || !isCommit(live.revision)) return undefined
  const onlyCommitDiffers =
    live.revision !== source.revision && sameSource(live, { ...source, revision: live.revision })
  if (!onlyCommitDiffers || !(await rendersAsBundled(preflight, live))) return undefined
  log.notice(
    `The cluster is pinned to commit ${live.revision} of the action, which renders the same as this release. A run in mode apply moves the pin.`,
  )
  return pinned(source, live.revision)
}

function pinned(source: GitSource, commit: string): SyncTarget {
  return {
    source: { ...source, revision: commit },
    kind: 'commit',
    commit,
    latestCommit: (revision) => Promise.resolve(revision === undefined ? commit : undefined),
  }
}

function explainCommit({ engine, log }: Run, { repo, revision }: GitSource, { commit, tag, shadowed }: Found): void {
  log.info(`${repo} at ${revision} is ${tag ? `the tag ${tag}, ` : ''}commit ${commit}`)
  if (!shadowed) return
  log.warning(
    `${engine.title} reads ${revision} as a version range, although the repository has ${shadowed}. To follow that, give its full name as gitops-revision.`,
  )
}

/** The runner may reach the host by another route than the cluster, so a URL that has worked there is not refused. */
function checkRedirect({ engine, cluster: { root }, log }: Preflight, source: GitSource, location: string): void {
  const hasWorked = root?.source?.repo === source.repo && isCommit(root.appliedCommit ?? '')
  if (!engine.followsRedirects && !hasWorked) throw new Failure(redirected(source, location, engine.title))
  const advice = `The host of ${source.repo} redirects the runner. Set gitops-repo to ${location}`
  if (engine.followsRedirects) log.notice(advice)
  else log.warning(`${engine.title} follows no redirect. ${advice}`)
}

/** The target in a repository that the runner cannot read. */
function unreadTarget(
  { settings, engine, log }: Run,
  { source, isOwnRef }: ChosenSource,
  previous: GitSource | undefined,
  detail: string,
): SyncTarget {
  const unreadable = `The runner cannot read ${source.repo} (${detail})`
  if (isCommit(source.revision)) {
    log.warning(`${unreadable}, so it cannot check that ${engine.title} will be able to.`)
    return { ...pinned(source, source.revision), isUnreadable: true }
  }
  if (isOwnRef && previous && isOwn(previous.repo, settings.runner) && isCommit(previous.revision)) {
    log.warning(`${unreadable}, so the cluster stays pinned to commit ${previous.revision}.`)
    return { source: { ...source, revision: previous.revision }, kind: 'commit', latestCommit: unknown }
  }
  log.warning(
    `${unreadable}, so the synced commit is unconfirmed${isOwnRef ? `, and ${source.revision} is not pinned to one` : ''}.`,
  )
  return { source, latestCommit: unknown }
}

/** A run that cannot see the engine's credentials leaves it to the sync to show whether one works. */
async function mayHoldCredential({ engine, kube, policy }: Run, repo: string): Promise<boolean> {
  return !policy.readsSecrets || engine.holdsCredential(kube, repo)
}
