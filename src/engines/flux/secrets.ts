import type { Problem } from '../../core/problem.ts'
import type { GitSettings } from '../../core/settings.ts'
import { KINDS, type Secret } from '../../kube/kinds.ts'
import { secretData, type Manifest, type Ref } from '../../kube/objects.ts'
import { rotated } from '../../run/drift.ts'
import { credentialKeys, credentialValues, repositorySecretName } from '../credentials.ts'
import { FLUX_NAMESPACE } from './objects.ts'
import { fluxUrlOf, isSsh, type SourceAccess } from './source.ts'

export const AGE_KEY_SECRET: Ref = { ...KINDS.secret, namespace: FLUX_NAMESPACE, name: 'aro-gitops-sops-age' }

const KEYS = { sshKey: 'identity', appApi: 'githubAppBaseURL' }
const CREDENTIAL_KEYS = credentialKeys(KEYS)
const TRUST_KEYS = ['ca.crt', 'known_hosts']
/** Flux reads age keys only from entries that end in `.agekey`. */
const AGE_KEY = 'age.agekey'

export function repositorySecretRef(repo: string): Ref {
  return { ...KINDS.secret, namespace: FLUX_NAMESPACE, name: repositorySecretName(fluxUrlOf(repo)) }
}

/** The credential, the CA and the host keys. Each that is not given keeps its live value. */
export function repositorySecret(repo: string, git: GitSettings, live?: Secret): (Manifest & Secret) | undefined {
  const { credential, ca, knownHosts } = git
  const keptKeys = credential ? TRUST_KEYS : [...CREDENTIAL_KEYS, ...TRUST_KEYS]
  const kept = Object.entries(live?.data ?? {}).filter(([key]) => keptKeys.includes(key))
  const given = secretData({
    ...(credential && credentialValues(repo, credential, KEYS)),
    ...(ca && { 'ca.crt': ca }),
    ...(knownHosts && { known_hosts: knownHosts }),
  })
  const data = { ...Object.fromEntries(kept), ...given }
  return Object.keys(data).length > 0 ? secretAt(repositorySecretRef(repo), data) : undefined
}

export function accessThrough(secret: Secret | undefined): SourceAccess {
  if (!secret) return {}
  return { secretRef: { name: secret.metadata.name }, ...(secret.data?.githubAppID && { provider: 'github' }) }
}

/** For a run that may not read our Secret: the `live` source says what that holds beyond the inputs. */
export function accessWithoutReading(repo: string, git: GitSettings, live: SourceAccess = {}): SourceAccess {
  const given = accessThrough(repositorySecret(repo, git))
  if (git.credential || live.secretRef?.name !== repositorySecretRef(repo).name) return given
  return { secretRef: live.secretRef, ...(live.provider === 'github' && { provider: live.provider }) }
}

export function hasCredential(secret: Secret | undefined): boolean {
  return CREDENTIAL_KEYS.some((key) => secret?.data?.[key])
}

/** Flux knows no host keys of its own, not even GitHub's. */
export function sshProblems(repo: string, secret: Secret | undefined): Problem[] {
  const missing = (input: string, fix: string): Problem => ({
    code: 'INPUT_INVALID',
    object: `input ${input}`,
    cause: 'it is empty, but Flux needs it for an SSH URL',
    fix,
  })
  if (!isSsh(repo)) return []
  const problems = []
  if (!secret?.data?.identity) problems.push(missing('gitops-repo-ssh-key', 'Give a deploy key, or an HTTPS URL.'))
  if (!secret?.data?.known_hosts) {
    const fix =
      "Give what ssh-keyscan prints for the git host, once you have checked it against the host's fingerprints."
    problems.push(missing('gitops-repo-known-hosts', fix))
  }
  return problems
}

export function ageKeySecret(key: string): Manifest {
  return secretAt(AGE_KEY_SECRET, secretData({ [AGE_KEY]: key }))
}

/** Says in the user's terms how one of our Secrets differs from what the inputs give. */
export function secretDrift(live: Secret, wanted: Secret): string | undefined {
  const differs = (...keys: string[]): boolean => keys.some((key) => live.data?.[key] !== wanted.data?.[key])
  if (differs(AGE_KEY)) return rotated('the age key')
  if (differs(...CREDENTIAL_KEYS)) return rotated('the repository credential')
  return differs(...TRUST_KEYS) ? 'Flux trusts another CA or other host keys than the inputs list' : undefined
}

function secretAt({ apiVersion, kind, namespace, name }: Ref, data: Record<string, string>): Manifest & Secret {
  return { apiVersion, kind, metadata: { name, namespace }, type: 'Opaque', data }
}
