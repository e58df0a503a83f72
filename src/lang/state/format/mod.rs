//! Terraform's state format 4, and a reader for the formats before it.

mod document;
mod doubts;
mod legacy;
mod read;
mod record;
mod text;
mod values;
mod write;

pub(super) use document::ObjectDocument;
pub(super) use doubts::DoubtDocument;
pub(super) use read::Reader;
pub use read::decode;
pub(super) use write::{Writer, checksum_without_own_keys};
pub use write::{encode, encode_compact};

const VERSION: u64 = 4;

/// Stands as `terraform_version`, which the other tools refuse unless it is a version number.
pub const TERRAFORM_VERSION: &str = "1.15.0";

#[cfg(test)]
mod tests;
