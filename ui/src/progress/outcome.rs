//! How a change ended, and what that means for the real object.
//!
//! The engine decides every outcome, and sends them all when the apply ends. Until then, views
//! show only what has happened to each step.

use serde::{Deserialize, Serialize};

use super::{ApplyProgress, ChangeId, SetAside, StepId, StepResult, StepStatus, Stop, Verb};
use crate::estate::Standing;
use crate::text::escape;

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeOutcome {
    HalfReplaced,
    InDoubt,
    Tainted,
    Failed,
    Blocked,
    Skipped,
    Done,
}

impl ChangeOutcome {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::HalfReplaced => "HALF REPLACED",
            Self::InDoubt => "IN DOUBT",
            Self::Tainted => "tainted",
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
            Self::Done => "done",
        }
    }

    /// Whether the change started and did not end as planned.
    pub(crate) fn is_failure(self) -> bool {
        self < Self::Blocked
    }
}

impl SetAside {
    pub(super) fn outcome(&self) -> ChangeOutcome {
        match self {
            Self::Needless => ChangeOutcome::Done,
            Self::Root(Standing::Postponed | Standing::Stopped) => ChangeOutcome::Skipped,
            Self::Root(_) => ChangeOutcome::Blocked,
        }
    }

    pub(crate) fn label(&self) -> &'static str {
        match self {
            Self::Needless => "not needed",
            Self::Root(Standing::Postponed) => "postponed",
            Self::Root(_) => self.outcome().label(),
        }
    }

    fn explanation(&self) -> String {
        match self {
            Self::Needless => {
                "It was not needed, once the roots before its own were applied.".into()
            }
            Self::Root(standing) => {
                let reason = standing.reason().unwrap_or_default();
                format!("It never started. {}", escape(&reason))
            }
        }
    }
}

const BLOCKED: &str = "It never started, because something that it needs failed.";
const REJECTED: &str = "The call succeeded, but a check on its result failed.";

impl ApplyProgress {
    /// The outcomes of a run whose engine never reported any: one that was left by a second
    /// interrupt, or one that is read from a JSON log. They are pieced together from the steps.
    pub(super) fn outcomes_without_engine(&self, stop: Option<Stop>) -> Vec<ChangeOutcome> {
        let outcome = |change: ChangeId| {
            let steps = self.steps_of(change);
            let statuses: Vec<_> = steps.iter().map(|step| self.steps[*step].status).collect();
            let has = |result| statuses.contains(&StepStatus::Ended(result));
            let is_done = |status: &StepStatus| *status == StepStatus::Ended(StepResult::Done);
            let is_blocked = |status: &StepStatus| matches!(status, StepStatus::Blocked(_));
            if statuses.iter().all(is_done) {
                ChangeOutcome::Done
            } else if has(StepResult::InDoubt) {
                ChangeOutcome::InDoubt
            } else if has(StepResult::Tainted) {
                ChangeOutcome::Tainted
            } else if has(StepResult::Done) && !has(StepResult::Rejected) {
                ChangeOutcome::HalfReplaced
            } else if has(StepResult::Failed) || has(StepResult::Rejected) {
                ChangeOutcome::Failed
            } else if stop.is_none() || statuses.iter().any(is_blocked) {
                // A log has no dependencies. If nobody stopped the run, a failure must have.
                ChangeOutcome::Blocked
            } else {
                ChangeOutcome::Skipped
            }
        };
        (0..self.changes.len()).map(outcome).collect()
    }

    /// The other change whose failure keeps a step of this one from starting.
    pub(crate) fn blocker(&self, change: ChangeId) -> Option<ChangeId> {
        self.steps_of(change)
            .into_iter()
            .find_map(|step| match self.steps[step].status {
                StepStatus::Blocked(by) => Some(self.steps[by].work?.0).filter(|by| *by != change),
                _ => None,
            })
    }

