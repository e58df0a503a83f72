# A private certificate authority and a certificate for each service, written under out/.
# It uses real providers, so run `planwalk init` first. It needs no cloud account.

terraform {
  required_providers {
    local  = { source = "hashicorp/local", version = "~> 2.5" }
    random = { source = "hashicorp/random", version = "~> 3.6" }
    tls    = { source = "hashicorp/tls", version = "~> 4.0" }
  }
}

variable "services" {
  description = "The services that get a certificate."
  type        = set(string)
  default     = ["api", "web"]
}

variable "generation" {
  description = "Raise it to replace the authority, and with it every certificate."
  type        = number
  default     = 1
}

resource "random_pet" "authority" {
  keepers = { generation = var.generation }
}

resource "tls_private_key" "authority" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"

  lifecycle {
    replace_triggered_by = [random_pet.authority]
  }
}

resource "tls_self_signed_cert" "authority" {
  private_key_pem       = tls_private_key.authority.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = 24 * 365
  allowed_uses          = ["cert_signing"]

  subject {
    common_name = "Example authority ${random_pet.authority.id}"
  }
}

resource "tls_private_key" "service" {
  for_each = var.services

  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_cert_request" "service" {
  for_each = tls_private_key.service

  private_key_pem = each.value.private_key_pem
  dns_names       = ["${each.key}.example.test"]

  subject {
    common_name = each.key
  }
}

resource "tls_locally_signed_cert" "service" {
  for_each = tls_cert_request.service

  cert_request_pem      = each.value.cert_request_pem
  ca_private_key_pem    = tls_private_key.authority.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.authority.cert_pem
  validity_period_hours = 24 * 90
  early_renewal_hours   = 24 * 30
  allowed_uses          = ["digital_signature", "server_auth"]
}

resource "local_file" "authority" {
  filename        = "${path.module}/out/authority.pem"
  content         = tls_self_signed_cert.authority.cert_pem
  file_permission = "0644"
}

resource "local_sensitive_file" "service" {
  for_each = var.services

  filename        = "${path.module}/out/${each.key}.pem"
  content         = "${tls_private_key.service[each.key].private_key_pem}${tls_locally_signed_cert.service[each.key].cert_pem}"
  file_permission = "0600"
}

output "expiry" {
  description = "When each certificate runs out."
  value       = { for name, certificate in tls_locally_signed_cert.service : name => certificate.validity_end_time }
}
