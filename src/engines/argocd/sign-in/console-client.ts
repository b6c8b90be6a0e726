import { together } from '../../../core/problem.ts'
import { NO_EXTERNAL_AUTH, secretRefused } from '../../../features/console/problems.ts'
import { CLIENT_SECRET_KEY, type ExternalAuth } from '../../../features/external-auth/authentication.ts'
import type { ConfigMap, Secret } from '../../../kube/kinds.ts'
import { describe, secretValue } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { INSTANCE, type Instance } from '../instance.ts'
import { claimsNaming, DEFAULT_CLAIMS, type Claims } from './admins.ts'
import { obstacleInGit, obstacleInSpec, type Obstacle } from './obstacles.ts'
import { isUntouched, storedClientSecret, type OidcClient } from './oidc.ts'
import type { SignInPlan } from './plan.ts'

export interface ConsoleClient extends OidcClient {
  /** Unknown to a run that may not read Secrets. */
  readonly clientSecret?: string
}

/** Without the console's Secret, a run cannot tell a sign-in that is yet to come from one that an apply would set up. */
const NEVER_SET_UP: Obstacle = {
  cause: "it was never set up, and the credential may not read whether the console's client secret exists",
  fix: 'Once that exists, run in mode apply.',
}

export function claimsOf(auth: ExternalAuth | undefined): Claims {
  return {
    username: auth?.usernameClaim ?? DEFAULT_CLAIMS.username,
    groups: auth?.groupsClaim ?? DEFAULT_CLAIMS.groups,
  }
}

/** Returns the console's client if Argo CD can be given it. `reading` is the instance, which is read meanwhile. */
export async function findClient(
  run: Run,
  plan: SignInPlan,
  reading: Promise<Instance>,
): Promise<ConsoleClient | Obstacle> {
  const { auth, azure, isWarnedOf } = plan
  if (!auth) return { ...NO_EXTERNAL_AUTH, nature: 'routine' }
  const [client, instance] = await together([readClient(run, auth, plan), reading])
  const { argoCd, secret } = instance
  const chosen = argoCd && obstacleInSpec(argoCd)
  if (chosen || 'cause' in client) return chosen ?? client
  const owned = obstacleInGit(instance, client, run.engine)
  if (owned) return owned
  const { clientSecret } = client
  if (clientSecret === undefined) return argoCd && isUntouched(argoCd) ? NEVER_SET_UP : client

  // A secret that Entra refuses is never stored. For the console's own secret, the answer is known already.
  const stored = storedClientSecret(secret)
  const comesFromGit = stored !== undefined && secret !== undefined && run.engine.isTracked(secret)
  if (comesFromGit) run.log.mask(stored)
  const { refusal } = await azure.checkSecret({ ...client, clientSecret: comesFromGit ? stored : clientSecret })
  if (!refusal) return client
  return {
    ...secretRefused(describe(comesFromGit ? INSTANCE.secret : auth.secret), refusal, client.clientId),
    ...(isWarnedOf && !comesFromGit && { nature: 'shared' }),
  }
}

async function readClient(
  { kube, log, settings, policy, changes }: Run,
  auth: ExternalAuth,
  { newSecret, isWarnedOf, admins }: SignInPlan,
): Promise<ConsoleClient | Obstacle> {
  if (!policy.readsSecrets)
    changes.leaveOut("Argo CD's client secret and whether Entra accepts it", describe(INSTANCE.secret))
  const [secret, ca] = await together([
    policy.readsSecrets ? kube.get<Secret>(auth.secret) : undefined,
    auth.ca && kube.get<ConfigMap>(auth.ca),
  ])
  const clientSecret = newSecret ?? secretValue(secret, CLIENT_SECRET_KEY)?.trim()
  if (clientSecret) log.mask(clientSecret)
  const clientId = auth.clientId ?? settings.cluster.entraClientId
  if (!clientId) return { cause: "the cluster's Authentication names no console client", fix: 'Give entra-client-id.' }
  if (!clientSecret && policy.readsSecrets) {
    const cause = `${describe(auth.secret)} has no clientSecret yet`
    const fix = "Create the console's client secret there, then run again."
    return { cause, fix, ...(isWarnedOf && { nature: 'shared' }) }
  }
  const claims = claimsNaming(admins, claimsOf(auth))
  return { issuer: auth.issuer, clientId, rootCa: ca?.data?.['ca-bundle.crt'], claims, clientSecret }
}
