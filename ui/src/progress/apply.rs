//! The progress of an apply. Keeping every step's status current costs time linear in the graph.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::{Change, Estimate, Estimator, Id, Schedule, StepResult, Verb, Work, between};
use crate::address::Address;
use crate::document::Action;
use crate::estate::Standing;

pub(crate) type StepId = usize;
pub(crate) type ChangeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepStatus {
    Waiting,
    Running,
    Ended(StepResult),
    /// It can never start, because this other step failed.
    Blocked(StepId),
}

#[derive(Clone, Debug)]
pub struct Step {
    /// A step without work only passes dependencies along, and ends as soon as they have.
    pub work: Option<(ChangeId, Verb)>,
    pub status: StepStatus,
    pub started: Option<SystemTime>,
    pub took: Duration,
    pub usual: Option<Estimate>,
    /// The id of the object worked on.
    pub id: Option<Id>,
    pub(super) needs: Vec<u32>,
    pub(super) dependents: Vec<u32>,
    pub(super) unmet: usize,
    /// The weight of the longest path from this step to the end, this step included.
    pub(super) tail: Duration,
}

/// Why a change that the review of an estate showed is not made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SetAside {
    /// Once the roots before its own were applied, there was nothing left to change.
    Needless,
    /// Its root ended so, without an apply.
    Root(Standing),
}

/// These count only steps that have work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StepCounts {
    pub total: usize,
    pub done: usize,
    pub blocked: usize,
}

#[derive(Default)]
pub struct ApplyProgress {
    pub changes: Vec<Change>,
    pub steps: Vec<Step>,
    pub parallelism: Option<usize>,
    pub counts: StepCounts,
    /// In the order that they started.
    pub running: Vec<StepId>,
    pub failed: Vec<StepId>,
    pub done: Vec<StepId>,
    /// Steps that wait only for a free slot, by the length of the longest path after them.
    pub(super) ready: BTreeSet<(Duration, StepId)>,
    /// The sum of the usual times of the waiting steps.
    pub(super) waiting_time: Duration,
    /// How many waiting steps have no usual time.
    pub(super) waiting_untimed: usize,

    /// How many roots of an estate are being applied. Each has slots of its own.
    pub(super) busy_roots: usize,
    set_aside: FxHashMap<ChangeId, SetAside>,

    steps_of: Vec<Vec<StepId>>,
    changes_at: FxHashMap<Address, Vec<ChangeId>>,
}

impl ApplyProgress {
    pub fn new(schedule: Schedule, estimator: &Estimator) -> Self {
        let mut apply = Self {
            parallelism: schedule.parallelism,
            ..Self::default()
        };
        apply.changes_at.reserve(schedule.changes.len());
        for change in schedule.changes {
            apply.add_change(change);
        }
        for step in schedule.steps {
            apply.add_step(step.work, step.needs);
        }
        for step in 0..apply.steps.len() {
            for index in 0..apply.steps[step].needs.len() {
                let need = apply.steps[step].needs[index] as usize;
                apply.steps[need].dependents.push(step as u32);
            }
        }
        apply.revise(estimator);
        let roots = (0..apply.steps.len()).filter(|step| apply.steps[*step].needs.is_empty());
        apply.release(roots.collect());
        apply
    }

    fn add_change(&mut self, change: Change) -> ChangeId {
        let id = self.changes.len();
        self.changes_at
            .entry(change.address.clone())
            .or_default()
            .push(id);
        self.changes.push(change);
        self.steps_of.push(Vec::new());
        id
    }

    fn add_step(&mut self, work: Option<(ChangeId, Verb)>, needs: Vec<u32>) {
        if let Some((change, _)) = work {
            self.steps_of[change].push(self.steps.len());
            self.counts.total += 1;
            self.waiting_untimed += 1;
        }
        self.steps.push(Step {
            work,
            status: StepStatus::Waiting,
            started: None,
            took: Duration::ZERO,
            usual: None,
            id: None,
            unmet: needs.len(),
            needs,
            dependents: Vec::new(),
            tail: Duration::ZERO,
        });
    }

    /// A change's steps, in the order that they run.
    pub(crate) fn steps_of(&self, change: ChangeId) -> Vec<StepId> {
        let order = Verb::of(self.changes[change].action);
        let mut steps = self.steps_of[change].clone();
        steps.sort_by_key(|step| {
            order
                .iter()
                .position(|verb| Some(*verb) == self.verb(*step))
        });
        steps
    }

    pub(crate) fn verb(&self, step: StepId) -> Option<Verb> {
        Some(self.steps[step].work?.1)
    }

    pub(crate) fn change_of(&self, step: StepId) -> Option<&Change> {
        Some(&self.changes[self.steps[step].work?.0])
    }

