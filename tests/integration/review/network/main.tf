terraform {
  required_providers {
    fake = { source = "hashicorp/fake" }
  }
}

variable "range" { type = string }
variable "zones" { type = list(string) }
variable "tags" { type = map(string) }
variable "actions" { type = list(string) }

variable "password" {
  type      = string
  sensitive = true
}

module "net" {
  source = "./zones"
  range  = var.range
  zones  = var.zones
  tags   = var.tags
}

resource "fake_object" "firewall" {
  name    = "firewall"
  trigger = module.net.network_id
  value   = jsonencode(var.tags)

  dynamic "rule" {
    for_each = [80, 443]
    content {
      port = rule.value
    }
  }
}

resource "fake_object" "policy" {
  name  = "policy"
  value = jsonencode(merge(var.tags, { Action = var.actions }))
}

resource "fake_object" "database" {
  name   = "database"
  secret = var.password
  value  = jsonencode(var.tags)
}

output "subnet_ids" { value = module.net.subnet_ids }
