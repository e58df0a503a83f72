variable "name" { type = string }
variable "directory" { type = string }
variable "release" { type = string }
variable "port" { type = number }
variable "replicas" { type = number }
variable "pause" { type = number }

variable "database" {
  description = "The database that this service is bound to, or null."
  type        = string
}

resource "terraform_data" "build" {
  input            = var.directory
  triggers_replace = { release = var.release }

  provisioner "local-exec" {
    command     = <<-EOT
      set -e
      mkdir -p "$DIR"
      echo "building $BUILD"
      sleep ${2 * var.pause}
      echo "$BUILD" > "$DIR/build.txt"
    EOT
    environment = { DIR = self.input, BUILD = "${var.name} ${var.release}" }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$DIR/build.txt\" && rmdir \"$DIR\""
    environment = { DIR = self.input }
  }
}

resource "terraform_data" "config" {
  input = "${var.directory}/config.json"

  triggers_replace = {
    build    = terraform_data.build.id
    database = var.database
    port     = var.port
  }

  provisioner "local-exec" {
    command     = "printf '%s\\n' \"$CONFIG\" > \"$FILE\""
    environment = { FILE = self.input, CONFIG = jsonencode(self.triggers_replace) }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$FILE\""
    environment = { FILE = self.input }
  }
}

resource "terraform_data" "replica" {
  count = var.replicas

  input            = "${var.directory}/replica-${count.index}.log"
  triggers_replace = { config = terraform_data.config.id }

  provisioner "local-exec" {
    command     = "sleep ${(count.index + 1) * var.pause} && echo 'listening on port ${var.port}' | tee \"$FILE\""
    environment = { FILE = self.input }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "rm -f \"$FILE\""
    environment = { FILE = self.input }
  }
}

output "url" {
  value = "http://localhost:${var.port}/${var.name}"
}
