variable "password" {
  type      = string
  sensitive = true
  default   = "correct-horse"
}

variable "pause" {
  description = "How many seconds each slow step takes."
  type        = number
  default     = 1
}

data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}

resource "terraform_data" "server" {
  input            = { shards = ["orders", "stock"] }
  triggers_replace = { subnet = data.terraform_remote_state.network.outputs.subnet_ids["a"] }

  provisioner "local-exec" {
    command = "sleep ${var.pause}"
  }
}

output "url" {
  value     = "postgres://shop:${var.password}@${terraform_data.server.id}/shop"
  sensitive = true
}

# The server says which shards it has only once it exists.
output "shards" {
  value = terraform_data.server.output.shards
}