    pub(crate) fn waiting(&self) -> usize {
        let StepCounts {
            total,
            done,
            blocked,
        } = self.counts;
        total - done - blocked - self.failed.len() - self.running.len()
    }

    /// Finds the step that a call belongs to. Another tool's log does not say which deposed
    /// object it means, so failing an exact match any object at the address will do.
    fn find(&self, work: &Work, wanted: impl Fn(StepStatus) -> bool) -> Option<StepId> {
        let changes = self.changes_at.get(&work.address)?;
        let steps = changes
            .iter()
            .flat_map(|change| &self.steps_of[*change])
            .copied();
        let steps = steps
            .filter(|step| self.verb(*step) == Some(work.verb) && wanted(self.steps[*step].status));
        steps.min_by_key(|step| {
            self.change_of(*step)
                .is_some_and(|it| it.deposed != work.deposed)
        })
    }

    pub(super) fn start(&mut self, work: &Work, id: Option<Id>, at: SystemTime) {
        let unstarted = |status| matches!(status, StepStatus::Waiting | StepStatus::Blocked(_));
        let Some(step) = self
            .find(work, unstarted)
            .or_else(|| self.add_unplanned(work))
        else {
            return;
        };
        self.leave_queue(step);
        self.running.push(step);
        let step = &mut self.steps[step];
        step.status = StepStatus::Running;
        step.started = Some(at);
        step.id = id;
    }

    /// Adds a step for a call that was never announced, which happens in another tool's log.
    fn add_unplanned(&mut self, work: &Work) -> Option<StepId> {
        let action = match work.verb {
            _ if self.parallelism.is_some() => return None,
            Verb::Create => Action::Create,
            Verb::Update => Action::Update,
            Verb::Destroy => Action::Delete,
            _ => return None,
        };
        let address = work.address.clone();
        let change = self.add_change(Change {
            address,
            action,
            ..Change::default()
        });
        self.add_step(Some((change, work.verb)), Vec::new());
        Some(self.steps.len() - 1)
    }

    pub(super) fn end(&mut self, work: &Work, id: Option<Id>, end: StepResult, at: SystemTime) {
        let running = |apply: &Self| apply.find(work, |status| status == StepStatus::Running);
        if running(self).is_none() {
            self.start(work, None, at);
        }
        let Some(step) = running(self) else { return };
        self.running.retain(|other| *other != step);
        let own = &mut self.steps[step];
        own.status = StepStatus::Ended(end);
        own.took = between(own.started.unwrap_or(at), at);
        own.id = id.or(own.id.take());
        if end == StepResult::Done {
            self.counts.done += 1;
            self.done.push(step);
            let mut freed = Vec::new();
            self.meet_dependents(step, &mut freed);
            self.release(freed);
        } else {
            self.failed.push(step);
            self.block_dependents(step);
        }
    }

    /// Records the final result of a step, which may overrule the result of its call.
    pub(super) fn settle(&mut self, work: &Work, end: StepResult, at: SystemTime) {
        let Some(step) = self.find(work, |_| true) else {
            return;
        };
        match (self.steps[step].status, end) {
            (StepStatus::Ended(_), StepResult::Done) => {}
            (StepStatus::Ended(StepResult::Done), _) => {
                let end = if end == StepResult::Failed {
                    StepResult::Rejected
                } else {
                    end
                };
                self.steps[step].status = StepStatus::Ended(end);
                self.counts.done -= 1;
                if let Some(place) = self.done.iter().rposition(|done| *done == step) {
                    self.done.remove(place);
                }
                self.failed.push(step);
                self.block_dependents(step);
            }
            (StepStatus::Ended(_), _) => self.steps[step].status = StepStatus::Ended(end),
            (status, _) => {
                self.end(work, None, end, at);
                if status != StepStatus::Running {
                    self.steps[step].started = None;
                }
            }
        }
    }

    /// Marks the steps that are still running as in doubt, since no reply will come now.
    pub(super) fn abandon_running(&mut self, at: SystemTime) {
        for step in std::mem::take(&mut self.running) {
            let own = &mut self.steps[step];
            own.status = StepStatus::Ended(StepResult::InDoubt);
            own.took = between(own.started.unwrap_or(at), at);
            self.failed.push(step);
        }
    }

    /// After a successful apply, a step that made no call had nothing to do, and counts as done.
    pub(super) fn complete_waiting(&mut self) {
        for step in 0..self.steps.len() {
            if self.steps[step].status == StepStatus::Waiting && self.steps[step].work.is_some() {
                self.leave_queue(step);
                self.steps[step].status = StepStatus::Ended(StepResult::Done);
                self.counts.done += 1;
                self.done.push(step);
            }
        }
    }

