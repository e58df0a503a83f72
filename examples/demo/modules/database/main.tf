variable "directory" { type = string }
variable "address" { type = string }
variable "engine_version" { type = number }
variable "pause" { type = number }

variable "password" {
  type      = string
  sensitive = true
}

resource "terraform_data" "server" {
  input            = { directory = var.directory, address = var.address }
  triggers_replace = { engine_version = var.engine_version }

  provisioner "local-exec" {
    command     = <<-EOT
      set -e
      mkdir -p "$DIR"
      for step in "allocating storage" "starting the server" "waiting for connections"; do
        echo "$step"
        sleep ${var.pause}
      done
      echo ${var.engine_version} > "$DIR/VERSION"
    EOT
    environment = { DIR = self.input.directory }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$DIR/VERSION\" && rmdir \"$DIR\""
    environment = { DIR = self.input.directory }
  }
}

resource "terraform_data" "credentials" {
  input            = "${var.directory}/password"
  triggers_replace = { server = terraform_data.server.id, password = var.password }

  provisioner "local-exec" {
    command     = "umask 077 && printf '%s\\n' \"$PASSWORD\" > \"$FILE\""
    environment = { FILE = self.input, PASSWORD = var.password }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$FILE\""
    environment = { FILE = self.input }
  }
}

resource "terraform_data" "schema" {
  input            = "${var.directory}/schema.sql"
  triggers_replace = { server = terraform_data.server.id }

  depends_on = [terraform_data.credentials]

  provisioner "local-exec" {
    command     = "sleep ${var.pause} && echo 'create table orders (id serial primary key);' > \"$FILE\""
    environment = { FILE = self.input }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$FILE\""
    environment = { FILE = self.input }
  }
}

output "id" {
  value = terraform_data.schema.id
}

output "url" {
  value     = "postgres://shop:${var.password}@${terraform_data.server.output.address}/shop"
  sensitive = true
}
