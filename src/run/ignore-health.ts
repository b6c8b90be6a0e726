import { posix } from 'node:path'
import type { Settings } from '../core/settings.ts'
import type { KubeObject } from '../kube/objects.ts'

const ANNOTATION = 'aro-gitops-bootstrap/ignore-health'

/** Whether the user has asked that this object's failure be only a warning. `aliases` are other names that it goes by. */
export function isHealthIgnored(
  { ignoreHealth }: Pick<Settings, 'ignoreHealth'>,
  { name, namespace, annotations }: KubeObject['metadata'],
  ...aliases: string[]
): boolean {
  if (annotations?.[ANNOTATION] === 'true') return true
  const names = [name, ...aliases].flatMap((one) => [one, `${namespace}/${one}`])
  return ignoreHealth.some((pattern) => names.some((one) => posix.matchesGlob(one, pattern)))
}
