variable "name" {}

variable "suffix" {
  default = ["x"]
}

output "name" {
  value = "${var.name}-${var.suffix[0]}"
}
