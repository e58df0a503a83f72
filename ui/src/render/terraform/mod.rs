//! The Terraform layout. Programs search for its lines, so they are an interface.

pub mod diagnostics;
pub mod next_step;
pub(crate) mod phrases;
pub(super) mod plan;
pub mod progress;
pub mod prompts;
pub(super) mod state;
mod values;

#[cfg(test)]
mod tests;
