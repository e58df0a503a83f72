variable "subnet_ids" { type = map(string) }
variable "settings" { type = map(string) }
variable "pause" { type = number }

resource "terraform_data" "settings" {
  input = var.settings
}

resource "terraform_data" "server" {
  for_each = var.subnet_ids

  input            = { settings = terraform_data.settings.id }
  triggers_replace = { subnet = each.value }

  provisioner "local-exec" {
    command = "sleep ${var.pause}"
  }
}
