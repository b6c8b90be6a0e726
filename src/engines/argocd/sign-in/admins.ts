import { isGuid } from '../../../core/guid.ts'
import type { Admins } from '../../../core/settings.ts'
import { areGiven, spellingsOf } from '../../../features/cluster-admins/subjects.ts'
import type { Rbac } from '../instance.ts'
import { csvField, parseList, rulesOf } from './policy.ts'

const BEGIN = '# BEGIN aro-gitops-bootstrap'
const END = '# END aro-gitops-bootstrap'
const BLOCK = new RegExp(`^${BEGIN}.*\\n(?:.*\\n)*?${END}.*$`, 'm')

/** The token claims that name a user and their groups. */
export interface Claims {
  readonly username: string
  readonly groups: string
}

export const DEFAULT_CLAIMS: Claims = { username: 'preferred_username', groups: 'groups' }

/**
 * `rbac` with exactly these admins in our block, and the scopes that they need. With none given, it stays as it is.
 * `keptScopes` are the ConfigMap's, which are in force while `rbac` has none.
 */
export function withAdmins(rbac: Rbac, admins: Admins, claims: Claims, keptScopes?: string): Rbac {
  const subjects = [...(admins.adminGroups ?? []), ...(admins.adminUsers ?? [])]
  const isEmptied = areGiven(admins) && BLOCK.test(rbac.policy ?? '')
  if (subjects.length === 0 && !isEmptied) return rbac

  const rules = subjects.map((subject) => `g, ${csvField(subject)}, role:admin`)
  const block = [`${BEGIN}: replaced from argocd-admin-groups and argocd-admin-users`, ...rules, END].join('\n')
  const { policy = '' } = rbac
  const separator = policy === '' || policy.endsWith('\n') ? '' : '\n'

  // Without any scopes, Argo CD looks at the groups. Scopes that are no list are left for `policyProblem` to name.
  const scopes = parseList((rbac.scopes ?? keptScopes) || '[groups]')
  const missing = claimsNaming(admins, claims).filter((claim) => !scopes?.includes(claim))
  return {
    ...rbac,
    policy: BLOCK.test(policy) ? policy.replace(BLOCK, () => block) : `${policy}${separator}${block}\n`,
    ...(scopes && missing.length > 0 && { scopes: `[${[...scopes, ...missing].join(', ')}]` }),
  }
}

/** The claims that Argo CD must look at to recognise these admins. */
export function claimsNaming({ adminGroups = [], adminUsers = [] }: Admins, claims: Claims): string[] {
  const claimOf = (user: string): string => {
    if (isGuid(user)) return 'oid'
    // A cluster that names its users by ID has no claim that an address could match.
    return user.includes('@') && ['oid', 'sub'].includes(claims.username) ? DEFAULT_CLAIMS.username : claims.username
  }
  return [...new Set([...adminGroups.map(() => claims.groups), ...adminUsers.map(claimOf)])]
}

export function withLowerCase({ adminGroups, adminUsers }: Admins): Admins {
  return { adminGroups, adminUsers: adminUsers && spellingsOf(adminUsers) }
}

/** The groups and users that our block of this policy text lists. */
export function listedAdmins(policy = ''): string[] {
  const [block = ''] = BLOCK.exec(policy) ?? []
  return rulesOf({ 'policy.csv': block }).flatMap(({ fields }) => fields.slice(1, 2))
}
