//! Preparing a directory.

use super::{Invocation, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _invocation: &Invocation) -> Outcome {
    match command {}
}

pub struct HostRule;

impl HostRule {
    pub fn host(&self, _namespace: &str, _type_name: &str) -> &'static str {
        crate::addr::Provider::TERRAFORM_HOST
    }
}

pub fn host_rule(_invocation: &Invocation) -> HostRule {
    HostRule
}

pub fn offer_init(_invocation: &Invocation) -> bool {
    false
}
