resource "terraform_data" "first" {}

resource "terraform_data" "each" {
  for_each = toset([terraform_data.first.id])
  input    = "later"
}

output "keys" {
  value = keys(terraform_data.each)
}
