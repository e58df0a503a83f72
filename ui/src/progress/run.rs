//! The progress of a run, kept up to date from its events. Every view reads this.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::rounds::EarlierRounds;
use super::{
    ApplyProgress, ApplyResult, ApplySummary, Change, ChangeOutcome, Estimate, Estimator, Event,
    Id, PlanProgress, Planned, ProvisionerStage, RootProgress, StepResult, Stop, Timed, Work,
    between,
};
use crate::address::{self, Address};
use crate::diagnostic::render;
use crate::document::{Action, Diagnostic, Severity};
use crate::estate::Standing;
use crate::review::{LeftOutGroup, group_left_out};
use crate::text::escape;

/// Lines kept for the whole run, and for each object.
const LOG_LIMIT: usize = 10_000;
const OBJECT_LOG_LIMIT: usize = 500;
/// Correcting the estimates visits every step, so it waits this long for each before the next time.
const REVISION_PAUSE: Duration = Duration::from_micros(50);

/// A call in flight.
#[derive(Clone, Debug)]
pub struct Activity {
    pub work: Work,
    pub id: Option<Id>,
    pub since: SystemTime,
}

#[derive(Debug)]
pub struct LogLine {
    pub at: SystemTime,
    pub address: Option<Address>,
    pub text: String,
}

pub struct RunProgress {
    pub estimator: Estimator,
    /// When the current phase began.
    pub began: SystemTime,
    /// The time of the last event or tick. It stands still while nothing is walking.
    pub now: SystemTime,
    pub lock_wait: Option<String>,
    pub walk: PlanProgress,
    pub planned: Option<Arc<Planned>>,
    /// What the plan leaves out, grouped as in its review.
    pub(crate) left_out: Vec<LeftOutGroup>,
    pub apply: Option<ApplyProgress>,
    pub finished: Option<(Arc<ApplyResult>, ApplySummary)>,
    pub stop: Option<Stop>,
    /// In the order that they started.
    pub active: Vec<Activity>,
    pub diagnostics: Vec<Diagnostic>,
    /// When the state was last written whole.
    pub last_snapshot: Option<SystemTime>,
    pub records_since_snapshot: usize,
    /// Whether to keep a log, which only the full screen shows.
    pub keeps_log: bool,
    pub log: VecDeque<Arc<LogLine>>,
    logs: FxHashMap<Address, VecDeque<Arc<LogLine>>>,
    /// When the steps were last estimated, and whether a call has ended since.
    revised: SystemTime,
    has_new_timing: bool,
    no_plan: bool,
    /// Present in the run of an estate.
    pub(super) roots: Option<Vec<RootProgress>>,
    /// It tells a view that some root has news.
    pub(crate) root_events: usize,
    pub(super) earlier: EarlierRounds,
}

impl RunProgress {
    pub fn new(estimator: Estimator, now: SystemTime) -> Self {
        Self {
            estimator,
            began: now,
            now,
            lock_wait: None,
            walk: PlanProgress::default(),
            planned: None,
            left_out: Vec::new(),
            apply: None,
            finished: None,
            stop: None,
            active: Vec::new(),
            diagnostics: Vec::new(),
            last_snapshot: None,
            records_since_snapshot: 0,
            keeps_log: false,
            log: VecDeque::new(),
            logs: FxHashMap::default(),
            revised: now,
            has_new_timing: false,
            no_plan: false,
            roots: None,
            root_events: 0,
            earlier: EarlierRounds::default(),
        }
    }

    /// Moves the clock on, and corrects the estimates by the calls that have ended.
    pub fn tick(&mut self, now: SystemTime) {
        self.set_clock(now);
        if let Some(apply) = &mut self.apply
            && self.has_new_timing
            && between(self.revised, self.now) >= REVISION_PAUSE * apply.steps.len() as u32
        {
            apply.revise(&self.estimator);
            self.revised = self.now;
            self.has_new_timing = false;
        }
    }

    pub(crate) fn usual(&self, work: &Work) -> Option<Estimate> {
        self.estimator.usual(&work.address, work.verb)
    }

    fn set_clock(&mut self, now: SystemTime) {
        if self.is_under_way() {
            self.now = now;
        }
    }

