import { Failure, listOf } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import { isCommit, resolveRevision, type Resolution } from '../../git/revision.ts'
import { webUrlOf } from '../../git/url.ts'
import { describe } from '../../kube/objects.ts'
import type { Feature } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import { chooseSource, isOwn, type ChosenSource } from './choice.ts'
import { sourceDrift } from './drift.ts'
import { remoteOf } from './remote.ts'

/** What the engine is to sync. */
export interface SyncTarget {
  readonly source: GitSource
  /** What the revision names. It is unknown, like `commit`, when the runner cannot read the repository. */
  readonly kind?: 'branch' | 'tag' | 'commit'
  readonly commit?: string
  /** Whether the runner cannot read the repository, although the commit is known. */
  readonly isUnreadable?: boolean
  /** Asks git again, since a branch may move during the run. It may be asked about another revision. */
  readonly latestCommit: (revision?: string) => Promise<string | undefined>
}

/** Chooses the repository, the revision and the path that the engine is to sync, and finds the commit. */
export const source: Feature<SyncTarget> = {
  rights: () => [],
  preview: () => ({}),
  diagnostics: () => ({}),

  async decide(preflight) {
    const { settings, overlay, cluster, engine, changes, report } = preflight
    const chosen = chooseSource(settings, overlay, cluster.root?.source)
    report({ overlay: chosen.source.path.split('/').at(-1), source: chosen.source })
    const target = await resolveTarget(preflight, chosen, cluster.root?.source)
    report({ source: target.source })
    changes.explain(describe(engine.root), sourceDrift(cluster.root?.source, target.source))
    return target
  },
}

/** Finds the commit, and pins the action's own tag to it, so that a release reaches a cluster only through a run. */
async function resolveTarget(run: Run, { source, isOwnRef }: ChosenSource, live?: GitSource): Promise<SyncTarget> {
  const { settings, engine, log } = run
  const remote = remoteOf(settings, source)
  const { repo, credential } = remote
  if (settings.git.credential && webUrlOf(repo)?.protocol === 'http:') {
    const cause = `it is not given, and the cluster syncs ${repo}, which would get the credential unencrypted`
    throw new Failure({ code: 'INPUT_INVALID', object: 'input gitops-repo', cause, fix: 'Give its https:// URL.' })
  }
  const resolve = (revision = source.revision): Promise<Resolution> => resolveRevision({ ...remote, revision }, run)
  const pinned = (commit: string): SyncTarget => ({
    source: { ...source, revision: commit },
    kind: 'commit',
    commit,
    latestCommit: (revision) => Promise.resolve(revision === undefined ? commit : undefined),
  })
  const latestCommit = async (revision?: string): Promise<string | undefined> => {
    const now = await resolve(revision)
    return now.outcome === 'found' ? now.commit : undefined
  }

  const answer = await resolve()
  if (answer.outcome === 'found') {
    const { kind, commit } = answer
    log.info(`${source.repo} at ${source.revision} is commit ${commit}`)
    return isOwnRef && kind === 'tag' ? pinned(commit) : { source, kind, commit, latestCommit }
  }
  const object = `repository ${source.repo}`
  if (answer.outcome === 'missing') {
    const known = answer.known.length > 0 ? `: ${listOf(answer.known)}` : ''
    const fix = `Push it, or set gitops-revision to one that exists${known}.`
    const cause = `it has no branch or tag ${source.revision}`
    throw new Failure({ code: 'GIT_REVISION_MISSING', object, cause, fix })
  }
  if (answer.outcome === 'denied' && (settings.git.credential || !(await mayHoldCredential(run, source.repo)))) {
    throw new Failure({
      code: 'GIT_ACCESS_DENIED',
      object,
      cause: `it does not exist, or refuses ${credential ? 'the credential' : 'to be read without a credential'}: ${answer.detail}`,
      fix: 'Check the URL. A private repository needs gitops-repo-token, gitops-repo-ssh-key or a GitHub App that may read it.',
    })
  }

  const unknown = (): Promise<undefined> => Promise.resolve(undefined)
  const unreadable = `The runner cannot read ${source.repo} (${answer.detail})`
  if (isCommit(source.revision)) {
    log.warning(`${unreadable}, so it cannot check that ${engine.title} will be able to.`)
    return { ...pinned(source.revision), isUnreadable: true }
  }
  if (isOwnRef && live && isOwn(live.repo, settings.runner) && isCommit(live.revision)) {
    log.warning(`${unreadable}, so the cluster stays pinned to commit ${live.revision}.`)
    return { source: { ...source, revision: live.revision }, kind: 'commit', latestCommit: unknown }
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
