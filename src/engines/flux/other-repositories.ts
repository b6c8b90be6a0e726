import { getOrInsert } from '../../core/get-or-insert.ts'
import { remoteOf } from '../../features/source/remote.ts'
import { resolveRevision } from '../../git/revision.ts'
import { splitCredential, webUrlOf } from '../../git/url.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { GitRepository } from './source.ts'
import { isBehind } from './sync-verdict.ts'

/** The run can do without the answer, and a runner need not reach these hosts. Git gets half of this time. */
const LONGEST_MS = 6_000

/** Asks git about the repositories that the root's layers read besides its own, once for each. */
export class OtherRepositories {
  readonly #run: Run
  readonly #rootOrigin: string | undefined
  readonly #commits = new Map<string, Promise<string | undefined>>()

  constructor(run: Run, rootRepo: string) {
    this.#run = run
    this.#rootOrigin = webUrlOf(rootRepo)?.origin
  }

  /** Whether the source's branch or tag is known to be at a commit that Flux has not fetched. */
  async hasNewCommit(source: GitRepository): Promise<boolean> {
    const { url = '', ref: { commit, name, semver, tag, branch = 'master' } = {} } = source.spec ?? {}
    const canMove = !commit && (name !== undefined || !semver)
    if (!isKind(source, KINDS.gitRepository) || !canMove || webUrlOf(url)?.protocol !== 'https:') return false
    const revision = name ?? (tag ? `refs/tags/${tag}` : `refs/heads/${branch}`)
    return isBehind(source, await getOrInsert(this.#commits, `${url} ${revision}`, () => this.#commitOf(url, revision)))
  }

  async #commitOf(url: string, revision: string): Promise<string | undefined> {
    const { settings, engine, deadline, log } = this.#run
    const { repo } = splitCredential(url)
    // As with a remote base, the inputs' credential goes only to the host of the root's repository.
    const remote =
      webUrlOf(repo)?.origin === this.#rootOrigin
        ? remoteOf(settings, { repo, revision, path: '.' })
        : { repo, revision, temp: settings.runner.temp }
    const answer = await resolveRevision(remote, { deadline: deadline.renewed(LONGEST_MS), log }, engine.ranges)
    if (answer.outcome === 'found') return answer.commit
    log.info(`The runner cannot read ${revision} of ${repo}, so its layers count at the commit that Flux has fetched.`)
    return undefined
  }
}
