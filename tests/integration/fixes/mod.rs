//! Fixes: edits that mend a plan.

mod adopt;
mod ask;
mod command;
mod config;
mod drift;
mod forget;
mod moves;
mod offers;
mod protect;
mod random_moves;
mod review;
mod workbench;
