output "front_page" {
  description = "Open this file in a browser."
  value       = terraform_data.front_page.output
}

output "services" {
  description = "Where each service would listen."
  value       = { for name, service in module.service : name => service.url }
}

output "database_url" {
  description = "How to reach the database, password included."
  value       = module.database.url
  sensitive   = true
}
