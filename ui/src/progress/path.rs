//! Questions about the order of an apply: what waits for what, and how long is left.

use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::{ApplyProgress, Estimate, Estimator, Step, StepId, StepResult, StepStatus, between};
use crate::graph::{topological_order, tree_parents};

/// Without estimates a path's length is its number of steps.
const UNKNOWN_WEIGHT: Duration = Duration::from_secs(1);

fn weight(step: &Step) -> Duration {
    match (step.work, step.usual) {
        (None, _) => Duration::ZERO,
        (_, Some(usual)) => usual.duration.max(Duration::from_millis(1)),
        (_, None) => UNKNOWN_WEIGHT,
    }
}

impl ApplyProgress {
    /// Estimates every step that has not ended, by what is known now.
    pub(super) fn revise(&mut self, estimator: &Estimator) {
        self.waiting_time = Duration::ZERO;
        self.waiting_untimed = 0;
        for step in &mut self.steps {
            let (Some((change, verb)), StepStatus::Waiting | StepStatus::Running) =
                (step.work, step.status)
            else {
                continue;
            };
            step.usual = estimator.usual(&self.changes[change].address, verb);
            match (step.status, step.usual) {
                (StepStatus::Running, _) => {}
                (_, Some(usual)) => self.waiting_time += usual.duration,
                (_, None) => self.waiting_untimed += 1,
            }
        }
        self.weigh_paths();
        let ready = std::mem::take(&mut self.ready).into_iter();
        self.ready = ready
            .map(|(_, step)| (self.steps[step].tail, step))
            .collect();
    }

    /// Sets each step's `tail`, starting from the steps that nothing waits for.
    fn weigh_paths(&mut self) {
        let needs = |step: usize| self.steps[step].needs.iter().map(|need| *need as usize);
        for step in topological_order(self.steps.len(), needs) {
            let dependents = self.steps[step].dependents.iter();
            let longest = dependents.map(|next| self.steps[*next as usize].tail).max();
            self.steps[step].tail = longest.unwrap_or_default() + weight(&self.steps[step]);
        }
    }

    /// The part of a running step's weight that has gone by.
    fn spent(&self, step: StepId, now: SystemTime) -> Duration {
        let step = &self.steps[step];
        match (step.started, step.usual) {
            (Some(started), Some(usual)) => between(started, now).min(usual.duration),
            _ => Duration::ZERO,
        }
    }

    /// The step that heads the longest remaining path, and that path's weight.
    fn head(&self, now: SystemTime) -> Option<(Duration, StepId)> {
        let running = self
            .running
            .iter()
            .map(|id| (self.steps[*id].tail - self.spent(*id, now), *id));
        self.ready
            .last()
            .copied()
            .into_iter()
            .chain(running)
            .max_by_key(|(left, _)| *left)
    }

    /// The steps on the longest remaining path. A path of one step is not worth marking.
    pub(crate) fn longest_path(&self, now: SystemTime) -> FxHashSet<StepId> {
        let head = self.head(now).map(|(_, step)| step);
        let path = std::iter::successors(head, |step| {
            let next = self.steps[*step]
                .dependents
                .iter()
                .map(|next| *next as usize);
            next.filter(|next| self.steps[*next].status == StepStatus::Waiting)
                .max_by_key(|next| self.steps[*next].tail)
        });
        let path: FxHashSet<_> = path
            .filter(|step| self.steps[*step].work.is_some())
            .collect();
        if path.len() > 1 {
            path
        } else {
            FxHashSet::default()
        }
    }

    /// The time left, if the order is known, every remaining step has an estimate,
    /// and none is far overdue.
    pub fn time_left(&self, now: SystemTime) -> Option<Duration> {
        let slots = u32::try_from(self.slots()?).ok()?.max(1);
        let mut work = self.waiting_time;
        let mut overrun = Duration::ZERO;
        for step in &self.running {
            let took = between(self.steps[*step].started?, now);
            let usual = self.steps[*step]
                .usual
                .filter(|usual| !usual.is_far_exceeded_by(took))?;
            work += usual.duration - self.spent(*step, now);
            overrun = overrun.max(took.saturating_sub(usual.duration));
        }
        if self.waiting_untimed > 0 {
            return None;
        }
        let (longest, _) = self.head(now)?;
        let left = longest.max(work / slots);
        // An estimate that is already out by more than it says is left would be a guess.
        (overrun <= left).then_some(left)
    }

    /// The time that the whole apply should take, asked before it starts.
    pub fn estimate(&self) -> Option<Estimate> {
        let sources = (self.steps.iter()).filter_map(|step| Some(step.usual?.source));
        Some(Estimate {
            duration: self.time_left(SystemTime::UNIX_EPOCH)?,
            source: sources.min()?,
        })
    }

    /// Up to `limit` unfinished steps that this one directly waits for.
    pub(crate) fn waits_for(&self, step: StepId, limit: usize) -> Vec<StepId> {
        let unfinished = |step: &Step| step.status != StepStatus::Ended(StepResult::Done);
        self.nearest(step, limit, |step| &step.needs, unfinished)
    }

    /// Up to `limit` steps that directly wait for this one, those with the longest path after them first.
    pub(crate) fn holds_up(&self, step: StepId, limit: usize) -> Vec<StepId> {
        let mut steps = self.nearest(step, limit, |step| &step.dependents, |_| true);
        steps.sort_by_key(|step| std::cmp::Reverse(self.steps[*step].tail));
        steps
    }

    /// The nearest steps with work along these edges, looking through those that have none.
    fn nearest(
        &self,
        from: StepId,
        limit: usize,
        edges: impl Fn(&Step) -> &[u32],
        wanted: impl Fn(&Step) -> bool,
    ) -> Vec<StepId> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![from];
        while let Some(step) = pending.pop() {
            for next in edges(&self.steps[step]).iter().map(|next| *next as usize) {
                if found.len() == limit {
                    return found;
                }
                if wanted(&self.steps[next]) && seen.insert(next) {
                    match self.steps[next].work {
                        Some(_) => found.push(next),
                        None => pending.push(next),
                    }
                }
            }
        }
        found
    }

    /// Every step that cannot start before this one ends, nearest first.
    pub(crate) fn all_held_up(&self, step: StepId) -> Vec<StepId> {
        let mut seen = vec![false; self.steps.len()];
        let mut order = vec![step];
        let mut visited = 0;
        while let Some(step) = order.get(visited).copied() {
            visited += 1;
            for next in self.steps[step]
                .dependents
                .iter()
                .map(|next| *next as usize)
            {
                if !seen[next] {
                    seen[next] = true;
                    order.push(next);
                }
            }
        }
        order
            .into_iter()
            .skip(1)
            .filter(|step| self.steps[*step].work.is_some())
            .collect()
    }

    /// For each step, the one under which a tree of the whole apply lists it.
    pub(crate) fn parents(&self) -> Vec<Option<StepId>> {
        let needs = |step: usize| self.steps[step].needs.iter().map(|need| *need as usize);
        tree_parents(self.steps.len(), needs, |step| {
            self.steps[step].work.is_some()
        })
    }
}
