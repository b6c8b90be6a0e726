import { together, type Problem } from '../../core/problem.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type ConfigMap, type Secret } from '../../kube/kinds.ts'
import { describe, isKind, secretValue, type KubeObject, type Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { policyKey } from './apply-policy.ts'
import { inventoryOf, type Kustomization } from './kustomization.ts'

const CIPHERTEXT = 'ENC[AES256_GCM,'

/** Encrypted with SOPS as a whole, or a Secret that kustomize has generated from encrypted files. */
export function isEncrypted(object: KubeObject): boolean {
  if ('sops' in object) return true
  const keys = isKind(object, KINDS.secret) ? Object.keys((object as Secret).data ?? {}) : []
  return keys.some((key) => secretValue(object, key)?.includes(CIPHERTEXT))
}

/** The Secrets and ConfigMaps to which a Kustomization without `decryption` has given ciphertext. Flux calls them healthy. */
export async function findCiphertext({ kube, log }: Run, root: Kustomization): Promise<Problem[]> {
  if (root.spec?.decryption) return []
  const read = (ref: Ref): Promise<KubeObject | undefined> =>
    kube.get(ref).catch((error: unknown) => {
      unlessForbidden(error)
      log.warning(
        `${describe(root)} does not decrypt, and the credential may not read all its objects to check that none holds SOPS ciphertext.`,
      )
      return undefined
    })
  const refs = inventoryOf(root).filter((ref) => isKind(ref, KINDS.secret) || isKind(ref, KINDS.configMap))
  const objects = (await together(refs.map(read))).filter((object) => object !== undefined)
  return objects.filter(holdsCiphertext).map((object) => ({
    code: 'SYNC_DECRYPTION_FAILED',
    object: describe(object),
    cause: `it holds SOPS ciphertext in place of its values, because ${describe(root)} has no spec.decryption`,
    fix: 'Run in mode apply with sops-age-key. If git owns that Kustomization, commit its spec.decryption too.',
  }))
}

function holdsCiphertext(object: KubeObject): boolean {
  if (object.metadata.annotations?.[policyKey('decrypt')]?.toLowerCase() === 'disabled') return false
  if (isKind(object, KINDS.secret)) return isEncrypted(object)
  // Flux never decrypts a whole file in a ConfigMap, so such a file is there on purpose.
  return Object.values((object as ConfigMap).data ?? {}).some((value) => value.startsWith(CIPHERTEXT))
}
