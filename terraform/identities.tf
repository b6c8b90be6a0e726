locals {
  id_parts            = split("/", var.cluster_id)
  cluster_name        = local.id_parts[8]
  resource_group_name = coalesce(var.resource_group_name, local.id_parts[4])
  audience            = var.azure_government ? "api://AzureADTokenExchangeUSGov" : "api://AzureADTokenExchange"

  # GitHub names a repository in one of two forms, by its age and its settings.
  name_parts = split("/", var.repository.name)
  repository_forms = {
    name = var.repository.name
    id   = "${local.name_parts[0]}@${var.repository.owner_id}/${local.name_parts[1]}@${var.repository.id}"
  }
  subjects = merge([
    for environment in var.environments : {
      for form, repository in local.repository_forms :
      "github-${replace(environment, "/[^\\w-]/", "-")}-by-${form}" => "repo:${repository}:environment:${replace(environment, ":", "%3A")}"
    }
  ]...)
}

resource "azurerm_user_assigned_identity" "workflow" {
  name                = "${local.cluster_name}-bootstrap"
  resource_group_name = local.resource_group_name
  location            = var.location
}

resource "azurerm_federated_identity_credential" "workflow" {
  for_each = local.subjects

  name                      = each.key
  user_assigned_identity_id = azurerm_user_assigned_identity.workflow.id
  issuer                    = "https://token.actions.githubusercontent.com"
  subject                   = each.value
  audience                  = [local.audience]
}

resource "azurerm_user_assigned_identity" "external_secrets" {
  count = var.external_secrets == null ? 0 : 1

  name                = "${local.cluster_name}-external-secrets"
  resource_group_name = local.resource_group_name
  location            = var.location
}

resource "azurerm_federated_identity_credential" "external_secrets" {
  count = var.external_secrets == null ? 0 : 1

  name                      = "external-secrets"
  user_assigned_identity_id = azurerm_user_assigned_identity.external_secrets[0].id
  issuer                    = var.external_secrets.oidc_issuer_url
  subject                   = "system:serviceaccount:external-secrets-operator:external-secrets-sa"
  audience                  = [local.audience]
}
