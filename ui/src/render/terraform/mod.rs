//! The Terraform layout. Programs search for its lines, so they are an interface.

pub(crate) mod phrases;
pub(super) mod plan;
pub(super) mod state;
mod values;
