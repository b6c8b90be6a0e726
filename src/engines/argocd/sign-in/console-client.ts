import type { Azure } from '../../../azure/azure.ts'
import { together } from '../../../core/problem.ts'
import type { ExternalAuth } from '../../../features/external-auth/authentication.ts'
import type { ConfigMap, Secret } from '../../../kube/kinds.ts'
import { describe, secretValue } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { INSTANCE, type Instance } from '../instance.ts'
import { claimsNaming, DEFAULT_CLAIMS, type Claims } from './admins.ts'
import { obstacleInGit, obstacleInSpec, type Obstacle } from './obstacles.ts'
import { isUntouched, oidcPatch, storedClientSecret, type OidcClient } from './oidc.ts'

export interface ConsoleClient extends OidcClient {
  /** Unknown to a run that may not read Secrets. */
  readonly clientSecret?: string
}

/** Where the console's client is to be found, and who can say whether it works. */
export interface Provider {
  readonly auth: ExternalAuth | undefined
  readonly azure: Azure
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
  { auth, azure }: Provider,
  reading: Promise<Instance>,
): Promise<ConsoleClient | Obstacle> {
  if (!auth) {
    const cause = 'the cluster has no external authentication'
    return { cause, fix: 'Set that up, then run again.', nature: 'routine' }
  }
  const [client, instance] = await together([readClient(run, auth), reading])
  const { argoCd, secret } = instance
  const chosen = argoCd && obstacleInSpec(argoCd)
  if (chosen || 'cause' in client) return chosen ?? client
  const owned = obstacleInGit(instance, client, run.engine)
  if (owned) return owned
  const { clientSecret } = client
  if (clientSecret === undefined) return argoCd && isUntouched(argoCd) ? NEVER_SET_UP : client

  // Entra is asked before a secret is put to use. A refused one is never stored, so the next run asks again.
  const stored = storedClientSecret(secret)
  const isInUse = stored === clientSecret && argoCd !== undefined && !oidcPatch(argoCd, client)
  const asksEntra = run.policy.audits || (run.policy.writes && !isInUse)
  if (!asksEntra) return client
  const comesFromGit = stored !== undefined && secret !== undefined && run.engine.isTracked(secret)
  if (comesFromGit) run.log.mask(stored)
  const { refusal } = await azure.checkSecret({ ...client, clientSecret: comesFromGit ? stored : clientSecret })
  if (!refusal) return client
  return {
    cause: `Entra refuses the client secret in ${describe(comesFromGit ? INSTANCE.secret : auth.secret)}: ${refusal}`,
    fix: `Store the value, not the ID, of a valid secret of the application ${client.clientId} there, then run again. Entra can take minutes to accept a new one.`,
  }
}

async function readClient(
  { kube, log, settings, policy, changes }: Run,
  auth: ExternalAuth,
): Promise<ConsoleClient | Obstacle> {
  if (!policy.readsSecrets)
    changes.leaveOut("Argo CD's client secret and whether Entra accepts it", describe(INSTANCE.secret))
  const [secret, ca] = await together([
    policy.readsSecrets ? kube.get<Secret>(auth.secret) : undefined,
    auth.ca && kube.get<ConfigMap>(auth.ca),
  ])
  const clientSecret = secretValue(secret, 'clientSecret')?.trim()
  if (clientSecret) log.mask(clientSecret)
  const clientId = auth.clientId ?? settings.cluster.entraClientId
  if (!clientId) return { cause: "the cluster's Authentication names no console client", fix: 'Give entra-client-id.' }
  if (!clientSecret && policy.readsSecrets) {
    const cause = `${describe(auth.secret)} has no clientSecret yet`
    return { cause, fix: "Create the console's client secret there, then run again." }
  }
  const claims = claimsNaming(settings.argocd, claimsOf(auth))
  return { issuer: auth.issuer, clientId, rootCa: ca?.data?.['ca-bundle.crt'], claims, clientSecret }
}
