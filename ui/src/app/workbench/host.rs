//! What the workbench asks of its command, and what it is told. The screen decides nothing about
//! an edit: it shows what the command has worked out.

use std::collections::BTreeMap;

use crate::document::{Change, Destination, Diagnostic, Doubt, Location};
use crate::review::StoredState;

/// Carries out tasks beside the screen. No method may block.
pub trait Host {
    /// Drops any task that is under way, whose answers are then never given, unless this only ends
    /// its wait.
    fn start(&mut self, task: Task);

    fn next_answer(&mut self) -> Option<Answer>;

    /// Ctrl-C during a write, which counts as a signal.
    fn interrupt(&mut self);
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// Read this workspace's state.
    Load(String),
    ListWorkspaces,
    FindSources,
    Preview(Edit),
    /// Store what was last previewed.
    Store,
    /// Like `Store`, with no limit to the wait for the lock.
    StoreWhenFree,
    /// End the wait for the lock. The task goes on to its answer, since it may just have got it.
    StopWaiting,
    Cancel,
}

/// An address is that of an instance, a resource or a module.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Move {
        from: String,
        to: String,
    },
    Remove(String),
    Taint(String),
    Untaint(String),
    Refresh {
        address: String,
        deposed: Option<String>,
    },
    Undo,
}

pub enum Answer {
    Loaded(Box<Snapshot>),
    Workspaces(Vec<String>),
    Sources(Sources),
    Previewed(Box<EditPreview>),
    /// Follows a preview that says that it will.
    Planned(Section),
    /// With who holds it.
    WaitingForLock(String),
    Writing,
    /// Another run has the lock. The edit can still be stored.
    Locked(Outcome),
    /// The end of a task that has nothing else to give. A write brings the state as it is now.
    Ended(Outcome, Option<Box<Snapshot>>),
}

/// Where each module call, resource and output is declared, by its address without keys.
pub type Sources = Result<BTreeMap<String, Location>, Vec<Diagnostic>>;

/// One workspace's state, as it was read.
pub struct Snapshot {
    pub title: String,
    pub destination: Destination,
    /// The workspace that other commands use.
    pub selected_workspace: String,
    pub is_protected: bool,
    /// Whether this workspace has been edited here, and that is not yet undone.
    pub has_edit_to_undo: bool,
    pub state: StoredState,
    pub doubts: Vec<Doubt>,
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct EditPreview {
    pub title: String,
    /// What a refresh found.
    pub change: Option<Change>,
    pub sections: Vec<Section>,
    /// Whether [`Answer::Planned`] will follow.
    pub is_being_planned: bool,
    /// What must be typed in place of `yes`.
    pub protected_name: Option<String>,
}

/// A sentence, and the list that it introduces.
#[derive(Clone, Debug, Default)]
pub struct Section {
    pub text: String,
    /// The list's heading, where it stands apart from the sentence.
    pub list_name: &'static str,
    pub list: Vec<String>,
    pub is_warning: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub title: String,
    pub sentences: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The address to put the cursor on.
    pub address: Option<String>,
}

impl Snapshot {
    pub fn of(state: StoredState) -> Self {
        Self {
            title: String::new(),
            destination: Destination::default(),
            selected_workspace: String::new(),
            is_protected: false,
            has_edit_to_undo: false,
            state,
            doubts: Vec::new(),
            sources: Ok(BTreeMap::new()),
            warnings: Vec::new(),
        }
    }
}

impl Section {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self {
            is_warning: true,
            ..Self::new(text)
        }
    }

    pub fn listing(self, list_name: &'static str, list: Vec<String>) -> Self {
        Self {
            list_name,
            list,
            ..self
        }
    }
}
