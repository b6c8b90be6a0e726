variable "cluster_id" {
  description = "The resource ID of the ARO cluster, hosted or classic."
  type        = string

  validation {
    condition     = can(regex("(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.RedHatOpenShift/(hcp)?OpenShiftClusters/[^/]+$", var.cluster_id))
    error_message = "Give /subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.RedHatOpenShift/hcpOpenShiftClusters/<name>."
  }
}

# Terraform must know the roles when it plans, and the ID of a new cluster is not known then.
variable "classic" {
  description = "Whether it is a classic ARO cluster, with a control plane of its own."
  type        = bool
  default     = false

  validation {
    condition     = var.classic == can(regex("(?i)/openShiftClusters/[^/]+$", var.cluster_id))
    error_message = "Set classic to true exactly if cluster_id is that of an openShiftClusters resource."
  }
}

variable "location" {
  description = "The region of the identities."
  type        = string
}

variable "resource_group_name" {
  description = "The resource group of the identities. Defaults to the cluster's."
  type        = string
  default     = null
}

variable "repository" {
  description = "The GitHub repository that runs the workflow. This prints it: gh api repos/OWNER/NAME --jq '{name: .full_name, id, owner_id: .owner.id}'"
  type        = object({ name = string, id = number, owner_id = number })

  validation {
    condition     = can(regex("^[\\w-]+/[\\w.-]+$", var.repository.name))
    error_message = "Give the name as OWNER/NAME, with its capitals."
  }
}

variable "environments" {
  description = "The GitHub environments whose jobs may sign in, and so become cluster-admin. The workflow uses the first."
  type        = list(string)
  default     = ["production"]

  validation {
    condition     = length(var.environments) >= 1 && length(var.environments) <= 10
    error_message = "Give 1 to 10 environments: each takes two of an identity's 20 federated credentials."
  }
}

variable "key_vault_id" {
  description = "The resource ID of the Key Vault, which must use Azure RBAC. A classic cluster needs none."
  type        = string
  default     = null

  validation {
    condition     = var.classic || var.key_vault_id != null
    error_message = "A cluster with a hosted control plane needs a vault for its pull secret."
  }
}

variable "pull_secret_key_vault_secret_name" {
  description = "The name of the Red Hat pull secret in the vault."
  type        = string
  default     = "redhat-pull-secret"
}

variable "pull_secret_path" {
  description = "Red Hat's pull secret file, to store it in the vault. Leave it out if the vault has it. An apply without it removes what an earlier one stored."
  type        = string
  default     = null
}

variable "external_auth" {
  description = "Whether the cluster has external authentication, and the vault its client secret."
  type        = bool
  default     = true
}

variable "entra_client_secret_name" {
  description = "The name of the console's client secret in the vault."
  type        = string
  default     = "entra-console-client-secret"
}

variable "cluster_admin_groups" {
  description = "The groups that the workflow makes cluster-admins. For Entra, their object IDs. An empty list revokes them."
  type        = list(string)
  default     = null
}

variable "external_secrets" {
  description = "Creates the identity with which External Secrets refreshes the pull secret. It takes the issuer of the cluster's ServiceAccount tokens."
  type        = object({ oidc_issuer_url = string })
  default     = null

  validation {
    condition     = var.external_secrets == null || var.key_vault_id != null
    error_message = "External Secrets needs key_vault_id."
  }
}

variable "terraform_state" {
  description = "Lets the workflow read the blob container with the cluster's Terraform state, and so every secret in that state."
  type        = object({ container_id = string })
  default     = null
}

variable "azure_government" {
  description = "Whether the cluster is in Azure Government."
  type        = bool
  default     = false
}

variable "runs_on" {
  description = "The label of the workflow's runner. A private API needs one in its VNet."
  type        = string
  default     = "ubuntu-latest"
}

variable "action" {
  description = "What the workflow's `uses:` names."
  type        = string
  default     = "org/aro-gitops-bootstrap@v1"
}
