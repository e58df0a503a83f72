//! Where one root stands in a run of its estate.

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
