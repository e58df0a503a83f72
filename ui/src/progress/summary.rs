//! How every planned change ended. The result screen, plain text and Markdown all tell this.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{ApplyProgress, ChangeId, StepId, StepResult, StepStatus, Tally, Verb};
use crate::document::Action;

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    pub fn label(self) -> &'static str {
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
}

#[derive(Clone, Debug, Default)]
pub struct ApplySummary {
    /// Changes that went wrong themselves, the worst first.
    pub failures: Vec<(ChangeId, ChangeOutcome)>,
    /// Changes that never started, under the one of `failures` that blocked them.
    pub blocked: BTreeMap<ChangeId, Vec<ChangeId>>,
    /// Changes that never started, because of an error outside any change or in an unknown one.
    pub blocked_by_error: Vec<ChangeId>,
    pub skipped: Vec<ChangeId>,
    pub done: Vec<ChangeId>,
    pub slowest: Vec<StepId>,
    /// What was really done.
    pub tally: Tally,
}

const SLOWEST_SHOWN: usize = 5;

impl ApplySummary {
    /// `stopped` says that somebody asked for the run to end early.
    pub(super) fn new(apply: &ApplyProgress, stopped: bool) -> Self {
        let mut summary = Self::default();
        for change in 0..apply.changes.len() {
            match (apply.outcome(change), apply.blocker(change)) {
                (ChangeOutcome::Done, _) => summary.done.push(change),
                (ChangeOutcome::Blocked, Some(by)) => {
                    summary.blocked.entry(by).or_default().push(change)
                }
                (ChangeOutcome::Skipped, _) if stopped => summary.skipped.push(change),
                (ChangeOutcome::Blocked | ChangeOutcome::Skipped, _) => {
                    summary.blocked_by_error.push(change)
                }
                (outcome, _) => summary.failures.push((change, outcome)),
            }
        }
        summary
            .failures
            .sort_by_key(|(change, outcome)| (*outcome, *change));
        let imported = summary
            .done
            .iter()
            .filter(|id| apply.changes[**id].importing.is_some());
        summary.tally.import = imported.count();
        let rejected = apply
            .failed
            .iter()
            .filter(|step| apply.steps[**step].status == StepStatus::Ended(StepResult::Rejected));
        let called = apply
            .done
            .iter()
            .chain(rejected)
            .filter(|step| apply.steps[**step].started.is_some());
        called
            .filter_map(|step| apply.verb(*step))
            .for_each(|verb| summary.tally.count(verb));

        let ended = apply.done.iter().chain(&apply.failed).copied();
        summary.slowest = ended
            .filter(|step| apply.steps[*step].took >= Duration::from_secs(1))
            .collect();
        summary
            .slowest
            .sort_by_key(|step| (std::cmp::Reverse(apply.steps[*step].took), *step));
        summary.slowest.truncate(SLOWEST_SHOWN);
        summary
    }

    /// `22 done, 1 half replaced, 1 blocked`.
    pub fn counts(&self) -> String {
        let mut counts = BTreeMap::<ChangeOutcome, usize>::new();
        for (_, outcome) in &self.failures {
            *counts.entry(*outcome).or_default() += 1;
        }
        let blocked = self.blocked.values().map(Vec::len).sum::<usize>();
        counts.insert(
            ChangeOutcome::Blocked,
            blocked + self.blocked_by_error.len(),
        );
        counts.insert(ChangeOutcome::Skipped, self.skipped.len());
        let mut parts = vec![format!("{} done", self.done.len())];
        for (outcome, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            parts.push(format!("{count} {}", outcome.label().to_lowercase()));
        }
        parts.join(", ")
    }
}

