terraform {
  required_providers {
    fake = { source = "hashicorp/fake" }
  }
}

variable "range" { type = string }
variable "zones" { type = list(string) }
variable "tags" { type = map(string) }

locals {
  network_id = fake_object.network.id
}

resource "fake_object" "network" {
  name    = "network"
  trigger = var.range
  value   = jsonencode(var.tags)
}

resource "fake_object" "subnet" {
  count   = length(var.zones)
  name    = "subnet-${element(var.zones, count.index)}"
  trigger = local.network_id
  value   = jsonencode(var.tags)
}

resource "fake_object" "gateway" {
  count   = length(var.zones)
  name    = "gateway"
  trigger = element(fake_object.subnet[*].id, count.index)
  value   = jsonencode(var.tags)
}

output "network_id" { value = local.network_id }
output "subnet_ids" { value = fake_object.subnet[*].id }
