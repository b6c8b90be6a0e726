import { isDeepStrictEqual } from 'node:util'
import { isWrite, type Change } from '../../../core/result.ts'
import { merged } from '../../../kube/comparison.ts'
import type { Secret } from '../../../kube/kinds.ts'
import { describe, secretData, type KubeObject, type Ref } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { INSTANCE, type ArgoCd, type Instance, type Rbac } from '../instance.ts'
import { withAdmins, withLowerCase } from './admins.ts'
import { claimsOf, type ConsoleClient } from './console-client.ts'
import { resourceDrift, secretDrift } from './drift.ts'
import { CLIENT_SECRET_KEY, oidcPatch, storedClientSecret } from './oidc.ts'
import type { SignInPlan } from './plan.ts'
import { aliasMetadata } from './server-restart.ts'

/** `spec.rbac` with the admins of the plan. */
export function wantedRbac({ policy, engine }: Run, { admins, auth }: SignInPlan, instance: Instance): Rbac {
  const claims = claimsOf(auth)
  const { argoCd, policy: kept } = instance
  const rbac = argoCd?.spec?.rbac ?? {}
  // A block that lacks only the lower-case spellings is no drift, and no reason to ask for a commit.
  const isLenient = policy.audits || (argoCd !== undefined && engine.isTracked(argoCd))
  if (isLenient && isDeepStrictEqual(withAdmins(rbac, admins, claims, kept?.data?.scopes), rbac)) return rbac
  return withAdmins(rbac, withLowerCase(admins), claims, kept?.data?.scopes)
}

/**
 * Writes the client, if there is one, and the admins.
 * Returns the instance as these changes leave it, or undefined if it needed none.
 */
export async function writeSignIn(
  run: Run,
  plan: SignInPlan,
  instance: Instance,
  client: ConsoleClient | undefined,
): Promise<Instance | undefined> {
  const { adminGroups, adminUsers } = plan.admins
  let { argoCd } = instance

  const secretPatch = (live: Secret): object | undefined => {
    if (!client?.clientSecret || storedClientSecret(live) === client.clientSecret) return undefined
    run.changes.explain(describe(live), secretDrift(live))
    const metadata = argoCd && aliasMetadata(argoCd, live, client)
    return { ...(metadata && { metadata }), data: secretData({ [CLIENT_SECRET_KEY]: client.clientSecret }) }
  }
  const resourcePatch = (live: ArgoCd): object | undefined => {
    const signIn = client && oidcPatch(live, client)
    const rbac = wantedRbac(run, plan, { ...instance, argoCd: live })
    const patch = isDeepStrictEqual(rbac, live.spec?.rbac ?? {})
      ? signIn
      : { ...signIn, spec: { ...signIn?.spec, rbac } }
    run.changes.explain(describe(live), resourceDrift(live, client, rbac))
    argoCd = run.engine.isTracked(live) ? live : merged(live, patch ?? {})
    return patch
  }

  const changes: Change[] = []
  // The Secret first: settings that refer to a missing key would break sign-in.
  if (client?.clientSecret) changes.push(await edit(run, INSTANCE.secret, instance.secret, secretPatch))
  if (client || adminGroups || adminUsers)
    changes.push(await edit(run, INSTANCE.argoCd, instance.argoCd, resourcePatch))
  return changes.some(isWrite) ? { ...instance, argoCd } : undefined
}

/** Spares the writer's own read of an object that has just been seen to need no change. */
async function edit<T extends KubeObject>(
  { writer, changes }: Run,
  ref: Ref,
  seen: T | undefined,
  patchOf: (live: T) => object | undefined,
): Promise<Change> {
  if (seen && !patchOf(seen)) return changes.record({ object: describe(ref), action: 'unchanged' })
  return writer.edit(ref, patchOf)
}
