import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, type Manifest } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { bundledOperators } from '../operator-choices/bundled.ts'
import { isSubscription } from '../operators/olm/subscription.ts'
import type { ComingSync } from './coming-sync.ts'
import type { Finding } from './findings.ts'

/** It lists the CRDs without which an object cannot work, where neither the API server nor OLM would say so. */
const ANNOTATION = 'aro-gitops-bootstrap/requires-crds'

/** Finds the objects that name a CRD which neither the cluster nor the commit has. */
export async function findMissingCrds(preflight: Preflight, coming: ComingSync): Promise<Finding[]> {
  const isMissing = async (name: string): Promise<boolean> =>
    !coming.manifests.some((one) => isKind(one, KINDS.crd) && one.metadata.name === name) &&
    !(await preflight.kube.get({ ...KINDS.crd, name }))

  const findings = coming.targets.map(async (target): Promise<Finding[]> => {
    const required = requiredCrds(target.manifest)
    const answers = await Promise.all(required.map(isMissing))
    const missing = required.filter((_, index) => answers[index])
    if (missing.length === 0) return []
    const problem = {
      code: 'REQUIREMENTS_NOT_MET',
      object: describe(target.manifest),
      cause: `it cannot work without ${missing.join(' and ')}, which the cluster has no CRD for`,
      fix: `Install the operator that brings each of these CRDs first, or leave this object out. Its annotation ${ANNOTATION} lists them.`,
    } as const
    const doubt = (await coming.liveOf(target)) ? 'it is on the cluster already' : doubtAboutCommit(preflight, coming)
    return [{ problem, sync: target.sync, doubt }]
  })
  return (await Promise.all(findings)).flat()
}

function requiredCrds({ metadata }: Manifest): string[] {
  return metadata.annotations?.[ANNOTATION]?.split(/[\s,]+/).filter(Boolean) ?? []
}

/** An operator may install CRDs that its bundle does not list, as multicluster engine does. The bundled ones do not. */
function doubtAboutCommit(preflight: Preflight, coming: ComingSync): string | undefined {
  const bundled = bundledOperators(preflight)
  const operator = coming.manifests.find((one) => isSubscription(one) && bundled(one.spec.name).length === 0)
  const installer = coming.unchecked[0]?.object ?? (operator && describe(operator))
  return installer && `${installer} may bring them`
}
