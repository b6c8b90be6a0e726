import { describe, groupOf } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { ComingSync, TargetObject } from './coming-sync.ts'
import { doubtAboutHooks, sameFor, type Finding } from './findings.ts'
import { findInstaller } from './side-effects.ts'

/** The groups of what the run itself sets up: the engines and External Secrets. */
const OUR_GROUPS = /(^|\.)(argoproj\.io|fluxcd\.io|fluxcd\.controlplane\.io|external-secrets\.io)$/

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
    const fix = 'Correct its apiVersion and kind, or commit the operator or CRD that brings it.'
    const problem = {
      code: 'KIND_UNKNOWN',
      object,
      cause: `${cause}, and nothing brings it${sameFor(others)}`,
      fix,
    } as const
    return [{ problem, sync, doubt: doubtAboutHooks([first, ...others]) }]
  })
}

/** The group of a CRD has a dot. */
function canBeCustom({ manifest }: TargetObject): boolean {
  return groupOf(manifest).includes('.')
}
