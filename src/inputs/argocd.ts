import type { ArgoCdSettings } from '../core/settings.ts'
import type { InputName } from './names.ts'
import type { InputReader } from './reader.ts'

export function readArgoCd(inputs: InputReader): ArgoCdSettings {
  const bridge = inputs.read('gitops-bridge')
  const labels = inputs.read('gitops-bridge-labels') ?? {}
  const annotations = inputs.read('gitops-bridge-annotations') ?? {}
  if (bridge === false || !inputs.has('gitops-bridge')) {
    for (const name of ['gitops-bridge-labels', 'gitops-bridge-annotations'] as const) {
      if (inputs.has(name)) inputs.refuse(name, 'gitops-bridge is not true', 'Set gitops-bridge: true, or remove it.')
    }
  }
  return {
    adminGroups: inputs.read('argocd-admin-groups'),
    adminUsers: inputs.read('argocd-admin-users'),
    bridge: bridge ? { labels, annotations } : undefined,
  }
}

/** Returns the Argo CD inputs that are in use. Defaults do not count, because the runner always passes them. */
export function argoCdInputsInUse({ adminGroups, adminUsers, bridge }: ArgoCdSettings): InputName[] {
  const uses: [InputName, unknown][] = [
    ['argocd-admin-groups', adminGroups],
    ['argocd-admin-users', adminUsers],
    ['gitops-bridge', bridge],
  ]
  return uses.filter(([, used]) => used).map(([name]) => name)
}
