import { isDeepStrictEqual } from 'node:util'
import { parseDocument, stringify } from 'yaml'
import { isEntraIssuer } from '../../../azure/client-secret.ts'
import { isMapping } from '../../../core/json.ts'
import type { Secret } from '../../../kube/kinds.ts'
import { secretValue } from '../../../kube/objects.ts'
import type { ArgoCd } from '../instance.ts'

export const CLIENT_SECRET_KEY = 'oidc.entra.clientSecret'
/**
 * On the ArgoCD resource: how often we have changed its provider. It is part of the restart's hash, so each change is
 * owed a restart, even one that only drops Dex again.
 */
export const CHANGED_ANNOTATION = 'aro-gitops-bootstrap/sign-in-changes'

const SCOPES = ['openid', 'profile', 'email']
const SCOPE_OF_CLAIM = new Map([
  ['preferred_username', 'profile'],
  ['oid', 'profile'],
  ['email', 'email'],
])

export interface OidcClient {
  readonly issuer: string
  readonly clientId: string
  readonly rootCa?: string
  /** The claims that the token must have for the admins to be recognised. */
  readonly claims?: readonly string[]
}

export function oidcSettings(client: OidcClient, current: Record<string, unknown> = {}): Record<string, unknown> {
  return {
    name: 'Microsoft Entra ID',
    ...current,
    requestedScopes: workingScopes(client, current),
    issuer: client.issuer,
    clientID: client.clientId,
    clientSecret: `$${CLIENT_SECRET_KEY}`,
    ...(client.rootCa && { rootCA: client.rootCa }),
  }
}

/** Names the field in which someone has set up another provider, or Entra with a secret of their own. */
export function foreignOidcField(argoCd: ArgoCd): string | undefined {
  const { oidcConfig, sso, extraConfig = {} } = argoCd.spec ?? {}
  if (sso?.dex?.config) return 'spec.sso.dex.config'
  // The operator lets extraConfig override spec.oidcConfig even with an empty value.
  if ('oidc.config' in extraConfig) return 'oidc.config in spec.extraConfig'
  if (extraConfig['dex.config']) return 'dex.config in spec.extraConfig'
  const isForeign = oidcConfig?.trim() && currentOidc(argoCd).clientSecret !== `$${CLIENT_SECRET_KEY}`
  return isForeign ? 'spec.oidcConfig' : undefined
}

/** Whether the resource has no OIDC settings, and no record that we ever wrote any. */
export function isUntouched({ metadata, spec }: ArgoCd): boolean {
  return !spec?.oidcConfig && metadata.annotations?.[CHANGED_ANNOTATION] === undefined
}

/** The keys of `spec.oidcConfig` that must change before people can sign in with `client`. */
export function wrongOidcKeys(argoCd: ArgoCd, client: OidcClient): string[] {
  const current = currentOidc(argoCd)
  const wanted = oidcSettings(client, current)
  const decisive = ['issuer', 'clientID', 'clientSecret', 'rootCA', 'requestedScopes']
  return decisive.filter((key) => !isDeepStrictEqual(current[key], wanted[key]))
}

/** The patch that drops Dex and signs in with `client`. Settings that others added stay. */
export function oidcPatch(argoCd: ArgoCd, client: OidcClient): { metadata?: object; spec: object } | undefined {
  const wrong = wrongOidcKeys(argoCd, client)
  const spec = wrong.length > 0 ? { oidcConfig: stringify(oidcSettings(client, currentOidc(argoCd))) } : undefined
  // A running server follows a change of the scopes by itself.
  if (!argoCd.spec?.sso && wrong.every((key) => key === 'requestedScopes')) return spec && { spec }
  const changes = (Number(argoCd.metadata.annotations?.[CHANGED_ANNOTATION]) || 0) + 1
  return { metadata: { annotations: { [CHANGED_ANNOTATION]: String(changes) } }, spec: { sso: null, ...spec } }
}

export function storedClientSecret(secret: Secret | undefined): string | undefined {
  return secretValue(secret, CLIENT_SECRET_KEY)?.trim()
}

/** The current scopes with the least change that makes them work. */
function workingScopes({ issuer, claims = [] }: OidcClient, current: Record<string, unknown>): unknown {
  const { requestedScopes } = current
  const given: unknown[] = Array.isArray(requestedScopes) ? requestedScopes : []
  // Without any, Argo CD also asks for `groups`. Other providers have that scope, but Entra refuses it.
  const isEntra = isEntraIssuer(issuer)
  if (given.length === 0) return isEntra || !current.issuer ? SCOPES : requestedScopes
  const needed = ['openid', ...(isEntra ? claims.flatMap((claim) => SCOPE_OF_CLAIM.get(claim) ?? []) : [])]
  const kept = given.filter((scope) => !isEntra || scope !== 'groups')
  return [...kept, ...new Set(needed.filter((scope) => !kept.includes(scope)))]
}

function currentOidc({ spec }: ArgoCd): Record<string, unknown> {
  const document = parseDocument(spec?.oidcConfig ?? '')
  const settings: unknown = document.errors.length === 0 ? document.toJS() : undefined
  return isMapping(settings) ? settings : {}
}
