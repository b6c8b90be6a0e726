import { posix } from 'node:path'
import type { GitSource } from '../../core/result.ts'
import { sameRepository, splitCredential } from '../../git/url.ts'

/** Says how the source that a cluster syncs differs from the wanted one, if it does. */
export function sourceDrift(live: GitSource | undefined, wanted: GitSource): string | undefined {
  if (!live) return undefined
  const [liveRepo, wantedRepo] = [live, wanted].map(({ repo }) => splitCredential(repo).repo)
  const parts = [
    !sameRepository(live.repo, wanted.repo) && `the repository ${liveRepo} instead of ${wantedRepo}`,
    live.revision !== wanted.revision && `the revision ${live.revision} instead of ${wanted.revision}`,
    posix.relative(live.path, wanted.path) !== '' && `the path ${live.path} instead of ${wanted.path}`,
  ].filter(Boolean)
  return parts.length > 0 ? `the cluster syncs another source: ${parts.join(', ')}` : undefined
}
