//! What the integration tests share: a sandbox for the real binary, the fake provider's controls,
//! and the optional tools.
//!
//! A test that needs an optional tool is marked `#[ignore = "needs scripts/install-test-tools"]`.
//! `cargo test -- --include-ignored` runs it, and it fails if the tool is missing.

mod fake;
mod kubernetes;
mod moto;
mod output;
mod process;
mod sandbox;
pub mod server;
pub mod state_server;
pub mod tools;

pub use fake::Fake;
pub use kubernetes::Kubernetes;
pub use moto::Moto;
pub use output::Output;
pub use process::{Running, is_running, send_signal};
pub use sandbox::{Sandbox, wait_until};

/// The seeds of a random test: `usual`, or a range such as `100..200` in `PLANWALK_SEEDS`.
pub fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(chosen) = std::env::var("PLANWALK_SEEDS") else {
        return usual;
    };
    let (first, end) = chosen.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn backend_block(kind: &str, arguments: &str) -> String {
    format!("terraform {{\n  backend {kind:?} {{\n{arguments}\n  }}\n}}\n")
}
