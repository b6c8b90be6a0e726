import { failed, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { namespaceTerminating } from '../../kube/namespaces.ts'
import { describe, keyOf, type Condition, type KubeObject } from '../../kube/objects.ts'
import { safeMessage } from '../../manifests/engine-message.ts'
import { cloneErrors, diagnose, NOT_RENDERED, PATH_MISSING, type Diagnosis } from '../diagnosis.ts'
import { ROOT_KUSTOMIZATION } from './kustomization.ts'
import { ROOT_SOURCE } from './source.ts'

/** For a failure that may be from before its cause was mended. A Kustomization is retried every 30 s. */
export const STALE_GRACE_MS = 40_000
/** For what an operator may bring a moment after it has become ready. */
export const SHORT_GRACE_MS = 20_000
const NETWORK_GRACE_MS = 180_000
/** For an object that Flux's own health check has given up on. */
export const UNHEALTHY_GRACE_MS = 180_000

const NOT_DECRYPTED = 'Flux cannot decrypt a file'
const UNKNOWN_KIND = 'Flux applies nothing while one kind is unknown'
const REFUSED = {
  code: 'SYNC_FAILED',
  cause: 'the sync failed',
  fix: 'Correct what the message names, and run again.',
} as const
const NO_REMOTE_BASE = {
  code: 'SYNC_PATH_INVALID',
  cause: 'a remote base cannot be fetched',
  fix: 'Check its URL and ref. Flux fetches a remote base from the cluster, and without a credential.',
} as const

/** What may only mean that a CRD, a namespace or a webhook has yet to be installed. */
const NOT_INSTALLED =
  /^\S+ (not found|(dry-run|apply) failed( \(InternalError\))?: .*(no matches for kind|failed calling webhook|field not declared in schema))|substitute from '[^']*' error: .*not found|decryption Secret .*not found/

// The patterns of both tables are tested against `reason: message`. A refusal may quote any text of its object.
const FETCH_ERRORS = cloneErrors('Flux', { trust: 15_000, refusal: 15_000, network: NETWORK_GRACE_MS })
const APPLY_ERRORS: readonly Diagnosis[] = [
  { pattern: /^ArtifactFailed: kustomization path not found/, ...PATH_MISSING },
  {
    pattern:
      /^BuildFailed: (decryption failed for|error decrypting sources|.*decryption Secret)|^\w+: \S+ is SOPS encrypted/,
    code: 'SYNC_DECRYPTION_FAILED',
    cause: NOT_DECRYPTED,
    fix: 'Give sops-age-key the private key of a recipient of that file, or add its recipient with sops updatekeys. Edit the file only with sops.',
  },
  {
    pattern:
      /^BuildFailed: .*failed to run '.*git .*(couldn't find remote ref|not our ref|not found|could not read Username)/s,
    ...NO_REMOTE_BASE,
  },
  {
    pattern: /^BuildFailed: .*(failed to run '.*git |hit \S+ timeout|Get "http)/s,
    ...NO_REMOTE_BASE,
    graceMs: NETWORK_GRACE_MS,
  },
  { pattern: /^BuildFailed/, ...NOT_RENDERED },
  {
    pattern: /^HealthCheckFailed/,
    code: 'SYNC_UNHEALTHY',
    cause: 'it is applied, but not healthy',
    fix: 'Look into the objects that the message names.',
    graceMs: UNHEALTHY_GRACE_MS,
  },
  {
    pattern:
      /^\w+: \S+ (dry-run failed \((Invalid|BadRequest|RequestEntityTooLarge)\)|namespace not specified)|failed to create typed patch object|webhook "[^"]*" denied the request/,
    ...REFUSED,
  },
  {
    pattern: /no matches for kind/,
    code: 'KIND_UNKNOWN',
    cause: UNKNOWN_KIND,
    fix: 'Correct its apiVersion and kind. If an operator of this overlay brings the kind, move the object to a Kustomization of its own, or put kustomize on the runner so that the action installs the operator first.',
    graceMs: SHORT_GRACE_MS,
  },
  {
    pattern: /is forbidden/,
    code: 'SYNC_FORBIDDEN',
    cause: 'Flux may not write an object',
    fix: 'Change the object, or the policy or role that refuses it.',
    graceMs: SHORT_GRACE_MS,
  },
  {
    pattern: /^\w+: \S+ not found|failed calling webhook.*service "[^"]*" not found/,
    ...REFUSED,
    graceMs: SHORT_GRACE_MS,
  },
  // What is left is no fault of the commit: a webhook whose pods are starting, or an API server in trouble.
  { pattern: /^/, ...REFUSED, graceMs: 120_000 },
]

