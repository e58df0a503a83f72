//! planwalk: a Terraform-compatible engine with a full-screen planner.
//!
//! The supported interface is the command line. The modules are public only so that the
//! project's tests, benchmarks and fuzz targets can reach them. They are listed lowest layer
//! first, and each imports only from those above it.

#[doc(hidden)]
pub mod diag;

#[doc(hidden)]
pub mod addr;

#[doc(hidden)]
pub mod value;

#[doc(hidden)]
pub mod schema;

#[doc(hidden)]
pub mod syntax;

#[doc(hidden)]
pub mod eval;

#[doc(hidden)]
pub mod config;

#[doc(hidden)]
pub mod state;

#[doc(hidden)]
pub mod backend;

#[doc(hidden)]
pub mod provider;

#[doc(hidden)]
pub mod provisioner;

#[doc(hidden)]
pub mod install;

#[doc(hidden)]
pub mod change;

#[doc(hidden)]
pub mod plan;

#[doc(hidden)]
pub mod graph;

#[doc(hidden)]
pub mod engine;

#[doc(hidden)]
pub mod testing;

#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub mod cli;
