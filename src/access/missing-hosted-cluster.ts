import type { Problem } from '../core/problem.ts'
import { failed, suspect, type Verdict } from '../core/verdict.ts'
import { describe, groupOf, type KubeObject, type Ref } from '../kube/objects.ts'

/** Argo CD looks for a new commit every two to three minutes. */
const UNSEEN_COMMIT_GRACE_MS = 4 * 60_000
/** The retries of a sync take about eight minutes. */
const SYNC_GRACE_MS = 10 * 60_000
/** The right to create the object may come with the same sync, and so with its first retry. */
const REFUSED_GRACE_MS = 60_000

interface ListedResource extends Partial<Record<'group' | 'kind' | 'namespace' | 'name', string>> {
  status?: string
  message?: string
}

/** What a hub's Application says of the objects that git holds. */
export interface HubApplication extends KubeObject {
  status?: { resources?: ListedResource[]; operationState?: { syncResult?: { resources?: ListedResource[] } } }
}

export interface Hub {
  readonly hasHyperShift: boolean
  readonly applications: readonly HubApplication[]
  /** Flux lists an object only once it has applied it, so these only show that git changes the hub. */
  readonly kustomizations: readonly KubeObject[]
}

/** A HostedCluster that does not exist is worth waiting for only on a hub where git may be about to create it. */
export function missingClusterVerdict(ref: Ref, { hasHyperShift, applications, kustomizations }: Hub): Verdict {
  const problem = (cause: string, fix: string): Problem => ({
    code: 'HOSTED_CLUSTER_NOT_READY',
    object: describe(ref),
    cause,
    fix,
  })
  const isCluster = ({ group, kind, namespace, name }: ListedResource): boolean =>
    group === groupOf(ref) && kind === ref.kind && namespace === ref.namespace && name === ref.name

  const owner = applications.find(({ status }) => status?.resources?.some(isCluster))
  if (owner) {
    const { name, namespace } = owner.metadata
    const fix = `See why the hub has not synced it: oc describe applications.argoproj.io ${name} -n ${namespace}`
    const attempt = owner.status?.operationState?.syncResult?.resources?.find(isCluster)
    return attempt?.status === 'SyncFailed'
      ? suspect(problem(`${describe(owner)} fails to create it: ${attempt.message}`, fix), REFUSED_GRACE_MS)
      : suspect(problem(`it is in git, and ${describe(owner)} has yet to create it`, fix), SYNC_GRACE_MS)
  }

  const fix = "Check hosted-cluster, and that the kubeconfig is the management cluster's: oc get hostedclusters -A"
  return hasHyperShift && applications.length + kustomizations.length > 0
    ? suspect(problem('it does not exist, and the hub has not found it in git yet', fix), UNSEEN_COMMIT_GRACE_MS)
    : failed(problem('it does not exist', fix))
}
