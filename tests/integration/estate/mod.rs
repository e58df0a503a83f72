//! Many root modules in one command.

mod chain;
mod random;
mod runs;
mod saved_plans;
mod views;