    /// For the second step of a replacement, what the first did, if it has completed.
    pub(crate) fn completed_before(&self, step: StepId) -> Option<Verb> {
        let (change, _) = self.steps[step].work?;
        match self.steps_of(change)[..] {
            [first, second] if second == step && self.is_done(first) => self.verb(first),
            _ => None,
        }
    }

    fn is_done(&self, step: StepId) -> bool {
        self.steps[step].status == StepStatus::Ended(StepResult::Done)
    }

    /// What an outcome means for the real object, and what to do about it.
    pub(crate) fn explain(&self, change: ChangeId, outcome: ChangeOutcome) -> String {
        if let Some(why) = self.why_set_aside(change) {
            return why.explanation();
        }
        let step = self
            .steps_of(change)
            .into_iter()
            .find(|step| !self.is_done(*step));
        let verb = step.and_then(|step| self.verb(step));
        let status = step.map(|step| self.steps[step].status);
        let was_rejected = status == Some(StepStatus::Ended(StepResult::Rejected));
        let sentence = match outcome {
            ChangeOutcome::Failed | ChangeOutcome::HalfReplaced if was_rejected => REJECTED,
            ChangeOutcome::HalfReplaced => second_step_undone(verb),
            ChangeOutcome::InDoubt => no_reply(verb),
            ChangeOutcome::Tainted => tainted(step.and_then(|step| self.completed_before(step))),
            ChangeOutcome::Failed => self.failed_call(change, verb),
            ChangeOutcome::Blocked => BLOCKED,
            ChangeOutcome::Skipped => "It never started, because the run was stopped.",
            ChangeOutcome::Done => "Done as planned.",
        };
        self.naming_blocker(sentence, change)
    }

    /// The same for a step that failed or is blocked, while the apply goes on.
    pub(crate) fn explain_step(&self, step: StepId) -> String {
        let Some((change, verb)) = self.steps[step].work else {
            return String::new();
        };
        if let Some(why) = self.why_set_aside(change) {
            return why.explanation();
        }
        let before = self.completed_before(step);
        let sentence = match self.steps[step].status {
            StepStatus::Ended(StepResult::Rejected) => REJECTED,
            StepStatus::Ended(StepResult::InDoubt) => no_reply(Some(verb)),
            StepStatus::Ended(StepResult::Tainted) => tainted(before),
            _ if before.is_some() => second_step_undone(Some(verb)),
            StepStatus::Ended(_) => self.failed_call(change, Some(verb)),
            _ => BLOCKED,
        };
        self.naming_blocker(sentence, change)
    }

    fn failed_call(&self, change: ChangeId, verb: Option<Verb>) -> &'static str {
        match verb {
            Some(Verb::Create) if self.changes[change].action.is_replace() => {
                "No new object was reported. The old one still exists."
            }
            Some(Verb::Create) => "No new object was reported.",
            Some(Verb::Destroy) => "The object is still in the state.",
            Some(Verb::Update) => "The object may be partly updated.",
            _ => "Nothing was changed.",
        }
    }

    fn naming_blocker(&self, sentence: &str, change: ChangeId) -> String {
        match self.blocker(change) {
            Some(by) => format!("{sentence} Blocked by {}.", self.changes[by].address),
            None => sentence.to_owned(),
        }
    }
}

fn second_step_undone(verb: Option<Verb>) -> &'static str {
    match verb {
        Some(Verb::Create) => "The old object was destroyed. No new one exists.",
        _ => "The new object exists, and so does the old one. The next plan destroys the old.",
    }
}

fn no_reply(verb: Option<Verb>) -> &'static str {
    match verb {
        Some(Verb::Create) => {
            "No reply to the create was recorded, so the object may exist outside the state. \
             Look for it, and import it if it does."
        }
        _ => "No reply was recorded. The next plan's refresh shows what happened.",
    }
}

fn tainted(completed_before: Option<Verb>) -> &'static str {
    match completed_before {
        Some(Verb::Destroy) => {
            "The old object was destroyed. The new one exists but was not finished, \
             so the next plan replaces it."
        }
        _ => "The object exists but was not finished, so the next plan replaces it.",
    }
}
