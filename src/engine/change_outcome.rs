//! How each planned change ended. This is decided here alone, and the views show what they are
//! sent.

use crate::graph::NodeStatus;

/// How a planned change ended, or one of its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeOutcome {
    Done,
    Failed,
    /// One half of a replacement happened and the other did not.
    HalfReplaced,
    /// The new object exists, but its creation or one of its provisioners failed.
    Tainted,
    /// Something that it waits for failed.
    Blocked,
    /// The apply was stopped first.
    Skipped,
    /// The provider was asked, and no answer was recorded.
    InDoubt,
}

impl ChangeOutcome {
    /// The outcome of a step that recorded none, from the walker's status.
    pub(super) fn of_silent_step(status: NodeStatus) -> Self {
        match status {
            NodeStatus::Blocked => Self::Blocked,
            NodeStatus::Unfinished => Self::Skipped,
            NodeStatus::Done | NodeStatus::Failed => Self::InDoubt,
        }
    }

    /// The outcome of a replacement, from those of its two steps.
    pub(super) fn of_replacement(create: Self, destroy: Self) -> Self {
        match (create, destroy) {
            (Self::Done, Self::Done) => Self::Done,
            (Self::InDoubt, _) | (_, Self::InDoubt) => Self::InDoubt,
            (Self::Tainted, _) => Self::Tainted,
            (Self::Done, _) | (_, Self::Done) => Self::HalfReplaced,
            (Self::Failed, _) | (_, Self::Failed) => Self::Failed,
            (Self::Blocked, _) | (_, Self::Blocked) => Self::Blocked,
            _ => Self::Skipped,
        }
    }
}
