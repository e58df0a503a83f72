# One resource with n blocks in a set. Planning it makes no API call.
variable "n" { default = 1000 }

provider "aws" {
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}

resource "aws_security_group" "wide" {
  name = "wide"

  dynamic "ingress" {
    for_each = flatten([for i in range(var.n / 100) : [for j in range(100) : 100 * i + j]])
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}
