//! The Terraform language: source texts, values, expressions, configuration and state.
//!
//! This crate starts no provider and opens no connection. It is a part of planwalk, and its
//! interface may change in any release.

pub mod addr;
pub mod config;
pub mod diag;
pub mod eval;
pub mod patch;
pub mod schema;
pub mod state;
pub mod syntax;
pub mod system;
pub mod value;

#[cfg(test)]
mod test_support;
