import type { Azure } from '../../../azure/azure.ts'
import type { Admins } from '../../../core/settings.ts'
import type { ExternalAuth } from '../../../features/external-auth/authentication.ts'

/** What preflight has found out for the sign-in: the console's client, and who is to be an admin. */
export interface SignInPlan {
  readonly auth: ExternalAuth | undefined
  /** It asks Entra whether a client secret works. */
  readonly azure: Azure
  /** The client secret that this run gives to the console, or would give. */
  readonly newSecret?: string
  /** Whether the run has warned that the console has no client secret that works. */
  readonly isWarnedOf: boolean
  /** Argo CD's admins, from its own inputs or else from the cluster's. */
  readonly admins: Admins
}
