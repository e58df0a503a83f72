//! The Terraform layout. Programs search for its lines, so they are an interface.

pub(crate) mod phrases;
