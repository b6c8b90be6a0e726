import type { Problem } from '../core/problem.ts'
import type { KubeObject } from './objects.ts'

export function isTerminating(namespace: KubeObject | undefined): boolean {
  return namespace?.metadata.deletionTimestamp !== undefined
}

/** The problem names only the namespace, so that all the objects that it stops give one error. */
export function namespaceTerminating(name: string): Problem {
  return {
    code: 'NAMESPACE_TERMINATING',
    object: `Namespace ${name}`,
    cause: 'it is being deleted, so its content goes and nothing can be created in it',
    fix: `Wait until it is gone, then run again. If it stays, its conditions name what holds it up: oc describe namespace ${name}`,
  }
}
