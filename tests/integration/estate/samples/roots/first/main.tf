resource "terraform_data" "first" {}

output "id" {
  value = terraform_data.first.id
}

output "secret" {
  value     = "hushhush"
  sensitive = true
}
