const ARO = 'Microsoft.RedHatOpenShift'
export const READ_SECRET = 'Microsoft.KeyVault/vaults/secrets/getSecret/action'
const BUILT_IN = { 'Key Vault Secrets User': [READ_SECRET] }

const covers = (scope, resource) => `${resource}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase())

/** Azure RBAC: an action is allowed by a role that is assigned at the resource or above it. */
export class Roles {
  /** `{clientId, role, scope}` each. Until a test sets them, every identity has what a careful owner would give it. */
  assignments
  definitions = new Map(Object.entries(BUILT_IN))
  #cluster

  constructor(cluster) {
    this.#cluster = cluster
  }

  get resourceGroup() {
    return this.#cluster.facts.cluster_id.split('/', 5).join('/')
  }

  vaultId = (name = this.#cluster.facts.key_vault_name) =>
    `${this.resourceGroup}/providers/Microsoft.KeyVault/vaults/${name}`

  allows(clientId, action, resource) {
    const granted = this.assignments
      ?.filter((assignment) => assignment.clientId === clientId)
      .map(({ role, scope }) => ({ actions: this.definitions.get(role) ?? [], scope }))
    return (granted ?? this.#usual()).some(({ actions, scope }) => actions.includes(action) && covers(scope, resource))
  }

  #usual() {
    const onCluster = ['hcpOpenShiftClusters/read', 'hcpOpenShiftClusters/requestAdminCredential/action']
    const onClassic = ['openShiftClusters/read', 'openShiftClusters/listAdminCredentials/action']
    const onOperations = ['locations/hcpOperationStatuses/read', 'locations/hcpOperationResults/read']
    const ofAro = (actions) => actions.map((action) => `${ARO}/${action}`)
    return [
      { actions: ofAro([...onCluster, ...onClassic]), scope: this.#cluster.facts.cluster_id },
      { actions: [...ofAro(onOperations), READ_SECRET], scope: this.resourceGroup },
    ]
  }
}
