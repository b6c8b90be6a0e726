locals {
  subscription = "/subscriptions/${local.id_parts[2]}"

  # No built-in role is this narrow: Contributor could also delete the cluster.
  all_roles = {
    "classic credential" = {
      scope   = var.cluster_id
      actions = ["openShiftClusters/read", "openShiftClusters/listAdminCredentials/action"]
    }
    "HCP credential" = {
      scope   = var.cluster_id
      actions = ["hcpOpenShiftClusters/read", "hcpOpenShiftClusters/requestAdminCredential/action"]
    }
    # A credential is collected from an operation, which lies outside the cluster's scope.
    "HCP operations" = {
      scope   = local.subscription
      actions = ["locations/hcpOperationStatuses/read", "locations/hcpOperationResults/read"]
    }
  }
  roles = { for name, role in local.all_roles : name => role if startswith(name, "classic") == var.classic }

  # A classic cluster has its own pull secret and its own sign-in.
  secrets = merge(
    var.classic ? {} : { pull_secret = var.pull_secret_key_vault_secret_name },
    var.classic || !var.external_auth ? {} : { console = var.entra_client_secret_name },
  )
}

resource "azurerm_role_definition" "workflow" {
  for_each = local.roles

  # A role's name must be unique in the whole tenant.
  name        = "ARO ${each.key} for ${local.cluster_name} (${substr(sha256(lower(var.cluster_id)), 0, 8)})"
  description = "Lets aro-gitops-bootstrap get an admin credential for one cluster."
  scope       = local.subscription

  permissions {
    actions = [for action in each.value.actions : "Microsoft.RedHatOpenShift/${action}"]
  }
}

resource "azurerm_role_assignment" "cluster" {
  for_each = local.roles

  principal_id       = azurerm_user_assigned_identity.workflow.principal_id
  principal_type     = "ServicePrincipal"
  role_definition_id = azurerm_role_definition.workflow[each.key].role_definition_resource_id
  scope              = each.value.scope
}

resource "azurerm_role_assignment" "secret" {
  for_each = local.secrets

  principal_id         = azurerm_user_assigned_identity.workflow.principal_id
  principal_type       = "ServicePrincipal"
  role_definition_name = "Key Vault Secrets User"
  scope                = "${var.key_vault_id}/secrets/${each.value}"
  depends_on           = [azurerm_key_vault_secret.pull_secret]
}

resource "azurerm_role_assignment" "external_secrets" {
  count = var.external_secrets == null ? 0 : 1

  principal_id         = azurerm_user_assigned_identity.external_secrets[0].principal_id
  principal_type       = "ServicePrincipal"
  role_definition_name = "Key Vault Secrets User"
  scope                = "${var.key_vault_id}/secrets/${var.pull_secret_key_vault_secret_name}"
  depends_on           = [azurerm_key_vault_secret.pull_secret]
}

resource "azurerm_role_assignment" "terraform_state" {
  count = var.terraform_state == null ? 0 : 1

  principal_id         = azurerm_user_assigned_identity.workflow.principal_id
  principal_type       = "ServicePrincipal"
  role_definition_name = "Storage Blob Data Reader"
  scope                = var.terraform_state.container_id
}