    /// Whether a plan or an apply is walking.
    pub fn is_under_way(&self) -> bool {
        self.finished.is_none()
            && (self.apply.is_some() || (self.planned.is_none() && !self.no_plan))
    }

    pub(crate) fn has_no_plan(&self) -> bool {
        self.no_plan || self.planned.as_ref().is_some_and(|planned| planned.errored)
    }

    pub fn is_partial(&self) -> bool {
        (self.planned.as_ref()).is_some_and(|planned| planned.is_partial)
    }

    /// How many changes wait for a later round.
    pub(crate) fn deferred_count(&self) -> usize {
        (self.planned.as_ref()).map_or(0, |planned| planned.deferred.len())
    }

    /// Whether the plan is not all that there is to do, be it partial or only one round.
    pub(crate) fn leaves_more(&self) -> bool {
        self.is_partial() || self.needs_further_round()
    }

    /// Whether somebody stopped the run, and nothing went wrong.
    pub fn was_only_stopped(&self) -> bool {
        // Each root's standing says whether its errors are only those of the stop.
        let is_explained = |error: &Diagnostic| {
            let root = (self.roots().iter()).find(|it| Some(&it.name.full) == error.root.as_ref());
            root.is_some_and(|root| root.standing == Standing::Stopped)
        };
        self.stop.is_some() && self.errors().all(is_explained)
    }

    /// The changes that an apply did not make. For a half-finished replacement, that is its second step.
    pub(crate) fn left_undone(&self) -> Vec<Change> {
        let (Some(apply), Some((_, summary))) = (&self.apply, &self.finished) else {
            return Vec::new();
        };
        let left = apply.changes.iter().enumerate().filter_map(|(id, change)| {
            let (action, deposed) = match (summary.outcomes[id], change.action) {
                (ChangeOutcome::Done, _) => return None,
                (ChangeOutcome::HalfReplaced, Action::DeleteThenCreate) => (Action::Create, None),
                (ChangeOutcome::HalfReplaced, _) => (Action::Delete, Some(Arc::default())),
                (_, action) => (action, change.deposed.clone()),
            };
            Some(Change {
                action,
                deposed,
                ..change.clone()
            })
        });
        left.collect()
    }

    /// Whether the plan says what an object needs. It does not if that is deferred, or its root has no plan.
    pub(crate) fn has_planned(&self, object: &Address) -> bool {
        let root = address::root_name(object.as_str());
        let mut roots = self.roots().iter();
        if roots
            .any(|it| root.as_deref() == Some(&it.name.full) && it.standing != Standing::Planned)
        {
            return false;
        }
        let block = address::declaration(object.as_str());
        let mut deferred = self.planned.iter().flat_map(|planned| &planned.deferred);
        !deferred.any(|it| address::declaration(&it.address) == block)
    }

    pub(crate) fn elapsed(&self) -> Duration {
        between(self.began, self.now)
    }

    pub(crate) fn activity(&self, work: &Work) -> Option<&Activity> {
        self.active.iter().find(|activity| activity.work == *work)
    }

    pub(crate) fn log_of(&self, address: &Address) -> impl DoubleEndedIterator<Item = &LogLine> {
        self.logs
            .get(address)
            .into_iter()
            .flatten()
            .map(Arc::as_ref)
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }

