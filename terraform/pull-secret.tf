resource "azurerm_key_vault_secret" "pull_secret" {
  count = var.pull_secret_path == null ? 0 : 1

  name         = var.pull_secret_key_vault_secret_name
  key_vault_id = var.key_vault_id
  content_type = "application/json"
  value_wo     = sensitive(file(var.pull_secret_path))
  # Terraform cannot compare a write-only value, so a number that follows from the file tells it of a change.
  value_wo_version = 1 + parseint(substr(filesha256(var.pull_secret_path), 0, 7), 16)
}
