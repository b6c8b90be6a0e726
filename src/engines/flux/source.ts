import type { Problem } from '../../core/problem.ts'
import { isCommit, type RevisionKind } from '../../git/revision.ts'
import { normalizeUrl, sameRepository, webUrlOf } from '../../git/url.ts'
import { isRange } from '../../git/version-range.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, type Manifest, type Ref } from '../../kube/objects.ts'
import { FLUX_NAMESPACE, type FluxObject, type FluxStatus, type Reference } from './objects.ts'

export const ROOT_SOURCE: Ref = { ...KINDS.gitRepository, namespace: FLUX_NAMESPACE, name: 'cluster-config' }

export type GitRef = Partial<Record<'commit' | 'name' | 'semver' | 'tag' | 'branch', string>>

/** How a GitRepository signs in. */
export interface SourceAccess {
  secretRef?: { name: string }
  provider?: string
}

/** A source of any kind. Only a HelmChart has a source of its own, and only a HelmRepository a type. */
export interface Source extends FluxObject {
  spec?: { suspend?: boolean; sourceRef?: Reference; type?: string }
  status?: FluxStatus & {
    artifact?: { revision?: string; lastUpdateTime?: string }
    observedSourceArtifactRevision?: string
  }
}

export interface GitRepository extends Source {
  spec?: Source['spec'] & SourceAccess & { url?: string; ref?: GitRef }
}

const VERSION = /^v?\d+(\.\d+)*([-+].*)?$/
/** Flux would read `x` and `x-ray` as ranges too, but they are more likely to be branches. */
const LIKE_A_BRANCH = /^v?x/i

export function rootSource(repo: string, ref: GitRef, access: SourceAccess): Manifest {
  const { apiVersion, kind, name, namespace } = ROOT_SOURCE
  const spec = { interval: '1m', url: fluxUrlOf(repo), ref, ...access }
  return { apiVersion, kind, metadata: { name, namespace }, spec }
}

/**
 * An apply leaves the fields that others have set. This patch removes the two that would do harm: a ref that outranks
 * ours, and the Secret of another repository.
 */
export function staleFieldsPatch({ spec = {} }: GitRepository, repo: string, ref: GitRef): object | undefined {
  const otherRefs = Object.keys(spec.ref ?? {}).filter((field) => !(field in ref))
  const isMoving = spec.secretRef !== undefined && !sameRepository(spec.url ?? '', fluxUrlOf(repo))
  if (otherRefs.length === 0 && !isMoving) return undefined
  const without = Object.fromEntries(otherRefs.map((field) => [field, null]))
  return { spec: { ref: { ...without, ...ref }, ...(isMoving && { secretRef: null, provider: null }) } }
}

/** Flux does not take `git@host:path`. */
export function fluxUrlOf(repo: string): string {
  return repo.replace(/^([^/:]+@[^/:]+):\/?/, 'ssh://$1/')
}

export function isSsh(repo: string): boolean {
  return webUrlOf(repo) === undefined
}

/** Flux must be told what a revision is. If git could not say, the live ref does, and failing that the name. */
export function gitRefOf(revision: string, kind?: RevisionKind, live?: GitRef): GitRef {
  if (isCommit(revision)) return { commit: revision }
  if (revision.startsWith('refs/')) return { name: revision }
  if (kind === 'range') return { semver: revision }
  if (kind === 'tag') return { tag: revision }
  if (kind) return { branch: revision }
  if (live && revisionOf(live) === revision) return live
  if (isRange(revision) && !LIKE_A_BRANCH.test(revision)) return { semver: revision }
  return VERSION.test(revision) ? { tag: revision } : { branch: revision }
}

/** In Flux's order of precedence, and with its default. */
export function revisionOf({ commit, name, semver, tag, branch }: GitRef = {}): string {
  return commit ?? name ?? semver ?? tag ?? branch ?? 'master'
}

/** Whether a source is a GitRepository with the repository and the revision of `root`, however it spells them. */
export function follows(source: GitRepository, root: GitRepository): boolean {
  const locationOf = ({ spec }: GitRepository): string => {
    const { commit, name, semver, tag, branch = 'master' } = spec?.ref ?? {}
    return `${repositoryOf(spec?.url ?? '')} ${commit ?? name ?? semver ?? (tag ? `refs/tags/${tag}` : `refs/heads/${branch}`)}`
  }
  return isKind(source, KINDS.gitRepository) && locationOf(source) === locationOf(root)
}

/** The host and the path, which are the same over HTTPS and SSH. */
function repositoryOf(url: string): string {
  return normalizeUrl(url.replace(/^\w+:\/\/([^/]*@)?|\/$/g, ''))
}

/** A HelmRepository of type `oci` only holds an address. Flux fetches nothing for it, and gives it no status. */
export function isStatic(source: Source): boolean {
  return isKind(source, KINDS.helmRepository) && source.spec?.type === 'oci'
}

export function revisionProblem(revision: string, kind?: RevisionKind): Problem | undefined {
  const isAbbreviated = kind === 'commit' && !isCommit(revision)
  if (!isAbbreviated && revision !== 'HEAD') return undefined
  return {
    code: 'INPUT_INVALID',
    object: 'input gitops-revision',
    cause: `Flux cannot check out ${isAbbreviated ? 'an abbreviated commit' : 'HEAD'}`,
    fix: 'Give a branch, a tag, or all 40 digits of a commit.',
  }
}
