//! An estate as data.

use std::sync::Arc;

use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;

use crate::cli::flags::{EstateFlags, VariableFlags};
use crate::cli::project::{ConfigAndInputs, Project};

/// An index into [`Estate::roots`].
pub(crate) type RootId = usize;

/// One root module in one workspace.
#[derive(Clone)]
pub(crate) struct Root {
    /// `PATH`, or `PATH@WORKSPACE` for a workspace other than the default.
    pub name: String,
    /// From the estate's directory, which is itself `.`.
    pub path: String,
    pub workspace: String,
    /// It has the root's directory, variables and workspace, and a started log of reads of its own.
    pub project: Project,
    /// The project file's variables files, and then what the command line gives to this root.
    pub variables: VariableFlags,
    /// Absent if the backend could not be worked out.
    pub state: Option<StatePlace>,
    /// Absent if loading gave an error.
    pub loaded: Option<ConfigAndInputs>,
    /// The errors and warnings of loading.
    pub diagnostics: Diagnostics,
    pub is_selected: bool,
}

/// Where a state is kept, in words that are the same whichever root asks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StatePlace(String);

impl StatePlace {
    /// The state that a `terraform_remote_state` with these arguments reads from `environment`.
    pub(crate) fn of_remote_state(
        backend: &str,
        config: &Value,
        workspace: &str,
        environment: &Environment,
    ) -> Result<Self, Diagnostic> {
        todo!()
    }
}

/// The downstream root is applied after the upstream one, and destroyed before it.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub upstream: RootId,
    pub downstream: RootId,
    pub reason: LinkReason,
}

#[derive(Clone, Debug)]
pub(crate) enum LinkReason {
    /// This data source instance of the downstream root reads the upstream root's state.
    RemoteState {
        address: String,
        span: Option<Span>,
    },
    ProjectFile(Option<Span>),
}

#[derive(Clone)]
pub(crate) struct Estate {
    /// Sorted by name. Those that are not selected are here too.
    pub roots: Vec<Root>,
    pub links: Vec<Link>,
}

impl Estate {
    /// Finds, loads, links and selects the roots below the directory. A root that cannot be loaded
    /// is no error here, and keeps its own.
    pub(crate) fn load(
        project: &Project,
        flags: &EstateFlags,
        variables: &VariableFlags,
    ) -> Result<Self, Diagnostics> {
        todo!()
    }

    /// The roots that a saved plan names by path and workspace, in that order. They are selected,
    /// have their `state` and `variables`, and are neither loaded nor linked.
    pub(crate) fn open(
        project: &Project,
        roots: &[(String, String)],
        variables: &VariableFlags,
    ) -> Result<Self, Diagnostics> {
        todo!()
    }

    /// Every root, each after those upstream of it. A cycle is an error with the reason for each link.
    pub(crate) fn order(&self) -> Result<Vec<RootId>, Diagnostic> {
        todo!()
    }
}
