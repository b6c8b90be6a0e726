import type { GitSource } from '../core/result.ts'
import { failed, waiting, type Verdict } from '../core/verdict.ts'
import type { SyncTarget } from '../features/source/feature.ts'
import { sameRepository, splitCredential } from '../git/url.ts'
import { describe } from '../kube/objects.ts'
import type { Run } from '../run/run.ts'

export interface Goal {
  readonly source: GitSource
  readonly commit?: string
  /** Other revisions that mean the same branch, such as `HEAD`. */
  readonly aliases?: ReadonlySet<string>
}

/** Whether a source reads the goal's repository at the goal's revision, and so has to reach the same commit. */
export function isFollowing(source: GitSource | undefined, goal: Goal): boolean {
  if (!source || !sameRepository(source.repo, goal.source.repo)) return false
  const nameOf = (revision: string): string => revision.replace(/^refs\/(heads|tags)\//, '')
  return nameOf(source.revision) === nameOf(goal.source.revision) || goal.aliases?.has(source.revision) === true
}

/** The verdict on a root that has another source than the goal. A run that does not write has listed that as a change. */
export function sourceChanged({ policy, engine }: Run, actual: GitSource | undefined): Verdict {
  if (!policy.writes) return waiting('it syncs another source')
  const other = actual
    ? `${actual.path} of ${splitCredential(actual.repo).repo} at ${actual.revision}`
    : 'several sources'
  return failed({
    code: 'SOURCE_CHANGED',
    object: describe(engine.root),
    cause: `someone has pointed it at ${other} while this run waited`,
    fix: 'Keep two runs off one cluster with a concurrency group. Then run again with the source that it is to have.',
  })
}

/** What a sync has to reach. Its commit follows the branch, since someone may push while the run waits. */
export class SyncGoal implements Goal {
  readonly source: GitSource
  /** Unknown when the runner cannot read the repository. */
  commit: string | undefined
  readonly aliases = new Set<string>()
  readonly #aliasChecks = new Map<string, Promise<void>>()
  readonly #target: SyncTarget
  readonly #checked = new Set<string>()

  constructor(target: SyncTarget) {
    this.#target = target
    this.source = target.source
    this.commit = target.commit
  }

  /** Takes the commit that the engine is at. If that is another, it may be newer, so git is asked again, once. */
  async follow(seen: string | undefined): Promise<void> {
    if (!seen || !this.commit || seen.startsWith(this.commit) || this.#checked.has(seen)) return
    this.#checked.add(seen)
    this.commit = (await this.#target.latestCommit()) ?? this.commit
    // `HEAD` may have been at the goal's commit by chance, and have moved on since.
    for (const alias of this.aliases) {
      if ((await this.#target.latestCommit(alias)) !== this.commit) this.aliases.delete(alias)
    }
  }

  /** Asks git, once, whether a source means the goal's branch although one of the two calls it `HEAD`. */
  async checkAlias(source: GitSource | undefined): Promise<void> {
    if (!source || isFollowing(source, this) || !sameRepository(source.repo, this.source.repo)) return
    const { revision } = source
    const mayBeAlias = this.source.revision === 'HEAD' ? ['main', 'master'].includes(revision) : revision === 'HEAD'
    if (!mayBeAlias || !this.commit) return
    const check = async (): Promise<void> => {
      if ((await this.#target.latestCommit(revision)) === this.commit) this.aliases.add(revision)
    }
    if (!this.#aliasChecks.has(revision)) this.#aliasChecks.set(revision, check())
    await this.#aliasChecks.get(revision)
  }
}
