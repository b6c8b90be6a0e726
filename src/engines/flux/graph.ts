import { getOrInsert } from '../../core/get-or-insert.ts'
import type { Settings } from '../../core/settings.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, refOf, type Ref } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import type { TreeReader } from '../tree-reader.ts'
import type { Kustomization } from './kustomization.ts'
import type { Member, Members } from './members.ts'
import { isSuspended, ownFailure, type FluxObject } from './objects.ts'
import { awaitedDependencies, isMet, lagsBehind, sourceOf } from './prerequisites.ts'
import type { ReadinessMemory } from './readiness-memory.ts'
import { isStatic, type Source } from './source.ts'
import type { SyncProgress } from './sync-progress.ts'
import { sourceVerdict } from './sync-verdict.ts'

/** Why waiting for an object's prerequisites cannot help. */
export type Impasse =
  /** The user has stopped one of them, or ignores that it is broken. */
  | { readonly chosen: Ref; readonly state: 'suspended' | 'paused' | 'broken and ignored' }
  /** They wait for the object in turn. The list starts with it. */
  | { readonly cycle: readonly Ref[] }

interface GraphParts {
  readonly reader: TreeReader
  readonly members: Members
  readonly progress: SyncProgress
  readonly readiness: ReadinessMemory
  readonly settings: Settings
  /** The commit that a source has to be at, if it follows the root's. */
  readonly commitFor: (source: Source) => string | undefined
}

/** Finds out which of Flux's objects waits for which, in one look at the cluster. It asks Flux for nothing. */
export class Graph {
  readonly #parts: GraphParts
  readonly #members = new Map<string, Promise<Member[] | undefined>>()

  constructor(parts: GraphParts) {
    this.#parts = parts
  }

  async sourceOf(live: FluxObject): Promise<Source | undefined> {
    const ref = sourceOf(live)
    return ref && this.#parts.reader.get<Source>(ref)
  }

  /** The source and the dependencies that keep Flux from bringing an object up to date. */
  async blockersOf(live: FluxObject): Promise<Ref[]> {
    const [ref, source] = [sourceOf(live), await this.sourceOf(live)]
    if (ref && !(source && (await this.#isUsable(source)))) return [ref]
    const dependencies = awaitedDependencies(live)
    const found = await Promise.all(dependencies.map((one) => this.#parts.reader.get<Kustomization>(one)))
    return dependencies.filter((_, index) => !isMet(live, found[index], source, this.#parts.readiness))
  }

  /** What a Kustomization has applied. Returns undefined until it has applied the revision of its source. */
  membersOf(live: Kustomization): Promise<Member[] | undefined> {
    const { members, progress } = this.#parts
    return getOrInsert(this.#members, keyOf(live), async () => {
      const source = await this.sourceOf(live)
      return progress.isApplied(live, source?.status?.artifact?.revision) ? members.ofKustomization(live) : undefined
    })
  }

  /** Follows what an object waits for, and what that waits for in turn. */
  async impasseOf(start: FluxObject): Promise<Impasse | undefined> {
    const first = refOf(start)
    const seen = new Set<string>()
    const search = async (
      owner: FluxObject,
      path: readonly Ref[],
      isUnderIgnored: boolean,
    ): Promise<Impasse | undefined> => {
      for (const { ref, live, verdict, notice } of await this.#awaitedBy(owner)) {
        if (keyOf(ref) === keyOf(first)) return { cycle: path }
        if (seen.has(keyOf(ref))) continue
        seen.add(keyOf(ref))
        const flux = verdict ? undefined : live
        if (flux && isSuspended(flux)) return { chosen: ref, state: 'suspended' }
        if (notice) return { chosen: ref, state: 'paused' }
        const isIgnored = isUnderIgnored || isHealthIgnored(this.#parts.settings, live?.metadata ?? ref)
        const isBroken = flux ? ownFailure(flux) !== undefined : verdict?.state !== 'waiting'
        if (isIgnored && isBroken) return { chosen: ref, state: 'broken and ignored' }
        const impasse = flux && (await search(flux, [...path, ref], isIgnored))
        if (impasse) return impasse
      }
      return undefined
    }
    return search(start, [first], false)
  }

  async #awaitedBy(live: FluxObject): Promise<Member[]> {
    const blockers = await this.blockersOf(live)
    if (blockers.length === 0 && isKind(live, KINDS.kustomization)) {
      return ((await this.membersOf(live)) ?? []).filter(({ holdsCheck }) => holdsCheck)
    }
    return Promise.all(blockers.map(async (ref) => ({ ref, live: await this.#parts.reader.get(ref) })))
  }

  /** Whether a source holds what it should. If it is suspended or ignored, whatever it holds will do. */
  async #isUsable(source: Source): Promise<boolean> {
    const { settings, commitFor } = this.#parts
    if (isStatic(source)) return true
    const hasArtifact = source.status?.artifact !== undefined
    if (source.spec?.suspend) return hasArtifact
    if (hasArtifact && ownFailure(source) && isHealthIgnored(settings, source.metadata)) return true
    if (sourceVerdict(source, commitFor(source)).state !== 'ready') return false
    return (await this.blockersOf(source)).length === 0 && !lagsBehind(source, await this.sourceOf(source))
  }
}
