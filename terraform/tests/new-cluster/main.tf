# Calls the module beside a cluster that does not exist yet, so that its IDs and names are unknown in the plan.

terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

resource "terraform_data" "cluster" {}

module "bootstrap" {
  source = "../.."

  cluster_id               = terraform_data.cluster.id
  key_vault_id             = terraform_data.cluster.id
  entra_client_secret_name = terraform_data.cluster.id
  external_secrets         = { oidc_issuer_url = terraform_data.cluster.id }
  location                 = "eastus"
  repository               = { name = "org/infrastructure", id = 2002, owner_id = 1001 }
}
