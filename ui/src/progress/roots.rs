//! Where each root of an estate stands, as a run goes on.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::rounds::EarlierPart;
use super::{
    ApplyProgress, ApplyResult, Change, ChangeId, ChangeOutcome, RootEvent, RunProgress, SetAside,
    StepId, StepResult, StepStatus, Tally, between,
};
use crate::address::{self, Address};
use crate::document::{Deferral, Json};
use crate::estate::{RootName, Standing};

#[derive(Default)]
pub struct RootProgress {
    pub name: RootName,
    pub standing: Standing,
    /// The roots that it comes after.
    pub(crate) needs: Vec<usize>,
    /// Its part of the nodes of the plan's walk.
    pub nodes: Range<usize>,
    /// Its part of the changes of the apply.
    pub(crate) changes: Range<ChangeId>,
    /// Once its own apply has begun, the change that each of that apply's changes is.
    applied_changes: Option<Vec<Option<ChangeId>>>,
    pub(crate) result: Option<Arc<ApplyResult>>,
    /// How many of its changes wait for a later round.
    pub(crate) deferred: usize,
    /// Who holds its lock, while it waits for that.
    pub(crate) lock_wait: Option<String>,
    pub(crate) earlier: EarlierPart,
    began: Option<SystemTime>,
    ended: Option<SystemTime>,
}

impl RootProgress {
    pub(super) fn new(name: RootName) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        matches!(self.standing, Standing::Planning | Standing::Applying)
    }

    /// Its standing, with the round that left it so if that is an earlier one.
    pub(crate) fn label(&self) -> String {
        (self.standing).label_since(self.earlier.failure.as_ref().map(|it| it.round))
    }

    /// How long its apply has taken.
    pub(crate) fn took(&self, now: SystemTime) -> Option<Duration> {
        Some(between(self.began?, self.ended.unwrap_or(now)))
    }

    pub(crate) fn steps<'a>(&self, apply: &'a ApplyProgress) -> impl Iterator<Item = StepId> + 'a {
        self.changes.clone().flat_map(|id| apply.steps_of(id))
    }

    /// The calls of its apply that succeeded.
    pub(crate) fn tally(&self, apply: &ApplyProgress) -> Tally {
        let mut tally = Tally::default();
        for step in self.steps(apply) {
            let own = &apply.steps[step];
            if let (StepStatus::Ended(StepResult::Done | StepResult::Rejected), Some((_, verb))) =
                (own.status, own.work.filter(|_| own.started.is_some()))
            {
                tally.count(verb);
            }
        }
        for (id, outcome) in self.outcomes() {
            let is_imported = apply.changes[id].importing.is_some();
            tally.import += usize::from(is_imported && outcome == ChangeOutcome::Done);
        }
        tally
    }

    /// What its own apply says of each change.
    fn outcomes(&self) -> impl Iterator<Item = (ChangeId, ChangeOutcome)> {
        let outcomes = self.result.iter().flat_map(|result| &result.outcomes);
        let changes = self.applied_changes.iter().flatten();
        (changes.zip(outcomes)).filter_map(|(id, outcome)| Some(((*id)?, *outcome)))
    }

    /// `changes` are those that its apply makes, which may be fewer than were reviewed.
    fn begin_apply(&mut self, apply: &mut ApplyProgress, changes: &[Change]) {
        let key = |change: &Change| (change.address.clone(), change.deposed.clone());
        let mut reviewed: FxHashMap<_, _> = (self.changes.clone())
            .map(|id| (key(&apply.changes[id]), id))
            .collect();
        let mut ids = Vec::new();
        for change in changes {
            let id = reviewed.remove(&key(change));
            if let Some(id) = id {
                apply.narrow(id, change);
            }
            ids.push(id);
        }
        for id in reviewed.into_values() {
            apply.set_aside(id, SetAside::Needless);
        }
        self.applied_changes = Some(ids);
    }

    /// Accounts for the changes of a root that has ended without an apply.
    fn settle_if_never_begun(&self, apply: &mut ApplyProgress) {
        let why = match &self.standing {
            _ if self.applied_changes.is_some() => return,
            Standing::Applied => SetAside::Needless,
            standing if standing.reason().is_some() => SetAside::Root(standing.clone()),
            _ => return,
        };
        for id in self.changes.clone() {
            apply.set_aside(id, why.clone());
        }
    }
}

impl RunProgress {
    pub fn is_estate(&self) -> bool {
        self.roots.is_some()
    }

    /// The run of one root has none.
    pub fn roots(&self) -> &[RootProgress] {
        self.roots.as_deref().unwrap_or_default()
    }

