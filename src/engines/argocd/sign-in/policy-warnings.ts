import { isGuid } from '../../../core/guid.ts'
import { listOf } from '../../../core/problem.ts'
import type { Admins } from '../../../core/settings.ts'
import { describe } from '../../../kube/objects.ts'
import { argoCdPatchCommand, INSTANCE, type Rbac } from '../instance.ts'
import { listedAdmins } from './admins.ts'
import { rulesOf, type Policy, type Rule } from './policy.ts'

// The operator's defaults. They are OpenShift groups, which no Entra token names.
const BUILT_IN_ADMINS = ['system:cluster-admins', 'cluster-admins']

/** What is unwise about this policy once people sign in through Entra. */
export function entraWarnings(policy: Policy): string[] {
  const defaultRole = policy['policy.default']
  const rules = rulesOf(policy)
  const hasAdmin = rules.some((rule) => grantsAdmin(rule) && !BUILT_IN_ADMINS.includes(rule.fields[1] ?? ''))
  const warnings: string[] = []
  if (!hasAdmin && defaultRole !== 'role:admin') {
    warnings.push(
      'Nobody who signs in through Entra is an Argo CD admin. Set cluster-admin-groups, or argocd-admin-groups for Argo CD alone.',
    )
  }
  const allows = rules.some(
    ({ fields: [type, subject, ...rest] }) => subject === defaultRole && (type === 'g' || rest.includes('allow')),
  )
  if (defaultRole && (allows || ['role:admin', 'role:readonly'].includes(defaultRole))) {
    warnings.push(
      `Argo CD's default policy is ${defaultRole}, which every user of the tenant gets on signing in. ` +
        `Removing spec.rbac.defaultPolicy leaves it in force, so ${howToEmpty('defaultPolicy')}`,
    )
  }
  return warnings
}

/** Warns when groups come by name while object IDs go. A name can work, but only if the application is set up for it. */
export function groupNameWarnings(rbac: Rbac | undefined, { adminGroups = [], adminUsers = [] }: Admins): string[] {
  const listed = listedAdmins(rbac?.policy)
  const names = adminGroups.filter((group) => !isGuid(group) && !listed.includes(group))
  const ids = listed.filter((admin) => isGuid(admin) && ![...adminGroups, ...adminUsers].includes(admin))
  if (names.length === 0 || ids.length === 0) return []
  return [
    `The admin groups have ${listOf(names)} by name, in place of the object ID ${listOf(ids)}. ` +
      'Entra puts object IDs into a token unless the application is set to send names, so these admins may lose access. ' +
      'Give the ID that this prints: az ad group show --group <name> --query id',
  ]
}

/** Where the policy that is now in force, `after`, is not what its author would expect of the change from `before`. */
export function changeWarnings(before: Policy, after: Policy): string[] {
  const [listedBefore, listedAfter] = [listedAdmins(before['policy.csv']), listedAdmins(after['policy.csv'])]
  const rules = rulesOf(after)
  const revoked = listedBefore.filter((subject) => !listedAfter.includes(subject))
  const surviving = rules.filter((rule) => grantsAdmin(rule) && revoked.includes(rule.fields[1] ?? ''))
  const dropped = rulesOf(before).filter(
    ({ line, fields }) => !listedBefore.includes(fields[1] ?? '') && !rules.some((rule) => rule.line === line),
  )
  const configMap = describe(INSTANCE.policy)
  return [
    ...surviving.map(
      ({ key, fields }) =>
        `${fields[1]} is no longer listed, but is still an Argo CD admin by another rule in ${key} of ${configMap}. Remove that rule too.`,
    ),
    ...(dropped.length > 0
      ? [
          `These rules leave ${configMap}, since spec.rbac.policy lacks them: ${dropped.map(({ line }) => line).join('; ')}`,
        ]
      : []),
  ]
}

/** The operator keeps the rules of a policy that has been removed from the ArgoCD resource. */
export function removalWarnings(rbac: Rbac | undefined, policy: Policy): string[] {
  if (rbac?.policy !== undefined || !rulesOf(policy).some(({ key }) => key === 'policy.csv')) return []
  return [
    `${describe(INSTANCE.argoCd)} has no spec.rbac.policy, but the rules in ${describe(INSTANCE.policy)} stay in force. ` +
      `Put them into that field to keep them. To end them, ${howToEmpty('policy')}`,
  ]
}

function grantsAdmin({ fields: [type, , role] }: Rule): boolean {
  return type === 'g' && role === 'role:admin'
}

function howToEmpty(field: keyof Rbac): string {
  return `set it to "" in git, or run: ${argoCdPatchCommand({ rbac: { [field]: '' } })}`
}