    pub(crate) fn errors_of<'a>(
        &'a self,
        address: &'a Address,
    ) -> impl Iterator<Item = &'a Diagnostic> {
        self.errors()
            .filter(|error| error.address.as_deref() == Some(address.as_str()))
    }

    pub fn fold(&mut self, Timed { at, event }: Timed) {
        self.set_clock(at);
        if self.keeps_log {
            self.add_to_log(at, &event);
        }
        match event {
            Event::LockWait(holder) => self.lock_wait = Some(holder),
            Event::NoPlan => self.no_plan = true,
            Event::Locked(_) => self.lock_wait = None,
            Event::Planning => {
                let mut old = std::mem::replace(self, Self::new(Estimator::default(), at));
                self.earlier = old.take_earlier_rounds();
                self.estimator = old.estimator;
                self.keeps_log = old.keeps_log;
                self.log = old.log;
            }
            Event::NextRound => self.announce_round(),
            Event::Outline(nodes) => self.walk.outline(nodes),
            Event::Node(node, status) => self.walk.set_status(node, status),
            Event::Expanded { node, instances } => self.walk.expand(node, instances),
            Event::Found(found) => self.walk.found(found),
            Event::Planned(planned) => {
                self.left_out = group_left_out(&planned.left_out);
                self.share_out_deferred(&planned.deferred);
                self.planned = Some(planned);
            }
            Event::Applying(schedule) => {
                self.began = at;
                self.now = at;
                self.walk = PlanProgress::default();
                self.apply = Some(ApplyProgress::new(schedule, &self.estimator));
                self.add_earlier_roots();
                self.share_out_changes();
            }
            Event::Roots(names) => {
                self.roots = Some(names.into_iter().map(RootProgress::new).collect());
                self.recall_roots();
            }
            Event::Root(root, event) => self.fold_root(root, event, at),
            Event::Started { work, id } => {
                if let Some(apply) = &mut self.apply {
                    apply.start(&work, id.clone(), at);
                }
                self.active.push(Activity {
                    work,
                    id,
                    since: at,
                });
            }
            Event::Ended { work, id, end } => self.end(&work, id, end, at),
            Event::Provisioner { .. } | Event::Log { .. } => {}
            Event::Diagnostic(diagnostic) => self.diagnostics.push(*diagnostic),
            Event::Settled { work, end } => {
                if let Some(apply) = &mut self.apply {
                    apply.settle(&work, end, at);
                }
            }
            Event::Stopping(stop) => self.stop = self.stop.max(Some(stop)),
            Event::Applied(result) => {
                self.stop_unfinished_roots(at);
                let apply = self.apply.get_or_insert_default();
                apply.abandon_running(at);
                if result.succeeded {
                    apply.complete_waiting();
                }
                let outcomes = if result.outcomes.len() == apply.changes.len() {
                    result.outcomes.clone()
                } else {
                    apply.outcomes_without_engine(self.stop)
                };
                self.active.clear();
                self.finished = Some((result, ApplySummary::new(apply, outcomes)));
            }
        }
    }

    fn end(&mut self, work: &Work, id: Option<Id>, end: StepResult, at: SystemTime) {
        if let Some(index) = self
            .active
            .iter()
            .position(|activity| activity.work == *work)
        {
            let activity = self.active.remove(index);
            if end == StepResult::Done {
                let took = between(activity.since, at);
                self.estimator.observe(&work.address, work.verb, took);
                self.has_new_timing = true;
            }
        }
        if let Some(apply) = &mut self.apply {
            apply.end(work, id, end, at);
        }
    }

    fn add_to_log(&mut self, at: SystemTime, event: &Event) {
        let (address, text) = match event {
            Event::Started { work, .. } => (
                Some(&work.address),
                format!("{} requested", work.verb.name()),
            ),
            Event::Ended { work, end, .. } => {
                let word = if *end == StepResult::Done {
                    "done"
                } else {
                    "failed"
                };
                (Some(&work.address), format!("{} {word}", work.verb.name()))
            }
            Event::Provisioner {
                address,
                name,
                stage,
            } => match stage {
                ProvisionerStage::Output(line) => (Some(address), line.clone()),
                ProvisionerStage::Started => (Some(address), format!("{name} started")),
                ProvisionerStage::Done => return,
                ProvisionerStage::Failed => (Some(address), format!("{name} failed")),
            },
            Event::Log { address, text } => (address.as_ref(), text.clone()),
            // A plan's warnings are logged when it ends, because the log opens at its end.
            Event::Diagnostic(it) if it.severity == Severity::Warning && self.planned.is_none() => {
                return;
            }
            Event::Diagnostic(it) => (None, render(it, false)),
            Event::Planned(_) => (None, self.warnings().map(|it| render(it, false)).collect()),
            _ => return,
        };
        for text in text.lines() {
            let text = escape(&text.replace('\t', "    ")).into_owned();
            let line = Arc::new(LogLine {
                at,
                address: address.cloned(),
                text,
            });
            if let Some(address) = address {
                let own = self.logs.entry(address.clone()).or_default();
                push_within(own, line.clone(), OBJECT_LOG_LIMIT);
            }
            push_within(&mut self.log, line, LOG_LIMIT);
        }
    }
}

fn push_within<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    if queue.len() == limit {
        queue.pop_front();
    }
    queue.push_back(item);
}
