variable "generation" { default = 1 }

module "m" {
  source     = "./m"
  for_each   = toset(["a", "b"])
  generation = var.generation
}

resource "terraform_data" "base" {
  triggers_replace = var.generation
}

resource "terraform_data" "top" {
  input = terraform_data.base.id
}
