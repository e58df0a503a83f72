variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

variable "cidr" {
  type    = string
  default = "10.0.0.0/16"
}

variable "pause" {
  description = "How many seconds each slow step takes."
  type        = number
  default     = 1
}

resource "terraform_data" "network" {
  triggers_replace = { cidr = var.cidr }

  provisioner "local-exec" {
    command = "sleep ${var.pause}"
  }
}

resource "terraform_data" "subnet" {
  for_each = toset(var.zones)

  input            = cidrsubnet(var.cidr, 8, index(var.zones, each.key))
  triggers_replace = { network = terraform_data.network.id }
}

output "subnet_ids" {
  value = { for zone, subnet in terraform_data.subnet : zone => subnet.id }
}
