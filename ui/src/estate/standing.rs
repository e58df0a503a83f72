//! Where one root stands in a run of its estate.

use crate::role::Role;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Waiting,
    Planning,
    Planned,
    Applying,
    /// Every change of this round is made, if there was any, and the state is saved.
    Applied,
    /// Loading, planning or applying it gave an error.
    Failed,
    /// Another run has its lock.
    Locked,
    /// It was not started, because of this root, which failed or is locked.
    Blocked {
        by: String,
    },
    /// It was not applied, because it needs changes that the review did not show, or comes after a
    /// root that does. The next round has them.
    Postponed,
    /// The run was stopped before the root was finished.
    Stopped,
}

impl Standing {
    /// Its name in the JSON log, which cannot change.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Planning => "planning",
            Self::Planned => "planned",
            Self::Applying => "applying",
            Self::Applied => "applied",
            Self::Failed => "failed",
            Self::Locked => "locked",
            Self::Blocked { .. } => "blocked",
            Self::Postponed => "postponed",
            Self::Stopped => "stopped",
        }
    }

    pub(crate) fn label(&self) -> String {
        match self {
            Self::Failed => "FAILED".to_owned(),
            Self::Locked => "LOCKED".to_owned(),
            Self::Blocked { by } => format!("blocked by {by}"),
            _ => self.name().to_owned(),
        }
    }

    /// The label of a root that an earlier round, if one is given, has left so.
    pub(crate) fn label_since(&self, round: Option<usize>) -> String {
        match round {
            Some(round) => format!("{} in round {round}", self.label()),
            None => self.label(),
        }
    }

    pub(crate) fn role(&self) -> Role {
        match self {
            Self::Waiting => Role::Dim,
            Self::Planning | Self::Applying => Role::Running,
            Self::Planned | Self::Applied => Role::Success,
            Self::Failed | Self::Locked => Role::Error,
            Self::Blocked { .. } | Self::Postponed | Self::Stopped => Role::Warning,
        }
    }

    /// Whether the trouble starts in this root, and is not handed down by another.
    pub(crate) fn is_own_trouble(&self) -> bool {
        matches!(self, Self::Failed | Self::Locked)
    }

    /// Why a root has come to a halt short of its goal, if it has.
    pub(crate) fn reason(&self) -> Option<String> {
        Some(match self {
            Self::Failed => "The root gave an error.".to_owned(),
            Self::Locked => "Another run has the lock of the root's state.".to_owned(),
            Self::Blocked { by } => {
                format!("The root comes after {by}, which failed or is locked.")
            }
            Self::Postponed => "The root is left for the next round.".to_owned(),
            Self::Stopped => "The run was stopped before the root was finished.".to_owned(),
            _ => return None,
        })
    }
}
