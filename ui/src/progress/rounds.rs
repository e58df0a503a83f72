//! What the earlier rounds of a run have done, so that its last account covers them all.

use std::time::Duration;

use super::{ChangeOutcome, RootProgress, RunProgress, Tally};
use crate::document::Diagnostic;
use crate::estate::{EarlierFailure, Standing};
use crate::review::Counts;

#[derive(Default)]
pub(super) struct EarlierRounds {
    count: usize,
    /// The apply that has just ended is one of them, and is not counted yet.
    is_one_ending: bool,
    tally: Tally,
    took: Duration,
    /// Every root that they had, as the last of them left it.
    roots: Vec<RootProgress>,
}

/// One root's part in them.
#[derive(Clone, Default)]
pub(crate) struct EarlierPart {
    pub tally: Tally,
    /// The changes that were made.
    pub counts: Counts,
    pub failure: Option<EarlierFailure>,
}

impl Diagnostic {
    /// The same error, for showing again after its own round.
    pub(crate) fn recalled_from(&self, round: usize) -> Self {
        Self {
            summary: format!("{} (in round {round})", self.summary),
            ..self.clone()
        }
    }
}

impl RunProgress {
    /// How many rounds came before the current plan.
    pub(crate) fn rounds_before(&self) -> usize {
        self.earlier.count
    }

    /// Whether a further round has been announced, and its plan has not begun.
    pub(crate) fn is_between_rounds(&self) -> bool {
        self.earlier.is_one_ending
    }

    /// Whether this round, even if all of it is applied, leaves something for another.
    pub(crate) fn needs_further_round(&self) -> bool {
        self.deferred_count() > 0 || self.has_postponed_roots() || self.is_between_rounds()
    }

    /// The calls that have succeeded in every round that has ended.
    pub(crate) fn whole_tally(&self) -> Tally {
        let mut tally = self.earlier.tally;
        if let Some((_, summary)) = &self.finished {
            tally += summary.tally;
        }
        tally
    }

    /// How long the applies of all rounds have taken.
    pub(crate) fn whole_elapsed(&self) -> Duration {
        self.earlier.took + self.elapsed()
    }

    pub fn earlier_failures(&self) -> Vec<EarlierFailure> {
        let parts = self.roots().iter().map(|root| &root.earlier);
        parts.filter_map(|part| part.failure.clone()).collect()
    }

    pub(super) fn announce_round(&mut self) {
        self.earlier.is_one_ending = true;
    }

    /// What the next plan comes after. One that somebody asks for after an apply starts afresh.
    pub(super) fn take_earlier_rounds(&mut self) -> EarlierRounds {
        let earlier = std::mem::take(&mut self.earlier);
        let (Some(apply), Some((_, summary))) = (&self.apply, &self.finished) else {
            return earlier;
        };
        if !earlier.is_one_ending {
            return EarlierRounds::default();
        }
        let round = earlier.count + 1;
        let mut tally = earlier.tally;
        tally += summary.tally;
        let mut roots = Vec::new();
        for root in self.roots() {
            let is_done = |id: &usize| summary.outcomes[*id] == ChangeOutcome::Done;
            let mut part = root.earlier.clone();
            part.tally += root.tally(apply);
            for id in root.changes.clone().filter(is_done) {
                if apply.why_set_aside(id).is_none() {
                    part.counts.add(apply.changes[id].effect());
                }
            }
            if !matches!(root.standing, Standing::Applied | Standing::Postponed) {
                let name = &root.name.full;
                let errors = self.errors().filter(|it| it.root.as_ref() == Some(name));
                part.failure.get_or_insert_with(|| EarlierFailure {
                    root: name.clone(),
                    round,
                    undone: root.changes.clone().filter(|id| !is_done(id)).count(),
                    errors: errors.map(|error| error.recalled_from(round)).collect(),
                });
            }
            let mut kept = RootProgress::new(root.name.clone());
            (kept.standing, kept.result) = (root.standing.clone(), root.result.clone());
            kept.earlier = part;
            roots.push(kept);
        }
        EarlierRounds {
            count: round,
            is_one_ending: false,
            tally,
            took: earlier.took + self.elapsed(),
            roots,
        }
    }

    /// Gives the roots of a new round their past.
    pub(super) fn recall_roots(&mut self) {
        for root in self.roots.iter_mut().flatten() {
            let mut earlier = self.earlier.roots.iter();
            if let Some(was) = earlier.find(|it| it.name.full == root.name.full) {
                root.earlier = was.earlier.clone();
                root.result = was.result.clone().filter(|it| !it.succeeded);
            }
        }
    }

    /// Brings into an apply's account the roots that are finished, and the errors of those that failed.
    pub(super) fn add_earlier_roots(&mut self) {
        for failure in self.earlier_failures() {
            self.diagnostics.extend(failure.errors);
        }
        let Some(roots) = &mut self.roots else {
            return;
        };
        let mut finished = std::mem::take(&mut self.earlier.roots);
        finished.retain(|was| roots.iter().all(|it| it.name.full != was.name.full));
        roots.extend(finished);
    }
}
