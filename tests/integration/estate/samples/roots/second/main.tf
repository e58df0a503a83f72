data "terraform_remote_state" "first" {
  backend = "local"
  config  = { path = "../first/terraform.tfstate" }
}

resource "terraform_data" "second" {
  input = data.terraform_remote_state.first.outputs
}
