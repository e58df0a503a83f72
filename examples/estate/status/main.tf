variable "pause" {
  description = "How many seconds each slow step takes."
  type        = number
  default     = 1
}

data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}

module "page" {
  source = "../modules/service"

  subnet_ids = data.terraform_remote_state.network.outputs.subnet_ids
  settings   = { title = "Status" }
  pause      = var.pause
}