impl ApplyProgress {
    /// How a change stands if nothing more happens.
    pub fn outcome(&self, change: ChangeId) -> ChangeOutcome {
        if let Some(outcome) = self.outcomes.get(change) {
            return *outcome;
        }
        let steps = self.steps_of(change);
        let count = |wanted: &dyn Fn(StepStatus) -> bool| {
            steps
                .iter()
                .filter(|step| wanted(self.steps[**step].status))
                .count()
        };
        let ended = |end| count(&|status| status == StepStatus::Ended(end));
        match ended(StepResult::Done) {
            done if done == steps.len() => ChangeOutcome::Done,
            _ if ended(StepResult::InDoubt) > 0 => ChangeOutcome::InDoubt,
            _ if ended(StepResult::Tainted) > 0 => ChangeOutcome::Tainted,
            1.. if ended(StepResult::Rejected) == 0 => ChangeOutcome::HalfReplaced,
            _ if ended(StepResult::Failed) + ended(StepResult::Rejected) > 0 => {
                ChangeOutcome::Failed
            }
            _ if count(&|status| matches!(status, StepStatus::Blocked(_))) > 0 => {
                ChangeOutcome::Blocked
            }
            _ => ChangeOutcome::Skipped,
        }
    }

    /// The other change whose failure keeps a step of this one from starting.
    pub fn blocker(&self, change: ChangeId) -> Option<ChangeId> {
        self.steps_of(change)
            .into_iter()
            .find_map(|step| match self.steps[step].status {
                StepStatus::Blocked(by) => Some(self.steps[by].work?.0).filter(|by| *by != change),
                _ => None,
            })
    }

    /// What an outcome means for the real object, and what to do about it.
    pub fn explain(&self, change: ChangeId, outcome: ChangeOutcome) -> String {
        let action = self.changes[change].action;
        let step = (self.steps_of(change).into_iter())
            .find(|step| self.steps[*step].status != StepStatus::Ended(StepResult::Done));
        let rejected = step
            .is_some_and(|step| self.steps[step].status == StepStatus::Ended(StepResult::Rejected));
        let sentence = match (outcome, step.and_then(|step| self.verb(step))) {
            (ChangeOutcome::Failed | ChangeOutcome::HalfReplaced, _) if rejected => {
                "The call succeeded and is recorded, but a check on its result failed."
            }
            (ChangeOutcome::HalfReplaced, Some(Verb::Create)) => {
                "The old object was destroyed. No new one exists."
            }
            (ChangeOutcome::HalfReplaced, _) => {
                "The new object exists, and so does the old one. The next plan destroys the old."
            }
            (ChangeOutcome::InDoubt, Some(Verb::Create)) => {
                "No reply to the create was recorded, so the object may exist outside the state. \
                 Look for it, and import it if it does."
            }
            (ChangeOutcome::InDoubt, _) => {
                "No reply was recorded. The next plan's refresh shows what happened."
            }
            (ChangeOutcome::Tainted, _) if action == Action::DeleteThenCreate => {
                "The old object was destroyed. The new one exists but was not finished, \
                 so the next plan replaces it."
            }
            (ChangeOutcome::Tainted, _) => {
                "The object exists but was not finished, so the next plan replaces it."
            }
            (ChangeOutcome::Failed, Some(Verb::Create)) if action.is_replace() => {
                "No new object was reported. The old one still exists."
            }
            (ChangeOutcome::Failed, Some(Verb::Create)) => "No new object was reported.",
            (ChangeOutcome::Failed, Some(Verb::Destroy)) => "The object is still in the state.",
            (ChangeOutcome::Failed, Some(Verb::Update)) => "The object may be partly updated.",
            (ChangeOutcome::Failed, _) => "Nothing was changed.",
            (ChangeOutcome::Blocked, _) => {
                "It never started, because something that it needs failed."
            }
            (ChangeOutcome::Skipped, _) => "It never started, because the run was stopped.",
            (ChangeOutcome::Done, _) => "Done as planned.",
        };
        match self.blocker(change) {
            Some(by) => format!("{sentence} Blocked by {}.", self.changes[by].address),
            None => sentence.to_owned(),
        }
    }
}
