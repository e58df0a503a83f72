//! Tests of the built binary and of whole layers, filed by behaviour.

mod architecture;
mod commands;
mod engine;
mod functions;
mod install;
mod language;
mod operations;
mod providers;
mod review;
mod state;
pub mod support;
