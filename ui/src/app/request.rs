//! What a key can ask for, grouped by who acts on it.

use std::path::PathBuf;

use super::question::Question;
use crate::review::{Choice, EntryId, FixRequest};

/// What a screen makes of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    ShellEffect(ShellEffect),
    Interrupt(Interrupt),
    Decision(Decision),
    /// Plan again, and ask in the new review for the id of an object to adopt at this address.
    ReplanToAdopt(String),
}

/// Carried out by the shell. It never leaves this crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ShellEffect {
    /// Show a sentence in the footer until the next key.
    Notice(String),
    /// Put text on the clipboard. It holds no secret, unless the user has asked for that one.
    Copy(String),
    /// Open a source line in the user's editor.
    Edit { file: PathBuf, line: usize },
}

/// Acts at once on the walk that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    /// Start nothing more, and let running steps end.
    Drain,
    /// Also ask providers to stop. The second time, save the state and leave.
    Cancel,
}

/// What the command should do next. It takes these in order, between walks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Quit,
    /// Apply the plan with this id, which is the one on screen.
    Approve {
        plan: String,
    },
    /// Plan again from the files on disk. Refresh results are reused unless `refresh` is set.
    Replan {
        refresh: bool,
    },
    /// Plan again as with `-allow-deferral`, which the screen of a failed plan has offered.
    AllowDeferral,
    /// Plan a choice beside the current plan, and answer with the same ticket. It cancels any
    /// earlier preview.
    Preview {
        ticket: u64,
        choice: Choice,
    },
    CancelPreview,
    /// Make the plan of this preview the current one.
    ConfirmPreview {
        ticket: u64,
    },
    /// Evaluate or complete an expression, after those that were asked before.
    Ask(Question),
    /// Give up on every question that has no reply yet.
    StopAsking,
    WritePlan(PathBuf),
    WriteMarkdown(PathBuf),
    Fix(FixDecision),
    /// Plan again if a file is no longer as the plan read it.
    CheckFiles,
    /// Release the lock, which a stopped process could not, and then suspend the screen.
    Suspend,
    /// Keep trying to take the lock that another run holds.
    WaitForLock,
    /// Remove another run's lock, if it still has this ID.
    ForceUnlock {
        id: String,
    },
    /// Go back to the review, rather than wait for the lock that its approval needs.
    WithdrawApproval,
}

/// An answer comes with the ticket of its request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FixDecision {
    /// Say which fixes there are for these changes, and for the plan.
    List {
        ticket: u64,
        selected: Vec<EntryId>,
    },
    /// Plan a fix beside the current plan. It cancels any earlier preview.
    Preview {
        ticket: u64,
        request: FixRequest,
    },
    Cancel,
    /// Write the fix of this preview, and plan again.
    Confirm {
        ticket: u64,
    },
    /// Take back the last fix, and plan again.
    Undo,
}

impl FixDecision {
    pub(super) fn ends_dialog(&self) -> bool {
        !matches!(self, Self::List { .. } | Self::Preview { .. })
    }
}

/// What one key asks of the command. The decision must be delivered before the interrupt, so that
/// the command knows that it is to quit by the time that its walk stops.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Response {
    pub decision: Option<Decision>,
    pub interrupt: Option<Interrupt>,
}

impl From<ShellEffect> for Request {
    fn from(effect: ShellEffect) -> Self {
        Self::ShellEffect(effect)
    }
}

impl From<Interrupt> for Request {
    fn from(interrupt: Interrupt) -> Self {
        Self::Interrupt(interrupt)
    }
}

impl From<Decision> for Request {
    fn from(decision: Decision) -> Self {
        Self::Decision(decision)
    }
}

impl From<FixDecision> for Request {
    fn from(decision: FixDecision) -> Self {
        Decision::Fix(decision).into()
    }
}
