// How git tells the kustomize-controller to treat one object, such as with `kustomize.toolkit.fluxcd.io/prune: disabled`.
import type { KubeObject } from '../../kube/objects.ts'

type Policy = 'ssa' | 'reconcile' | 'prune' | 'force' | 'decrypt'

export function policyKey(policy: Policy): string {
  return `kustomize.toolkit.fluxcd.io/${policy}`
}

/** Returns the policy's value in lower case. Flux reads it from a label or an annotation. */
export function applyPolicyOf({ metadata: { labels, annotations } }: KubeObject, policy: Policy): string | undefined {
  const value: unknown = { ...labels, ...annotations }[policyKey(policy)]
  return typeof value === 'string' ? value.toLowerCase() : undefined
}

/** Whether git tells Flux neither to apply the object nor to check its health. */
export function isSkipped(object: KubeObject): boolean {
  return applyPolicyOf(object, 'reconcile') === 'disabled' || applyPolicyOf(object, 'ssa') === 'ignore'
}
