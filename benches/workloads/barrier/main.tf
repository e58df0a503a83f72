# n instances in two groups, where each of the second waits for all of the first.
variable "n" { default = 1000 }

resource "terraform_data" "first" {
  count = var.n / 2
}

resource "terraform_data" "second" {
  count      = var.n / 2
  depends_on = [terraform_data.first]
}
