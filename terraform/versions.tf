terraform {
  # Write-only arguments, which keep the pull secret out of the state, came with 1.11.
  required_version = ">= 1.11"

  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.74"
    }
  }
}
