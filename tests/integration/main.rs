//! Tests of the built binary and of whole layers, filed by behaviour.

mod architecture;
mod clients;
mod commands;
mod engine;
mod estate;
mod fixes;

mod install;

mod operations;
mod pipelines;
mod providers;
mod review;
mod state;
pub mod support;
