// The custom roles that the Terraform module and the manual create. No built-in role is this narrow.
import { shellWord } from '../core/shell.ts'
import { isClassic, resourceNameOf, subscriptionOf } from './resource-id.ts'

const PROVIDER = 'Microsoft.RedHatOpenShift'

export interface Role {
  readonly name: string
  readonly actions: readonly string[]
  /** Where it is assigned. */
  readonly scope: string
}

/** Reads the cluster and asks for its credential. */
export function credentialRole(clusterId: string): Role {
  const [name, type, action] = isClassic(clusterId)
    ? ['ARO classic credential', 'openShiftClusters', 'listAdminCredentials']
    : ['ARO HCP credential', 'hcpOpenShiftClusters', 'requestAdminCredential']
  return { name, actions: [`${PROVIDER}/${type}/read`, `${PROVIDER}/${type}/${action}/action`], scope: clusterId }
}

/** Collects a credential that was asked for. The operation lies outside the cluster's scope. */
export function operationsRole(clusterId: string): Role {
  const actions = ['hcpOperationStatuses', 'hcpOperationResults'].map((type) => `${PROVIDER}/locations/${type}/read`)
  return { name: 'ARO HCP operations', actions, scope: subscriptionOf(clusterId) }
}

export function howToGrant({ name: purpose, actions, scope }: Role, assignee: string): string {
  const subscription = subscriptionOf(scope)
  // A role's name must be unique in the whole tenant.
  const name = `${purpose} in ${resourceNameOf(subscription)}`
  const definition = JSON.stringify({ Name: name, Actions: actions, AssignableScopes: [subscription] })
  return [
    'Apply the Terraform module of docs/azure-setup.md, or create this role unless it exists, and assign it:',
    `az role definition create --role-definition ${shellWord(definition)}`,
    `az role assignment create --assignee ${assignee} --role ${shellWord(name)} --scope ${shellWord(scope)}`,
  ].join('\n')
}
