# A pretend shop, built as files under out/. It needs no provider, no cloud account and no `init`.

terraform {
  required_version = ">= 1.4"
}

resource "terraform_data" "site" {
  input = "${path.root}/out"

  provisioner "local-exec" {
    command     = "mkdir -p \"$DIR\""
    environment = { DIR = self.input }
  }

  # rmdir leaves the folder alone if someone has put files of their own in it.
  provisioner "local-exec" {
    when        = destroy
    command     = "rmdir \"$DIR\""
    environment = { DIR = self.input }
    on_failure  = continue
  }
}

resource "terraform_data" "network" {
  for_each = { public = 0, private = 1 }

  input = {
    file = "${terraform_data.site.output}/network-${each.key}.txt"
    cidr = cidrsubnet("10.0.0.0/16", 8, each.value)
  }

  provisioner "local-exec" {
    command     = "sleep ${var.pause} && echo \"$CIDR\" > \"$FILE\""
    environment = { FILE = self.input.file, CIDR = self.input.cidr }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$FILE\""
    environment = { FILE = self.input.file }
  }
}

module "database" {
  source = "./modules/database"

  directory      = "${terraform_data.site.output}/database"
  address        = cidrhost(terraform_data.network["private"].output.cidr, 10)
  engine_version = var.database_version
  password       = var.database_password
  pause          = var.pause
}

module "service" {
  source   = "./modules/service"
  for_each = var.services

  name      = each.key
  directory = "${terraform_data.site.output}/${each.key}"
  release   = var.release
  port      = each.value.port
  replicas  = each.value.replicas
  database  = each.value.uses_database ? module.database.id : null
  pause     = var.pause
}

# Settings that live only in the state, so a change to them is an update in place.
resource "terraform_data" "settings" {
  input = {
    banner  = var.banner
    network = terraform_data.network["public"].output.cidr
    routes  = { for name, service in var.services : "/${name}" => service.port }
  }
}

resource "terraform_data" "front_page" {
  input = "${terraform_data.site.output}/index.html"

  triggers_replace = {
    page = templatefile("${path.module}/index.html.tftpl", {
      banner   = var.banner
      release  = var.release
      services = var.services
    })
  }

  depends_on = [module.service]

  provisioner "local-exec" {
    command     = "printf '%s' \"$PAGE\" > \"$FILE\""
    environment = { FILE = self.input, PAGE = self.triggers_replace.page }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$FILE\""
    environment = { FILE = self.input }
  }
}
