# The provider's schema is the real one, and its answers are made up. The IDs are the sandbox's, because
# __tests__/e2e/terraform.test.ts gives the sandbox what these runs create.

mock_provider "azurerm" {
  mock_resource "azurerm_user_assigned_identity" {
    defaults = {
      id           = "/subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/sandbox-rg/providers/Microsoft.ManagedIdentity/userAssignedIdentities/sandbox-bootstrap"
      client_id    = "66666666-6666-4666-8666-666666666666"
      principal_id = "77777777-7777-4777-8777-777777777777"
      tenant_id    = "11111111-1111-4111-8111-111111111111"
    }
  }
}

override_resource {
  target = azurerm_user_assigned_identity.external_secrets
  values = {
    id           = "/subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/sandbox-rg/providers/Microsoft.ManagedIdentity/userAssignedIdentities/sandbox-external-secrets"
    client_id    = "33333333-3333-4333-8333-333333333333"
    principal_id = "88888888-8888-4888-8888-888888888888"
  }
}

variables {
  cluster_id = "/subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/sandbox-rg/providers/Microsoft.RedHatOpenShift/hcpOpenShiftClusters/sandbox"
  location   = "eastus"
  repository = { name = "org/infrastructure", id = 2002, owner_id = 1001 }
}

run "hosted" {
  variables {
    key_vault_id         = "/subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/sandbox-rg/providers/Microsoft.KeyVault/vaults/sandbox-kv"
    environments         = ["production", "eu: staging"]
    pull_secret_path     = "tests/pull-secret.json"
    cluster_admin_groups = ["99999999-9999-4999-8999-999999999999"]
    external_secrets     = { oidc_issuer_url = "https://issuer.sandbox.test" }
    terraform_state      = { container_id = "/subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/state/providers/Microsoft.Storage/storageAccounts/state/blobServices/default/containers/clusters" }
  }

  assert {
    condition = toset(values(azurerm_federated_identity_credential.workflow)[*].subject) == toset([
      "repo:org/infrastructure:environment:production",
      "repo:org@1001/infrastructure@2002:environment:production",
      "repo:org/infrastructure:environment:eu%3A staging",
      "repo:org@1001/infrastructure@2002:environment:eu%3A staging",
    ])
    error_message = "Each environment must be trusted in both subject forms."
  }

  assert {
    condition     = toset(values(azurerm_role_assignment.secret)[*].scope) == toset([for name in ["redhat-pull-secret", "entra-console-client-secret"] : "${var.key_vault_id}/secrets/${name}"])
    error_message = "The workflow must read its two secrets, and no other."
  }

  assert {
    condition     = azurerm_key_vault_secret.pull_secret[0].value == null
    error_message = "The pull secret must stay out of the state."
  }

  assert {
    condition     = azurerm_role_assignment.terraform_state[0].role_definition_name == "Storage Blob Data Reader"
    error_message = "The state must be read-only."
  }
}

run "classic_in_government" {
  variables {
    cluster_id           = "/subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/sandbox-rg/providers/Microsoft.RedHatOpenShift/openShiftClusters/sandbox"
    classic              = true
    azure_government     = true
    cluster_admin_groups = []
  }

  assert {
    condition     = keys(azurerm_role_assignment.cluster) == ["classic credential"] && length(azurerm_role_assignment.secret) == 0
    error_message = "A classic cluster needs one role, and no vault."
  }

  assert {
    condition     = alltrue([for credential in azurerm_federated_identity_credential.workflow : credential.audience[0] == "api://AzureADTokenExchangeUSGov"])
    error_message = "Azure Government has an audience of its own."
  }

  assert {
    condition     = yamldecode(output.workflow).jobs.bootstrap.steps[0].with.cluster-admin-groups == "none"
    error_message = "An empty list must revoke the admins, which a missing input would keep."
  }
}

run "hosted_without_a_vault" {
  command         = plan
  expect_failures = [var.key_vault_id]
}

run "beside_a_new_cluster" {
  command = plan

  module {
    source = "./tests/new-cluster"
  }
}
