import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { getOrInsert } from '../../core/get-or-insert.ts'
import { messageOf } from '../../core/problem.ts'
import type { RunContext } from '../../core/run-context.ts'
import { fetchCommit, type FetchOptions } from '../../git/checkout.ts'
import { gitEnvironment } from '../../git/environment.ts'
import { installationToken } from '../../git/github-app.ts'
import type { RangeRules } from '../../git/range-rules.ts'
import type { Remote } from '../../git/remote.ts'
import { isCommit, resolveRevision } from '../../git/revision.ts'
import { CannotRender, type RenderJob } from '../../manifests/render-job.ts'

/** How long all fetching and rendering of a run may take. What is left then goes unchecked. */
const LONGEST_MS = 120_000

/** The commits of one repository that a run has fetched. They and the credential's files stay on disk until `close`. */
export class Repository {
  readonly #remote: Remote
  readonly #context: RunContext
  readonly #scratch: string
  readonly #limitMs: number
  readonly #signal: AbortSignal
  readonly #commits = new Map<string, Promise<string>>()
  readonly #jobs = new Map<string, Promise<RenderJob>>()
  #options?: Promise<FetchOptions>

  constructor(remote: Remote & { readonly temp: string }, context: RunContext) {
    this.#remote = remote
    this.#context = context
    this.#scratch = realpathSync(mkdtempSync(join(remote.temp, 'render-')))
    this.#limitMs = Math.ceil(context.deadline.patience(LONGEST_MS))
    this.#signal = AbortSignal.any([context.deadline.signal, AbortSignal.timeout(this.#limitMs)])
  }

  /** The commit that a revision names now. */
  commitOf(revision: string, ranges: RangeRules): Promise<string> {
    return getOrInsert(this.#commits, revision, async () => {
      if (isCommit(revision)) return revision
      const answer = await resolveRevision({ ...this.#remote, revision }, this.#context, ranges)
      if (answer.outcome === 'found') return answer.commit
      throw new CannotRender(`the runner cannot find the revision ${revision}`)
    })
  }

  /** Does `work` on the files of a commit, within the time limit. */
  async at<T>(commit: string, work: (job: RenderJob) => Promise<T>): Promise<T> {
    return this.#inTime(async () => work(await getOrInsert(this.#jobs, commit, () => this.#fetch(commit))))
  }

  /** Like `at`, for a copy of the repository that the runner already has. */
  async inFolder<T>(folder: string, work: (job: RenderJob) => Promise<T>): Promise<T> {
    const checkout = { folder: realpathSync(folder), files: [], submodules: [] }
    return this.#inTime(async () => work({ ...(await this.#connect()), checkout }))
  }

  close(): void {
    rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 3 })
  }

  async #inTime<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work()
    } catch (error) {
      const { deadline } = this.#context
      if (deadline.signal.aborted)
        throw deadline.interruption(`repository ${this.#remote.repo}`, 'it is being rendered')
      if (!this.#signal.aborted) throw error
      throw new CannotRender(`fetching and rendering took more than ${Math.ceil(this.#limitMs / 1000)} s`)
    }
  }

  async #fetch(commit: string): Promise<RenderJob> {
    if (!isCommit(commit)) throw new CannotRender('git cannot fetch an abbreviated commit')
    const options = await this.#connect()
    this.#context.log.info(`Fetching commit ${commit}`)
    const checkout = await fetchCommit(this.#remote.repo, commit, options).catch((error: unknown) => {
      throw new CannotRender(`the runner cannot fetch commit ${commit}: ${messageOf(error)}`)
    })
    return { ...options, checkout }
  }

  #connect(): Promise<FetchOptions> {
    const connect = async (): Promise<FetchOptions> => {
      const [remote, scratch, signal] = [this.#remote, this.#scratch, this.#signal]
      const given = remote.credential
      const credential =
        given?.kind === 'app' ? await installationToken(given, remote, signal, this.#context.log) : given
      if (credential && 'outcome' in credential) throw new CannotRender(credential.detail)
      return { scratch, signal, env: gitEnvironment({ ...remote, credential }, scratch) }
    }
    return (this.#options ??= connect())
  }
}
