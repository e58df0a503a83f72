//! Plan and apply.

use super::{Invocation, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _invocation: &Invocation) -> Outcome {
    match command {}
}
