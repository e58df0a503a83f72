//! The engine's results as public documents, which the `ui` crate and other tools read.

pub mod configuration;
pub mod diagnostic;
pub mod events;
pub mod plan;
pub mod schema;
pub mod state;
