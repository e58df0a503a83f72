//! What the integration tests share: a sandbox for the real binary, the fake provider's controls,
//! and the optional tools.
//!
//! A test that needs an optional tool is marked `#[ignore = "needs scripts/install-test-tools"]`.
//! `cargo test -- --include-ignored` runs it, and it fails if the tool is missing.

mod fake;
mod moto;
mod output;
mod process;
mod sandbox;
pub mod tools;

pub use fake::Fake;
pub use moto::Moto;
pub use output::Output;
pub use process::{Running, send_signal};
pub use sandbox::{Sandbox, wait_until};