// The action's inputs configure only the root, so a child needs other advice.
const CHILD_FETCH_ERRORS: readonly Diagnosis[] = [
  {
    pattern: /^AuthenticationFailed|x509|certificate|known_?hosts|host key|authenticat|unauthorized|denied|\b40[13] /i,
    fix: 'Check its URL, and the credential, CA or host keys in the Secret that it names.',
    graceMs: 15_000,
  },
  {
    pattern:
      /^(URLInvalid|Invalid\w+|VerificationError)|not found|couldn't find remote ref|unable to resolve|no match found|_UNKNOWN/i,
    fix: 'Correct in git what the message names, such as its URL, ref, chart or version.',
    graceMs: 15_000,
  },
  { pattern: /^/, fix: 'Check its URL, and that the cluster can reach that host.', graceMs: NETWORK_GRACE_MS },
].map((row) => ({ ...row, code: 'SYNC_CLONE_FAILED', cause: 'Flux cannot fetch it' }))
const CHILD_FIXES: Readonly<Record<string, string>> = {
  [PATH_MISSING.cause]: 'Set its spec.path to a folder that its source has at this revision.',
  [NOT_DECRYPTED]: 'Have its spec.decryption name a Secret with the key of a recipient of that file.',
  [UNKNOWN_KIND]: 'Correct its apiVersion and kind, or add the Kustomization that brings the kind to spec.dependsOn.',
}
const CHILD_APPLY_ERRORS = APPLY_ERRORS.map((row) => ({ ...row, fix: CHILD_FIXES[row.cause] ?? row.fix }))

export interface AttemptFacts {
  /** Flux has tried again since everything was in place. */
  readonly isFresh: boolean
  /** An operator, or another part of the tree, may still bring what is missing. */
  readonly isInstalling: boolean
}

/** Why a source cannot be fetched. */
export function fetchVerdict(source: KubeObject, { reason, message = '' }: Condition, isInstalling: boolean): Verdict {
  const error = { object: describe(source), text: `${reason}: ${message}`, detail: safeMessage(message) }
  if (keyOf(source) === keyOf(ROOT_SOURCE)) return diagnose(FETCH_ERRORS, error)
  if (isInstalling && /secrets? "[^"]*" not found/i.test(message)) return stillInstalling(error.detail)
  return diagnose(CHILD_FETCH_ERRORS, error)
}

/** Why a Kustomization is not Ready. */
export function applyVerdict(
  kustomization: KubeObject,
  { reason, message = '' }: Condition,
  { isFresh, isInstalling }: AttemptFacts,
): Verdict {
  const namespace = terminatingNamespaceIn(message)
  if (namespace) {
    const problem = namespaceTerminating(namespace)
    return isFresh ? failed(problem) : suspect(problem, STALE_GRACE_MS)
  }
  const detail = safeMessage(message.trim())
  if (isInstalling && NOT_INSTALLED.test(message)) return stillInstalling(detail)
  const isRoot = keyOf(kustomization) === keyOf(ROOT_KUSTOMIZATION)
  const verdict = diagnose(isRoot ? APPLY_ERRORS : CHILD_APPLY_ERRORS, {
    object: describe(kustomization),
    text: `${reason}: ${message}`,
    detail,
    staleForMs: isFresh ? undefined : STALE_GRACE_MS,
  })
  if (isFresh || verdict.state !== 'suspect') return verdict
  return suspect(verdict.problem, Math.max(verdict.graceMs, STALE_GRACE_MS))
}

/** The namespace in which the API server has refused to create an object, because it was being deleted. */
export function terminatingNamespaceIn(message = ''): string | undefined {
  return /in namespace ([\w-]+) because it is being terminated/.exec(message)?.[1]
}

export function stillInstalling(detail: string): Verdict {
  return waiting(`${detail}, but operators or other layers are still being installed`)
}
