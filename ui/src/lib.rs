//! Everything that a person reads from planwalk. It knows nothing of the engine.
//!
//! This crate is a part of planwalk, and its interface may change in any release.

pub mod address;
pub mod app;
pub mod diagnostic;
pub mod document;
pub mod effect;
pub mod estate;
pub mod history;
pub mod parallel;
pub mod progress;
pub mod render;
pub mod review;
pub mod role;
pub mod text;
pub mod tty;

mod graph;
