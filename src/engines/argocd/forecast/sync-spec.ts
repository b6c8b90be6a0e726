import type { KubeObject } from '../../../kube/objects.ts'
import type { IgnoreRule } from './ignored-fields.ts'

/** The parts of an Application's spec that decide how its objects are applied. */
export interface SyncSpec {
  readonly ignoreDifferences?: readonly IgnoreRule[]
  readonly syncPolicy?: {
    readonly syncOptions?: readonly string[]
    readonly managedNamespaceMetadata?: Pick<KubeObject['metadata'], 'labels' | 'annotations'>
  }
}

/** Whether a sync option such as `Replace=true` is in force. An object's own annotation comes first. */
export function hasOption(spec: SyncSpec, option: string, object?: KubeObject): boolean {
  const name = option.slice(0, option.indexOf('=') + 1)
  const own = listIn(object, 'argocd.argoproj.io/sync-options').filter((one) => one.startsWith(name))
  return (own.length > 0 ? own : [spec.syncPolicy?.syncOptions ?? []].flat()).includes(option)
}

/** The entries of an annotation that holds a list with commas. */
export function listIn(object: KubeObject | undefined, annotation: string): string[] {
  const text: unknown = object?.metadata.annotations?.[annotation]
  return typeof text === 'string' ? text.split(',').map((entry) => entry.trim()) : []
}
