import { isDeepStrictEqual } from 'node:util'
import { isWrite, type Change } from '../../../core/result.ts'
import { merged } from '../../../kube/comparison.ts'
import type { Secret } from '../../../kube/kinds.ts'
import { describe, secretData, type KubeObject, type Ref } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { INSTANCE, type ArgoCd, type Instance, type Rbac } from '../instance.ts'
import { withAdmins, withLowerCase, type Claims } from './admins.ts'
import type { ConsoleClient } from './console-client.ts'
import { resourceDrift, secretDrift } from './drift.ts'
import { CLIENT_SECRET_KEY, oidcPatch, storedClientSecret } from './oidc.ts'
import { aliasMetadata } from './server-restart.ts'

/** `spec.rbac` with the admins that the inputs list. */
export function wantedRbac({ settings, policy, engine }: Run, instance: Instance, claims: Claims): Rbac {
  const { argoCd, policy: kept } = instance
  const rbac = argoCd?.spec?.rbac ?? {}
  // A block that lacks only the lower-case spellings is no drift, and no reason to ask for a commit.
  const isLenient = policy.audits || (argoCd !== undefined && engine.isTracked(argoCd))
  if (isLenient && isDeepStrictEqual(withAdmins(rbac, settings.argocd, claims, kept?.data?.scopes), rbac)) return rbac
  return withAdmins(rbac, withLowerCase(settings.argocd), claims, kept?.data?.scopes)
}

/**
 * Writes the client, if there is one, and the admins.
 * Returns the instance as these changes leave it, or undefined if it needed none.
 */
export async function writeSignIn(
  run: Run,
  instance: Instance,
  client: ConsoleClient | undefined,
  claims: Claims,
): Promise<Instance | undefined> {
  const { adminGroups, adminUsers } = run.settings.argocd
  let { argoCd } = instance

  const secretPatch = (live: Secret): object | undefined => {
    if (!client?.clientSecret || storedClientSecret(live) === client.clientSecret) return undefined
    run.changes.explain(describe(live), secretDrift(live))
    const metadata = argoCd && aliasMetadata(argoCd, live, client)
    return { ...(metadata && { metadata }), data: secretData({ [CLIENT_SECRET_KEY]: client.clientSecret }) }
  }
  const resourcePatch = (live: ArgoCd): object | undefined => {
    const signIn = client && oidcPatch(live, client)
    const rbac = wantedRbac(run, { ...instance, argoCd: live }, claims)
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
