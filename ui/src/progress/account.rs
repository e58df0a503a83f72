//! How every planned change ended. The result screen, plain text and Markdown all tell this.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Apply, ChangeId, End, Status, StepId, Tally, Verb};
use crate::document::Action;

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    HalfReplaced,
    InDoubt,
    Tainted,
    Failed,
    Blocked,
    Skipped,
    Done,
}

impl Outcome {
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
    pub troubles: Vec<(ChangeId, Outcome)>,
    /// Changes that never started, under the one of `troubles` that blocked them.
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
    pub(super) fn new(apply: &Apply, stopped: bool) -> Self {
        let mut account = Self::default();
        for change in 0..apply.changes.len() {
            match (apply.outcome(change), apply.blocker(change)) {
                (Outcome::Done, _) => account.done.push(change),
                (Outcome::Blocked, Some(by)) => account.blocked.entry(by).or_default().push(change),
                (Outcome::Skipped, _) if stopped => account.skipped.push(change),
                (Outcome::Blocked | Outcome::Skipped, _) => account.blocked_by_error.push(change),
                (outcome, _) => account.troubles.push((change, outcome)),
            }
        }
        account
            .troubles
            .sort_by_key(|(change, outcome)| (*outcome, *change));
        let imported = account
            .done
            .iter()
            .filter(|id| apply.changes[**id].importing.is_some());
        account.tally.import = imported.count();
        let rejected = apply
            .failed
            .iter()
            .filter(|step| apply.steps[**step].status == Status::Ended(End::Rejected));
        let called = apply
            .done
            .iter()
            .chain(rejected)
            .filter(|step| apply.steps[**step].started.is_some());
        called
            .filter_map(|step| apply.verb(*step))
            .for_each(|verb| account.tally.count(verb));

        let ended = apply.done.iter().chain(&apply.failed).copied();
        account.slowest = ended
            .filter(|step| apply.steps[*step].took >= Duration::from_secs(1))
            .collect();
        account
            .slowest
            .sort_by_key(|step| (std::cmp::Reverse(apply.steps[*step].took), *step));
        account.slowest.truncate(SLOWEST_SHOWN);
        account
    }

    /// `22 done, 1 half replaced, 1 blocked`.
    pub fn counts(&self) -> String {
        let mut counts = BTreeMap::<Outcome, usize>::new();
        for (_, outcome) in &self.troubles {
            *counts.entry(*outcome).or_default() += 1;
        }
        let blocked = self.blocked.values().map(Vec::len).sum::<usize>();
        counts.insert(Outcome::Blocked, blocked + self.blocked_by_error.len());
        counts.insert(Outcome::Skipped, self.skipped.len());
        let mut parts = vec![format!("{} done", self.done.len())];
        for (outcome, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            parts.push(format!("{count} {}", outcome.label().to_lowercase()));
        }
        parts.join(", ")
    }
}

impl Apply {
    /// How a change stands if nothing more happens.
    pub fn outcome(&self, change: ChangeId) -> Outcome {
        if let Some(outcome) = self.outcomes.get(change) {
            return *outcome;
        }
        let steps = self.steps_of(change);
        let count = |wanted: &dyn Fn(Status) -> bool| {
            steps
                .iter()
                .filter(|step| wanted(self.steps[**step].status))
                .count()
        };
        let ended = |end| count(&|status| status == Status::Ended(end));
        match ended(End::Done) {
            done if done == steps.len() => Outcome::Done,
            _ if ended(End::InDoubt) > 0 => Outcome::InDoubt,
            _ if ended(End::Tainted) > 0 => Outcome::Tainted,
            1.. if ended(End::Rejected) == 0 => Outcome::HalfReplaced,
            _ if ended(End::Failed) + ended(End::Rejected) > 0 => Outcome::Failed,
            _ if count(&|status| matches!(status, Status::Blocked(_))) > 0 => Outcome::Blocked,
            _ => Outcome::Skipped,
        }
    }

    /// The other change whose failure keeps a step of this one from starting.
    pub fn blocker(&self, change: ChangeId) -> Option<ChangeId> {
        self.steps_of(change)
            .into_iter()
            .find_map(|step| match self.steps[step].status {
                Status::Blocked(by) => Some(self.steps[by].work?.0).filter(|by| *by != change),
                _ => None,
            })
    }

    /// What an outcome means for the real object, and what to do about it.
    pub fn explain(&self, change: ChangeId, outcome: Outcome) -> String {
        let action = self.changes[change].action;
        let step = (self.steps_of(change).into_iter())
            .find(|step| self.steps[*step].status != Status::Ended(End::Done));
        let rejected =
            step.is_some_and(|step| self.steps[step].status == Status::Ended(End::Rejected));
        let sentence = match (outcome, step.and_then(|step| self.verb(step))) {
            (Outcome::Failed | Outcome::HalfReplaced, _) if rejected => {
                "The call succeeded and is recorded, but a check on its result failed."
            }
            (Outcome::HalfReplaced, Some(Verb::Create)) => {
                "The old object was destroyed. No new one exists."
            }
            (Outcome::HalfReplaced, _) => {
                "The new object exists, and so does the old one. The next plan destroys the old."
            }
            (Outcome::InDoubt, Some(Verb::Create)) => {
                "No reply to the create was recorded, so the object may exist outside the state. \
                 Look for it, and import it if it does."
            }
            (Outcome::InDoubt, _) => {
                "No reply was recorded. The next plan's refresh shows what happened."
            }
            (Outcome::Tainted, _) if action == Action::DeleteThenCreate => {
                "The old object was destroyed. The new one exists but was not finished, \
                 so the next plan replaces it."
            }
            (Outcome::Tainted, _) => {
                "The object exists but was not finished, so the next plan replaces it."
            }
            (Outcome::Failed, Some(Verb::Create)) if action.is_replace() => {
                "No new object was reported. The old one still exists."
            }
            (Outcome::Failed, Some(Verb::Create)) => "No new object was reported.",
            (Outcome::Failed, Some(Verb::Destroy)) => "The object is still in the state.",
            (Outcome::Failed, Some(Verb::Update)) => "The object may be partly updated.",
            (Outcome::Failed, _) => "Nothing was changed.",
            (Outcome::Blocked, _) => "It never started, because something that it needs failed.",
            (Outcome::Skipped, _) => "It never started, because the run was stopped.",
            (Outcome::Done, _) => "Done as planned.",
        };
        match self.blocker(change) {
            Some(by) => format!("{sentence} Blocked by {}.", self.changes[by].address),
            None => sentence.to_owned(),
        }
    }
}