    /// The same for the changes of one root, which may have other roots waiting for them.
    pub(super) fn complete_waiting_of(&mut self, changes: Range<ChangeId>) {
        for step in changes
            .flat_map(|id| self.steps_of[id].clone())
            .collect::<Vec<_>>()
        {
            if self.steps[step].status == StepStatus::Waiting {
                self.leave_queue(step);
                self.steps[step].status = StepStatus::Ended(StepResult::Done);
                self.counts.done += 1;
                self.done.push(step);
                let mut freed = Vec::new();
                self.meet_dependents(step, &mut freed);
                self.release(freed);
            }
        }
    }

    /// How many calls may run at once.
    pub(crate) fn slots(&self) -> Option<usize> {
        Some(self.parallelism?.saturating_mul(self.busy_roots.max(1)))
    }

    pub(crate) fn why_set_aside(&self, change: ChangeId) -> Option<&SetAside> {
        self.set_aside.get(&change)
    }

    /// Takes a change that has not started out of the apply.
    pub(super) fn set_aside(&mut self, change: ChangeId, why: SetAside) {
        for step in self.steps_of[change].clone() {
            if why == SetAside::Needless {
                self.drop_work(change, step);
            } else if self.steps[step].status == StepStatus::Waiting {
                self.leave_queue(step);
                self.counts.blocked += 1;
                self.steps[step].status = StepStatus::Blocked(step);
            }
        }
        self.set_aside.insert(change, why);
    }

    /// Follows a change whose action is less than was reviewed, as an update is than a replacement.
    pub(super) fn narrow(&mut self, id: ChangeId, change: &Change) {
        let was = std::mem::replace(&mut self.changes[id], change.clone()).action;
        if was == change.action {
            return;
        }
        let mut verbs = Verb::of(change.action).iter().rev();
        let order = Verb::of(was).iter().rev();
        let steps: Vec<_> = order
            .filter_map(|verb| (self.steps_of[id].iter()).find(|it| self.verb(**it) == Some(*verb)))
            .copied()
            .collect();
        for step in steps {
            match verbs.next() {
                Some(verb) => self.steps[step].work = Some((id, *verb)),
                None => self.drop_work(id, step),
            }
        }
    }

    /// Leaves a step that has not started only to pass its dependencies along.
    fn drop_work(&mut self, change: ChangeId, step: StepId) {
        if !matches!(
            self.steps[step].status,
            StepStatus::Waiting | StepStatus::Blocked(_)
        ) {
            return;
        }
        self.leave_queue(step);
        self.steps_of[change].retain(|other| *other != step);
        self.counts.total -= 1;
        self.steps[step].work = None;
        self.steps[step].usual = None;
        if self.steps[step].unmet == 0 {
            self.release(vec![step]);
        }
    }

    fn leave_queue(&mut self, step: StepId) {
        let own = &self.steps[step];
        self.ready.remove(&(own.tail, step));
        match (own.status, own.usual) {
            (StepStatus::Blocked(_), _) => self.counts.blocked -= 1,
            (_, Some(usual)) => self.waiting_time -= usual.duration,
            (_, None) => self.waiting_untimed -= 1,
        }
    }

    fn meet_dependents(&mut self, step: StepId, freed: &mut Vec<StepId>) {
        for index in 0..self.steps[step].dependents.len() {
            let dependent = self.steps[step].dependents[index] as usize;
            self.steps[dependent].unmet -= 1;
            if self.steps[dependent].unmet == 0 {
                freed.push(dependent);
            }
        }
    }

    fn release(&mut self, mut freed: Vec<StepId>) {
        while let Some(step) = freed.pop() {
            let own = &mut self.steps[step];
            if own.status != StepStatus::Waiting {
                continue;
            }
            if own.work.is_some() {
                self.ready.insert((own.tail, step));
            } else {
                own.status = StepStatus::Ended(StepResult::Done);
                self.meet_dependents(step, &mut freed);
            }
        }
    }

    fn block_dependents(&mut self, failed: StepId) {
        let mut pending = self.steps[failed].dependents.clone();
        while let Some(step) = pending.pop() {
            let step = step as usize;
            match (self.steps[step].status, self.steps[step].work) {
                (StepStatus::Waiting, Some(_)) => {
                    self.leave_queue(step);
                    self.counts.blocked += 1;
                }
                // A step without work may have been passed before this failure was known.
                (StepStatus::Waiting | StepStatus::Ended(_), None) => {}
                _ => continue,
            }
            self.steps[step].status = StepStatus::Blocked(failed);
            pending.extend(&self.steps[step].dependents);
        }
    }
}
