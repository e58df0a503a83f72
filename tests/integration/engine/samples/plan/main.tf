variable "generation" { default = 1 }

resource "terraform_data" "replaced" {
  for_each         = toset(["a"])
  triggers_replace = var.generation
}

resource "terraform_data" "updated" {
  input = { id = "id-${terraform_data.replaced["a"].id}", token = sensitive("hunter2") }
}

resource "terraform_data" "dropped" {
  count = var.generation == 1 ? 1 : 0
}

output "generation" { value = var.generation }
