import type { GitSource } from '../../core/result.ts'
import { splitCredential } from '../../git/url.ts'
import { describe } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { sameSource } from './choice.ts'

const ANNOTATIONS = {
  repo: 'aro-gitops-bootstrap/repo',
  revision: 'aro-gitops-bootstrap/revision',
  path: 'aro-gitops-bootstrap/path',
}

/** The annotations with which the metadata ConfigMap records a source. */
export function recordOf({ repo, revision, path }: GitSource): Record<string, string> {
  return { [ANNOTATIONS.repo]: repo, [ANNOTATIONS.revision]: revision, [ANNOTATIONS.path]: path }
}

/** The source of the last apply. No run updates a ConfigMap that git owns, so a record there may be out of date. */
export function recordedSource({
  engine,
  cluster: { metadata },
}: Pick<Preflight, 'engine' | 'cluster'>): GitSource | undefined {
  const annotations = metadata && !engine.isTracked(metadata) ? metadata.metadata.annotations : undefined
  const repo = annotations?.[ANNOTATIONS.repo]
  const revision = annotations?.[ANNOTATIONS.revision]
  const path = annotations?.[ANNOTATIONS.path]
  return repo && revision && path ? { repo, revision, path } : undefined
}

/** What the record is to say after this run. It never holds a credential, which a root's URL may. */
export function sourceToRecord(preflight: Preflight, target: GitSource): GitSource | undefined {
  const { settings, policy, engine, cluster, log } = preflight
  const recorded = recordedSource(preflight)
  const wanted = { ...target, repo: splitCredential(target.repo).repo }
  const isRecorded = sameSource(recorded, wanted)
  // Flux's root spells an SSH URL in its own way, so only an input that reaches the root respells the record.
  const mayRespell = settings.git.repo !== undefined && cluster.root?.lock === undefined
  if (!policy.audits) return isRecorded && !mayRespell ? recorded : wanted

  // The root says what the cluster syncs, so an audit finds drift there and not in the record.
  const { metadata, root } = cluster
  if (metadata && !engine.isTracked(metadata) && !isRecorded && sameSource(root?.source, target)) {
    log.notice(
      `${describe(metadata)} does not record the source, so ${describe(engine.root)} could not be restored without inputs. A run in mode apply records it.`,
    )
  }
  return recorded
}
