//! planwalk: a Terraform-compatible engine with a full-screen planner.
//!
//! The supported interface is the command line. This library exists for the binary and the
//! project's own tests.

#[doc(hidden)]
pub mod cli;
mod report;
