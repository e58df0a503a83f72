variable "generation" {}

resource "terraform_data" "first" {
  triggers_replace = var.generation
}

resource "terraform_data" "second" {
  triggers_replace = terraform_data.first.id

  lifecycle {
    create_before_destroy = true
  }
}
