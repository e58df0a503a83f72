# One resource of a real provider with n blocks in a set.
variable "n" { default = 1000 }

resource "archive_file" "bundle" {
  type        = "zip"
  output_path = "bundle.zip"

  dynamic "source" {
    for_each = flatten([for i in range(var.n / 100) : [for j in range(100) : "${i}/${j}.txt"]])
    content {
      filename = source.value
      content  = source.value
    }
  }
}
