//! An estate as data.

use std::path::Path;

use planwalk_lang::diag::{Diagnostics, Span};
use planwalk_remote::backend::DEFAULT_WORKSPACE;

use super::StatePlace;
use crate::cli::flags::VariableFlags;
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
    /// A `[[workspace]]` section names it for this directory.
    pub is_workspace_listed: bool,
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
    /// What could be loaded in spite of a missing variable or backend, which is enough to find links.
    pub(super) partly_loaded: Option<ConfigAndInputs>,
    /// The `terraform_remote_state` instances whose state is known only while planning.
    pub unresolved: Vec<String>,
    /// The kind of its backend, if the state's place is unknown or only taken from the block.
    pub(super) unplaced_backend: Option<String>,
    /// Such roots that nothing is known to read, if this one reads a state that may be theirs.
    pub may_read: Vec<RootId>,
}

impl Root {
    pub(crate) fn name_of(path: &str, workspace: &str) -> String {
        match workspace {
            DEFAULT_WORKSPACE => path.to_owned(),
            _ => format!("{path}@{workspace}"),
        }
    }

    /// The `-root` pattern that selects this root and no other.
    pub(crate) fn pattern(&self) -> String {
        format!("{}@{}", self.path, self.workspace)
    }

    pub(crate) fn dir(&self) -> &Path {
        self.project.environment.dir()
    }

    /// Whether enough is known of the root to say what it reads and who reads it.
    pub(crate) fn is_linked(&self) -> bool {
        self.partly_loaded.is_some() && self.state.is_some()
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
    /// About the estate as a whole, such as a directory that was left out. The command prints them.
    pub warnings: Diagnostics,
}

impl Estate {
    pub(crate) fn selected(&self) -> impl Iterator<Item = &Root> {
        self.roots.iter().filter(|root| root.is_selected)
    }
}
