variable "zone" {
  default = "a"
}

variable "ports" {
  default = { web = 80, ssh = 22 }
}

locals {
  names = [for name, port in var.ports : "${name}-${var.zone}" if port > 0 && !(port == -1)]
}

module "part" {
  source = "./part"
  count  = 1
  name   = var.zone == "" ? "none" : upper(var.zone)
}

resource "terraform_data" "all" {
  for_each = toset(["one"])
  input = join(",", [
    "%{for name in local.names}${name}%{endfor}%{if true}yes%{else}no%{endif}",
    jsonencode({ names = local.names, key = each.key, part = module.part[*].name }),
    file("${path.module}/note.txt"),
    max([1, 2.5]...),
  ])
}
