variable "pause" {
  description = "How many seconds each slow step takes."
  type        = number
  default     = 1
}

data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}

data "terraform_remote_state" "database" {
  backend = "local"
  config  = { path = "../database/terraform.tfstate" }
}

module "web" {
  source = "../modules/service"

  subnet_ids = data.terraform_remote_state.network.outputs.subnet_ids
  settings   = { database = data.terraform_remote_state.database.outputs.url }
  pause      = var.pause
}

# These keys are unknown until the database is applied, so they take a second round.
resource "terraform_data" "backup" {
  for_each = toset(data.terraform_remote_state.database.outputs.shards)

  input = "nightly copy of ${each.key}"
}
