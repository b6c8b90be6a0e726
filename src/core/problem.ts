import { shorten } from './shorten.ts'

/** Part of the public contract: a code is never renamed or reused. Each has a section in docs/troubleshooting.md. */
export const ERROR_CODES = [
  'INPUT_INVALID',
  'INPUT_UNKNOWN',
  'EVENT_UNSAFE',
  'OVERLAY_UNKNOWN',
  'OVERLAY_INVALID',
  'KUSTOMIZE_MISSING',
  'FLEET_INVALID',
  'FLEET_SCRIPT_FAILED',
  'FLEET_WAVE_LOST',

  'KUBECONFIG_MISSING',
  'KUBECONFIG_INVALID',
  'EXEC_PLUGIN_FAILED',
  'API_UNREACHABLE',
  'API_TLS',
  'API_UNAUTHORIZED',
  'API_FORBIDDEN',
  'API_REJECTED',
  'API_UNAVAILABLE',
  'WRONG_CLUSTER',
  'HOSTED_CLUSTER_NOT_READY',

  'AZURE_OIDC_UNAVAILABLE',
  'AZURE_SIGN_IN_FAILED',
  'AZURE_CLUSTER_UNAVAILABLE',
  'AZURE_CREDENTIAL_FAILED',
  'KEY_VAULT_UNREACHABLE',
  'KEY_VAULT_FORBIDDEN',
  'KEY_VAULT_SECRET_MISSING',

  'RIGHTS_MISSING',
  'OLM_MISSING',
  'NO_WORKERS',
  'ENGINE_CONFLICT',
  'NAMESPACE_TERMINATING',
  'GIT_REVISION_MISSING',
  'GIT_ACCESS_DENIED',
  'GIT_REDIRECTED',

  'PULL_SECRET_MISSING',
  'PULL_SECRET_INVALID',
  'PULL_SECRET_MANAGED',
  'PULL_SECRET_NO_NODES',

  'CATALOG_UNAVAILABLE',
  'PACKAGE_MISSING',
  'CHANNEL_MISSING',
  'CHANNEL_UNREACHABLE',
  'OPERATOR_GROUP_CONFLICT',
  'OPERATOR_GROUP_MISSING',
  'INSTALL_MODE_UNSUPPORTED',
  'OPERATOR_DUPLICATE',
  'CSV_ORPHANED',
  'CSV_MISSING',
  'RESOLUTION_FAILED',
  'BUNDLE_UNPACK_FAILED',
  'INSTALL_PLAN_NEEDS_APPROVAL',
  'INSTALL_PLAN_FAILED',
  'REQUIREMENTS_NOT_MET',
  'OPENSHIFT_TOO_NEW',
  'OPERATOR_FAILED',
  'IMAGE_PULL_FAILED',
  'POD_UNSCHEDULABLE',
  'POD_CRASH_LOOP',

  'KIND_UNKNOWN',
  'SSO_NOT_READY',
  'ARGOCD_POLICY_INVALID',
  'CONTROLLER_DOWN',
  'SOURCE_CHANGED',
  'SYNC_DISABLED',
  'SYNC_CLONE_FAILED',
  'SYNC_PATH_INVALID',
  'SYNC_FORBIDDEN',
  'SYNC_HOOK_FAILED',
  'SYNC_BLOCKED',
  'SYNC_DECRYPTION_FAILED',
  'SYNC_FAILED',
  'SYNC_UNHEALTHY',
  'EXTERNAL_SECRETS_WIRING_FAILED',
  'EXTERNAL_SECRET_NOT_SYNCED',

  'DRIFT',
  'TIMEOUT',
  'CANCELLED',
  'INTERNAL',
] as const

export type ErrorCode = (typeof ERROR_CODES)[number]

/** One thing that is wrong. All fields are plain text; a fix may span lines. */
export interface Problem {
  readonly code: ErrorCode
  /** What it is wrong with, such as `Subscription openshift-operators/web-terminal` or `input timeout`. */
  readonly object: string
  readonly cause: string
  readonly fix: string
}

/** A failure that we can explain. Any other exception is a bug of ours. */
export class Failure extends Error {
  readonly problems: readonly Problem[]

  constructor(...problems: Problem[]) {
    super(problems.map(({ object, cause }) => `${object}: ${shorten(cause)}`).join('\n'))
    this.name = 'Failure'
    this.problems = problems
  }
}

/** Throws the problems that were found, if there are any. */
export function failOn(found: readonly (Problem | undefined)[]): void {
  const problems = found.filter((problem) => problem !== undefined)
  if (problems.length > 0) throw new Failure(...problems)
}

/** Lists names in a message, up to `most` of them. */
export function listOf(names: readonly string[], most = 10): string {
  const rest = names.length - most
  return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '')
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Like `Promise.all`, but lets every task end, and then throws all their problems as one Failure. */
export async function together<const T extends readonly unknown[]>(
  tasks: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const outcomes = await Promise.allSettled(tasks)
  const errors = outcomes.flatMap((outcome): unknown[] => (outcome.status === 'rejected' ? [outcome.reason] : []))
  const problems = new Map<string, Problem>()
  for (const error of errors) {
    if (!(error instanceof Failure)) throw error
    for (const problem of error.problems) problems.set(JSON.stringify(problem), problem)
  }
  failOn([...problems.values()])
  return Promise.all(tasks)
}
