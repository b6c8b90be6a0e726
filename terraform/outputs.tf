locals {
  key_vault_name = var.key_vault_id == null ? null : basename(var.key_vault_id)
  vault_suffix   = var.azure_government ? "vault.usgovcloudapi.net" : "vault.azure.net"
  key_vault_uri  = var.key_vault_id == null ? null : "https://${local.key_vault_name}.${local.vault_suffix}/"
  eso_client_id  = one(azurerm_user_assigned_identity.external_secrets[*].client_id)

  inputs = {
    cluster-id                        = var.cluster_id
    azure-client-id                   = azurerm_user_assigned_identity.workflow.client_id
    tenant-id                         = azurerm_user_assigned_identity.workflow.tenant_id
    key-vault-uri                     = local.key_vault_uri
    eso-client-id                     = local.eso_client_id
    entra-client-secret-name          = lookup(local.secrets, "console", null)
    pull-secret-key-vault-secret-name = lookup(local.secrets, "pull_secret", null)
    cluster-admin-groups              = var.cluster_admin_groups == null ? null : coalesce(join("\n", var.cluster_admin_groups), "none")
  }
}

output "workflow" {
  description = "A workflow that bootstraps the cluster. It holds no secret."
  value = templatefile("${path.module}/workflow.yml.tftpl", {
    action           = var.action
    runs_on          = var.runs_on
    environment      = var.environments[0]
    azure_government = var.azure_government
    inputs           = { for name, value in local.inputs : name => value if value != null }
  })
}

# Each of these is the action's input of the same name, with hyphens.

output "cluster_id" {
  description = "The resource ID of the cluster."
  value       = local.inputs.cluster-id
}

output "azure_client_id" {
  description = "The client ID of the workflow's identity."
  value       = local.inputs.azure-client-id
}

output "tenant_id" {
  description = "The tenant of that identity."
  value       = local.inputs.tenant-id
}

output "key_vault_uri" {
  description = "The URI of the vault."
  value       = local.inputs.key-vault-uri
}

output "eso_client_id" {
  description = "The client ID of External Secrets' identity."
  value       = local.inputs.eso-client-id
}

output "entra_client_secret_name" {
  description = "The name of the console's client secret in the vault."
  value       = local.inputs.entra-client-secret-name
}

output "pull_secret_key_vault_secret_name" {
  description = "The name of the pull secret in the vault."
  value       = local.inputs.pull-secret-key-vault-secret-name
}
