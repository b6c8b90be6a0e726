import { isMapping, parseJson } from '../../../core/json.ts'
import type { Deployment } from '../../../kube/kinds.ts'
import type { KubeObject } from '../../../kube/objects.ts'

export interface InstallMode {
  type: string
  supported: boolean
}

export interface ClusterServiceVersion extends KubeObject {
  spec?: {
    version?: string
    replaces?: string
    installModes?: InstallMode[]
    install?: { spec?: { deployments?: { name: string; spec?: Deployment['spec'] }[] } }
  }
  status?: {
    phase?: string
    reason?: string
    message?: string
    lastTransitionTime?: string
    requirementStatus?: { kind?: string; name?: string; status?: string; message?: string }[]
  }
}

/** OLM copies the CSV of a cluster-wide operator into every namespace, with this label. */
export const COPIED_FROM = 'olm.copiedFrom'

export function isCopy(csv: ClusterServiceVersion): boolean {
  return csv.metadata.labels?.[COPIED_FROM] !== undefined || csv.status?.reason === 'Copied'
}

export function isRunning(csv: ClusterServiceVersion | undefined): boolean {
  return csv?.status?.phase === 'Succeeded' && !isCopy(csv) && !csv.metadata.deletionTimestamp
}

/** Whether OLM has found the CSV's requirements met, and has gone on to its Deployments. */
export function isDeployed({ status }: ClusterServiceVersion): boolean {
  return ['Installing', 'Succeeded', 'Failed'].includes(status?.phase ?? '')
}

export function isLeaving({ metadata, status }: ClusterServiceVersion): boolean {
  return status?.phase === 'Replacing' || status?.phase === 'Deleting' || metadata.deletionTimestamp !== undefined
}

/** A CSV need not be named after its package, so the name counts only when OLM has recorded none. */
export function isOfPackage({ metadata }: ClusterServiceVersion, name: string): boolean {
  const recorded = propertyOf(metadata.annotations, 'olm.package') as { packageName?: string } | undefined
  return recorded ? recorded.packageName === name : metadata.name.startsWith(`${name}.`)
}

/** A bundle property from a CSV's annotations: those that OLM recorded, or else those that the author wrote. */
export function propertyOf(annotations: Readonly<Record<string, string>> | undefined, type: string): unknown {
  return propertiesOf(annotations, type)[0]
}

export function propertiesOf(annotations: Readonly<Record<string, string>> | undefined, type: string): unknown[] {
  return [annotations?.['operatorframework.io/properties'], annotations?.['olm.properties']]
    .flatMap(parseProperties)
    .flatMap((property) => (property?.type === type ? [property.value] : []))
}

function parseProperties(json = '[]'): ({ type?: string; value?: unknown } | null)[] {
  const parsed = parseJson(json)
  const list = isMapping(parsed) ? parsed.properties : parsed
  return Array.isArray(list) ? (list as object[]) : []
}
