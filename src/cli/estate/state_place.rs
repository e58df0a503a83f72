//! The name by which a root's state and a `terraform_remote_state` that reads it are matched.

use std::fmt;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;
use planwalk_remote::backend::{self, Settings};

/// Where a state is kept, in words that are the same whichever root asks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StatePlace(String);

impl StatePlace {
    /// The state that a `terraform_remote_state` with these arguments reads from `environment`.
    /// It is an error if an argument that chooses the state is unknown. Others may be.
    pub(crate) fn of_remote_state(
        backend: &str,
        config: &Value,
        workspace: &str,
        environment: &Environment,
    ) -> Result<Self, Diagnostic> {
        backend::remote_state_place(backend, config, workspace, environment).map(Self)
    }

    pub(super) fn of_backend(
        settings: &Settings,
        workspace: &str,
        environment: &Environment,
    ) -> Result<Self, Diagnostic> {
        settings.place(workspace, environment).map(Self)
    }
}

impl fmt::Display for StatePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