    pub(crate) fn roots_that(&self, test: impl Fn(&Standing) -> bool) -> Vec<&str> {
        let roots = self.roots().iter().filter(|root| test(&root.standing));
        roots.map(|root| root.name.full.as_str()).collect()
    }

    pub(crate) fn has_postponed_roots(&self) -> bool {
        (self.roots().iter()).any(|root| root.standing == Standing::Postponed)
    }

    pub(super) fn fold_root(&mut self, at: usize, event: RootEvent, now: SystemTime) {
        let Some(root) = self.roots.as_mut().and_then(|roots| roots.get_mut(at)) else {
            return;
        };
        self.root_events += 1;
        root.lock_wait = None;
        match (event, &mut self.apply) {
            (RootEvent::Needs(needs), _) => root.needs = needs,
            (RootEvent::LockWait(holder), _) => root.lock_wait = holder,
            (RootEvent::Outline(nodes), _) => root.nodes = self.walk.add_outline(nodes),
            (RootEvent::Standing(standing), apply) => {
                // Somebody has asked for a new plan of every root.
                if standing == Standing::Planning {
                    (root.earlier.failure, root.result) = (None, None);
                }
                root.standing = standing;
                if !root.is_busy() {
                    self.walk.skip_pending(root.nodes.clone());
                }
                if let Some(apply) = apply {
                    root.settle_if_never_begun(apply);
                }
            }
            (RootEvent::Applying(changes), Some(apply)) => {
                root.began = Some(now);
                root.begin_apply(apply, &changes);
                apply.busy_roots += 1;
            }
            (RootEvent::Applied(result), Some(apply)) => {
                if result.succeeded {
                    apply.complete_waiting_of(root.changes.clone());
                }
                root.ended = Some(now);
                root.result = Some(result);
                apply.busy_roots = apply.busy_roots.saturating_sub(1);
            }
            (RootEvent::Applying(_) | RootEvent::Applied(_), None) => {}
        }
    }

    pub(super) fn share_out_deferred(&mut self, deferred: &[Deferral]) {
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        for root in deferred
            .iter()
            .filter_map(|it| address::root_name(&it.address))
        {
            *counts.entry(root).or_default() += 1;
        }
        for root in self.roots.iter_mut().flatten() {
            root.deferred = counts.get(root.name.full.as_str()).copied().unwrap_or(0);
        }
    }

    /// Gives each root its part of an apply that has just begun.
    pub(super) fn share_out_changes(&mut self) {
        let (Some(roots), Some(apply)) = (&mut self.roots, &mut self.apply) else {
            return;
        };
        fn prefix(change: &Change) -> &str {
            address::split_root(change.address.as_str()).0
        }
        let mut parts = FxHashMap::default();
        let mut start = 0;
        for run in apply.changes.chunk_by(|a, b| prefix(a) == prefix(b)) {
            parts.insert(Address::new(prefix(&run[0])), start..start + run.len());
            start += run.len();
        }
        for root in roots {
            let part = parts.remove(&root.name.address(&Address::default()));
            root.changes = part.unwrap_or_default();
            root.lock_wait = None;
            root.settle_if_never_begun(apply);
        }
    }

    /// A root that is not through when the apply ends must not pass for one that is.
    pub(super) fn stop_unfinished_roots(&mut self, now: SystemTime) {
        for at in 0..self.roots().len() {
            let standing = &self.roots()[at].standing;
            if *standing != Standing::Applied && standing.reason().is_none() {
                self.fold_root(at, RootEvent::Standing(Standing::Stopped), now);
            }
        }
    }

    /// The result of a round whose roots all have their last standing. A postponed root is no failure.
    pub fn result_of_roots(&self, destroy: bool) -> ApplyResult {
        let count = self.apply.as_ref().map_or(0, |apply| apply.changes.len());
        let mut all = ApplyResult {
            succeeded: true,
            destroy,
            outcomes: vec![ChangeOutcome::Skipped; count],
            ..ApplyResult::default()
        };
        let mut checks = Vec::new();
        for root in self.roots() {
            all.succeeded &= matches!(root.standing, Standing::Applied | Standing::Postponed);
            for (id, outcome) in root.outcomes() {
                all.outcomes[id] = outcome;
            }
            if let Some(result) = &root.result {
                all.succeeded &= result.succeeded;
                checks.extend(root.name.checks(&result.checks));
                all.outputs.extend(root.name.keys(result.outputs.clone()));
            }
        }
        all.checks = Json::of(&checks);
        all
    }
}
