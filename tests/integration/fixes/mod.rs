//! Fixes: edits that mend a plan.

mod adopt;
mod command;
mod config;
mod drift;
mod forget;
mod offers;
mod protect;
mod review;
