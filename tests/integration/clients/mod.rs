//! Real programs that drive Terraform, with planwalk in its place.

mod ansible;
mod compliance;
mod terragrunt;

const PLANWALK: &str = env!("CARGO_BIN_EXE_planwalk");
