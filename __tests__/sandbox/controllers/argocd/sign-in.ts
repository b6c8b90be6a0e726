// What argocd-server makes of a sign-in, from the settings that it reads.
import { parse } from 'yaml'
import { decodeData } from '../../api/objects.ts'
import { appsDomain } from '../../openshift.ts'
import { ARGOCD } from '../gitops-defaults.ts'

export const REFUSED = { signedIn: false, admin: false }
const DEFAULT_SCOPES = ['openid', 'profile', 'email', 'groups']

/** Where the router serves the callback. */
export const callbackUrl = (cluster) =>
  `https://${ARGOCD}-server-${ARGOCD}.${appsDomain(cluster.options.name)}/auth/callback`

/** Gives `{signedIn, admin}`. `start` is what the ready server found when it started, if one is ready. */
export function signIn(cluster, start, person) {
  // A server that started with Dex accepts the callback, and then answers 401.
  const claims = start && !start.withDex && claimsOf(cluster, person)
  if (!claims) return REFUSED
  return { signedIn: true, admin: canLoadPolicy(cluster) && isAdmin(dataOf(cluster, 'argocd-rbac-cm'), claims) }
}

/** Whether every rule is a `g` with three cells or a `p` with six. */
export function canLoadPolicy(cluster) {
  const rows = rowsOf(dataOf(cluster, 'argocd-rbac-cm'))
  return rows.every((row) => row.length === { g: 3, p: 6 }[row[0]])
}

/** The values whose change makes a running server load everything again, as one text. */
export function signInSettingsOf(cluster) {
  const settings = dataOf(cluster, 'argocd-cm')
  const secrets = decodeData(cluster.peek('Secret', `${ARGOCD}/argocd-secret`))
  const used = Object.entries(secrets).filter(([key]) => settings['oidc.config']?.includes(`$${key}`))
  return JSON.stringify([settings.url, settings['dex.config'], settings['oidc.config'], used])
}

function rowsOf(rbac) {
  return Object.keys(rbac)
    .filter((key) => /^policy\.(.+\.)?csv$/.test(key))
    .flatMap((key) => rbac[key].split('\n'))
    .filter((line) => !/^\s*(#|$)/.test(line))
    .map(cellsOf)
}

/** Argo CD reads a rule as CSV, so a comma between quotes does not end a cell. */
function cellsOf(line) {
  const cells = line.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/).map((cell) => cell.trim())
  return cells.map((cell) => /^"(.*)"$/.exec(cell)?.[1].replaceAll('""', '"') ?? cell)
}

const dataOf = (cluster, name) => cluster.peek('ConfigMap', `${ARGOCD}/${name}`)?.data ?? {}

function claimsOf(cluster, person) {
  const settings = dataOf(cluster, 'argocd-cm')
  const oidc = parse(settings['oidc.config'] ?? '')
  const { issuer, authorization_endpoint: page } = cluster.entraApp.discovery()
  if (oidc?.issuer !== issuer) return undefined

  const secrets = decodeData(cluster.peek('Secret', `${ARGOCD}/argocd-secret`))
  const resolve = (value = '') => (value.startsWith('$') ? (secrets[value.slice(1)]?.trim() ?? value) : value)
  const query = new URLSearchParams({
    client_id: resolve(oidc.clientID),
    redirect_uri: `${settings.url}/auth/callback`,
    scope: (oidc.requestedScopes?.length ? oidc.requestedScopes : DEFAULT_SCOPES).join(' '),
  })
  const { redirect } = cluster.entraApp.authorize(new URL(`${page}?${query}`), person)
  if (!redirect?.startsWith(`${callbackUrl(cluster)}?`)) return undefined
  const code = new URL(redirect).searchParams.get('code')
  return cluster.entraApp.redeem({ code, clientSecret: resolve(oidc.clientSecret) }).claims
}

/** Follows the policy's `g` lines from the default role, the subject and the claims that `scopes` names. */
function isAdmin(rbac, claims) {
  const rows = rowsOf(rbac)
  const named = parse(rbac.scopes || '[groups]').flatMap((scope) => claims[scope] ?? [])
  const roles = new Set([rbac['policy.default'], claims.sub, ...named])
  for (const role of roles)
    for (const [type, member, granted] of rows) if (type === 'g' && member === role) roles.add(granted)
  return roles.has('role:admin')
}
