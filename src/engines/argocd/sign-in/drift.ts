// Says in the user's terms how the sign-in differs from what the inputs ask for.
import { isDeepStrictEqual } from 'node:util'
import { listOf } from '../../../core/problem.ts'
import type { Secret } from '../../../kube/kinds.ts'
import type { ArgoCd, Rbac } from '../instance.ts'
import { listedAdmins } from './admins.ts'
import { storedClientSecret, wrongOidcKeys, type OidcClient } from './oidc.ts'

export const RESTART_DRIFT = 'the server has not been restarted since its sign-in settings changed'

export function secretDrift(secret: Secret): string {
  return storedClientSecret(secret)
    ? "the console's secret was rotated, or Argo CD's copy of it was changed"
    : "it lacks the console's secret"
}

export function resourceDrift(live: ArgoCd, client: OidcClient | undefined, rbac: Rbac): string {
  return [...(client ? settingsDrift(live, client) : []), ...adminsDrift(live.spec?.rbac ?? {}, rbac)].join('; ')
}

function settingsDrift(live: ArgoCd, client: OidcClient): string[] {
  if (!live.spec?.oidcConfig) return ['Entra sign-in is not set up']
  const wrong = wrongOidcKeys(live, client)
  return [
    ...(live.spec.sso ? ['Dex is switched on beside Entra sign-in'] : []),
    ...(wrong.length > 0 ? [`the sign-in settings have the wrong ${wrong.join(', ')}`] : []),
  ]
}

function adminsDrift(live: Rbac, wanted: Rbac): string[] {
  if (isDeepStrictEqual(live, wanted)) return []
  const [has, wants] = [new Set(listedAdmins(live.policy)), new Set(listedAdmins(wanted.policy))]
  const [lacking, surplus] = [[...wants.difference(has)], [...has.difference(wants)]]
  const clauses = [
    ...(lacking.length > 0 ? [`the admins lack ${listOf(lacking)}`] : []),
    ...(surplus.length > 0 ? [`the admins include ${listOf(surplus)}, whom the inputs do not list`] : []),
    ...(live.scopes !== wanted.scopes ? ['spec.rbac.scopes lacks a claim that names the admins'] : []),
  ]
  return clauses.length > 0 ? clauses : ["the admins' block of spec.rbac.policy was edited or reordered"]
}
