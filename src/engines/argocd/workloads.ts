import type { Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type Deployment } from '../../kube/kinds.ts'
import { groupOf } from '../../kube/objects.ts'
import { podTrouble } from '../../kube/pods.ts'
import type { TreeReader } from '../tree-reader.ts'
import { resourceRef, type Application } from './application.ts'
import { isForThisCluster } from './branches.ts'
import { resourcesInGit } from './status.ts'

/** Argo CD calls a workload Progressing for as long as its pods crash or cannot start, so only the pods tell the cause. */
export async function findPodTrouble(reader: TreeReader, application: Application): Promise<Verdict | undefined> {
  if (!isForThisCluster(application)) return undefined
  const workloads = resourcesInGit(application).filter(
    ({ group, status, health }) =>
      group === groupOf(KINDS.deployment) && status === 'Synced' && health?.status === 'Progressing',
  )
  const pods = await Promise.all(
    workloads.map(async (workload) => {
      const live = await reader.get<Deployment>(resourceRef(workload)).catch(unlessForbidden)
      return live ? reader.podsOf(live) : []
    }),
  )
  return podTrouble(pods.flat())
}
