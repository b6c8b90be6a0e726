import type { Reader } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { PARTS, readInstance, type Instance } from '../instance.ts'

/** Reads these parts of the instance, and its Secret if the run may. */
export function readSignIn(
  { policy }: Run,
  read: Reader,
  parts: readonly (keyof Instance)[] = PARTS,
): Promise<Instance> {
  return readInstance(read, policy.readsSecrets ? [...parts, 'secret'] : parts)
}
