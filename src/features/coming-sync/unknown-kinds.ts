import { listOf } from '../../core/problem.ts'
import { KINDS, type Pod } from '../../kube/kinds.ts'
import { describe, groupOf, isKind } from '../../kube/objects.ts'
import { podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import { ORIGINAL_CSVS } from '../operators/observe.ts'
import { isRunning, type ClusterServiceVersion } from '../operators/olm/csv.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import type { ComingSync, Target } from './coming-sync.ts'
import type { Finding } from './findings.ts'
import { findUnseenEffect } from './side-effects.ts'

/** The groups of what the run itself sets up: the engines and External Secrets. */
const OUR_GROUPS = /(^|\.)(argoproj\.io|fluxcd\.io|fluxcd\.controlplane\.io|external-secrets\.io)$/
/** No object of these groups makes a controller or a pod install anything. */
const PASSIVE_GROUPS = /^(|policy|autoscaling|(rbac\.authorization|networking|storage|apiextensions)\.k8s\.io)$/

/** Finds the kinds that nothing can bring. Operands and Jobs install CRDs too, so any other gives only a notice. */
export async function findUnknownKinds(run: Run, coming: ComingSync): Promise<Finding[]> {
  const unknown = coming.targets.filter(({ resource, manifest }) => !resource && !OUR_GROUPS.test(groupOf(manifest)))
  const installer = unknown.some(canBeCustom) ? await findInstaller(run, coming) : undefined
  const groups = Map.groupBy(unknown, ({ manifest, sync }) =>
    [manifest.apiVersion, manifest.kind, sync.isIgnored].join(),
  )

  return [...groups.values()].flatMap(([first, ...others]): Finding[] => {
    if (!first) return []
    const { manifest, sync } = first
    const object = describe(manifest)
    const cause = `the cluster does not serve ${manifest.kind} in ${manifest.apiVersion}`
    if (installer && canBeCustom(first)) {
      run.log.notice(`${object}: ${cause} yet. The sync fails unless something brings it, as ${installer} may.`)
      return []
    }
    const same = others.length > 0 ? ` (the same for ${listOf(others.map((other) => describe(other.manifest)))})` : ''
    const fix = 'Correct its apiVersion and kind, or commit the operator or CRD that brings it.'
    const problem = { code: 'KIND_UNKNOWN', object, cause: `${cause}, and nothing brings it${same}`, fix } as const
    const isNeeded = [first, ...others].some(({ treatment }) => treatment !== 'hook')
    return [{ problem, sync, doubt: isNeeded ? undefined : 'a hook runs only when the sync has something to change' }]
  })
}

/** The group of a CRD has a dot. */
function canBeCustom({ manifest }: Target): boolean {
  return groupOf(manifest).includes('.')
}

/** Names something that the sync installs, or that is being installed now. */
async function findInstaller({ kube }: Run, coming: ComingSync): Promise<string | undefined> {
  const isActive = ({ manifest, resource }: Target): boolean =>
    resource !== undefined && (isKind(manifest, KINDS.pod) || !PASSIVE_GROUPS.test(groupOf(manifest)))
  const [effect, subscriptions, csvs, pods] = await Promise.all([
    findUnseenEffect(coming, isActive),
    kube.list<Subscription>(KINDS.subscription),
    kube.list<ClusterServiceVersion>(ORIGINAL_CSVS),
    kube.list<Pod>({ ...KINDS.pod, fieldSelector: 'status.phase=Pending' }),
  ])
  const underWay =
    subscriptions.find(({ status }) => !status?.installedCSV || status.installedCSV !== status.currentCSV) ??
    csvs.find((csv) => !isRunning(csv)) ??
    pods.find((pod) => !podTrouble([pod]))
  return effect ?? (underWay && describe(underWay))
}
