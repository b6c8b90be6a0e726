import type { GitSource } from '../../core/result.ts'
import { describe } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { isOwn } from './choice.ts'
import { recordedSource } from './record.ts'

/** What `gitops-revision` means when it is left out, in the spellings that a root may have. */
const DEFAULT_REVISIONS = ['main', 'refs/heads/main', 'HEAD']

/** What the cluster syncs, or synced until its root was deleted. */
export function previousSource(preflight: Pick<Preflight, 'engine' | 'cluster'>): GitSource | undefined {
  return preflight.cluster.root?.source ?? recordedSource(preflight)
}

/** Says where the parts of the source that no input names have come from, where that may surprise. */
export function explainKeptParts(preflight: Preflight, chosen: GitSource): void {
  const { settings, policy, engine, cluster, log } = preflight
  const { git, runner } = settings
  const previous = previousSource(preflight)
  const root = describe(engine.root)

  if (!cluster.root?.source && previous) {
    log.info(
      `${root} is missing or has lost its source. The last apply recorded ${previous.path} of ${previous.repo} at ${previous.revision}.`,
    )
  }
  if (!cluster.root && !previous && cluster.metadata && !git.repo) {
    log.warning(
      `${root} is missing and no source is recorded, so the cluster gets the action's own repository. If it synced yours, give gitops-repo.`,
    )
  }
  const keepsRevision = previous !== undefined && !isOwn(previous.repo, runner) && !git.revision
  if (policy.audits && keepsRevision && !DEFAULT_REVISIONS.includes(chosen.revision)) {
    log.warning(
      `The cluster was left on the revision ${chosen.revision}, which the inputs do not name. If it is to stay there, give that as gitops-revision. Otherwise apply with the one that it is to follow.`,
    )
  }
}
