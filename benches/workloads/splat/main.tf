# n instances, of which half pick one of the others out of a splat.
variable "n" { default = 1000 }

resource "terraform_data" "subnet" {
  count = var.n / 2
  input = count.index
}

resource "terraform_data" "host" {
  count = var.n / 2
  input = element(terraform_data.subnet[*].id, count.index)
}
