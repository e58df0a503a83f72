# Collection functions on inputs of n elements.
variable "n" { default = 1000 }

locals {
  groups = [for i in range(var.n / 500) : [for j in range(500) : "name-${i}-${j}"]]
  names  = flatten(local.groups)
  others = [for name in local.names : "${name}0"]
}

resource "terraform_data" "sizes" {
  input = [
    length(distinct(concat(local.names, local.names))),
    length(merge([for name in local.names : { (name) = true }]...)),
    length(setunion(local.names, local.others)),
    length(setintersection(local.names, local.others)),
    length(setsubtract(local.names, local.others)),
  ]
}
