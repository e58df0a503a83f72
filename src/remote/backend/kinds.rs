//! The backends that planwalk has.

use planwalk_lang::diag::Diagnostic;

use super::{Kind, Result, Settings};

const KINDS: &[&Kind] = &[
    &super::azurerm::KIND,
    &super::gcs::KIND,
    &super::http::KIND,
    &super::inmem::KIND,
    &super::local::KIND,
    &super::pg::KIND,
    &super::s3::KIND,
];

/// The backends that only Terraform or OpenTofu has.
const LACKING: &[&str] = &["consul", "cos", "kubernetes", "oci", "oss", "remote"];

/// Fails for a name that is no backend in any of the tools.
pub fn check_exists(name: &str) -> Result<()> {
    if !LACKING.contains(&name) {
        kind(name)?;
    }
    Ok(())
}

/// The backend of that name. An unknown name is an error, and never falls back to local state.
pub fn kind(name: &str) -> Result<&'static Kind> {
    KINDS
        .iter()
        .copied()
        .find(|kind| kind.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            Diagnostic::error(format!("Unsupported backend {name:?}"))
                .detail(format!(
                    "planwalk keeps state in these backends: {}.",
                    names.join(", ")
                ))
                .help("Move the state to one of them with `terraform init -migrate-state`.")
        })
}

/// What a configuration without a backend block uses.
impl Default for Settings {
    fn default() -> Self {
        Settings::new(&super::local::KIND)
    }
}
