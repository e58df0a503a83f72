//! Fixes: edits that mend a plan.

mod adopt;
mod command;
mod config;
mod forget;
mod offers;
mod review;
mod drift;
mod protect;
