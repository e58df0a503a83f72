//! The result of an apply as the history keeps it, and the way back to a run that can be shown.
//! It has no log, source text or ids of objects, because any of them can repeat a secret.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{
    ApplyProgress, ApplyResult, Change, ChangeOutcome, Estimator, Event, Planned, RunProgress,
    Schedule, ScheduledStep, StepResult, StepStatus, Stop, Timed, Verb, Work, between,
};
use crate::address::Address;
use crate::document::{Action, Deferral, Diagnostic, LeftOut, Output};

/// A list of errors that is longer says nothing more.
const MAX_DIAGNOSTICS: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct StoredResult {
    succeeded: bool,
    destroy: bool,
    partial: bool,
    stop: Option<Stop>,
    state: Option<String>,
    millis: u32,
    parallelism: Option<usize>,
    changes: Vec<StoredChange>,
    steps: Vec<StoredStep>,
    left_out: Vec<LeftOut>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deferred: Vec<Deferral>,
    diagnostics: Vec<Diagnostic>,
    outputs: BTreeMap<String, Output>,
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<Arc<str>>,
    actions: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_address: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    imported: bool,
    outcome: ChangeOutcome,
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    /// An index into the changes, and what is done to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    work: Option<(usize, Verb)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    needs: Vec<u32>,
    /// When its call started and ended, in milliseconds from the start of the apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<(u32, u32)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<StepResult>,
}

fn millis(duration: Duration) -> u32 {
    u32::try_from(duration.as_millis()).unwrap_or(u32::MAX)
}

fn without_source(diagnostic: &Diagnostic) -> Diagnostic {
    let mut diagnostic = diagnostic.clone();
    diagnostic.snippet = None;
    for related in &mut diagnostic.related {
        related.snippet = None;
    }
    diagnostic
}

impl StoredResult {
    /// `None` until the apply has ended.
    pub fn of(run: &RunProgress) -> Option<Self> {
        let apply = run.apply.as_ref()?;
        let (result, summary) = run.finished.as_ref()?;
        let changes = apply.changes.iter().zip(&summary.outcomes);
        let changes = changes.map(|(change, outcome)| StoredChange {
            address: change.address.to_string(),
            deposed: change.deposed.clone(),
            actions: change.action,
            previous_address: change.previous.as_ref().map(Address::to_string),
            imported: change.importing.is_some(),
            outcome: *outcome,
        });
        let steps = apply.steps.iter().map(|step| {
            let start = step.started.map(|at| between(run.began, at));
            StoredStep {
                work: step.work,
                needs: step.needs.clone(),
                call: start.map(|start| (millis(start), millis(start + step.took))),
                result: match step.status {
                    StepStatus::Ended(result) if step.work.is_some() => Some(result),
                    _ => None,
                },
            }
        });
        let mut outputs = result.outputs.clone();
        for output in outputs.values_mut().filter(|output| output.sensitive) {
            *output = Output {
                sensitive: true,
                ..Output::default()
            };
        }
        let diagnostics = run.errors().chain(run.warnings()).take(MAX_DIAGNOSTICS);
        Some(Self {
            succeeded: result.succeeded,
            destroy: result.destroy,
            partial: run.is_partial(),
            stop: run.stop,
            state: result.state.clone(),
            millis: millis(run.elapsed()),
            parallelism: apply.parallelism,
            changes: changes.collect(),
            steps: steps.collect(),
            left_out: (run.planned.as_ref()).map_or(Vec::new(), |it| it.left_out.clone()),
            deferred: (run.planned.as_ref()).map_or(Vec::new(), |it| it.deferred.clone()),
            diagnostics: diagnostics.map(without_source).collect(),
            outputs,
        })
    }

    /// Plays the apply again. `None` if a step refers to a change or a step that is not there.
    pub fn into_run(self) -> Option<RunProgress> {
        let began = SystemTime::UNIX_EPOCH;
        let mut run = RunProgress::new(Estimator::default(), began);
        let timed = |millis: u32, event| Timed {
            at: began + Duration::from_millis(millis.into()),
            event,
        };
        let planned = Planned {
            is_partial: self.partial,
            left_out: self.left_out.clone(),
            deferred: self.deferred.clone(),
            ..Planned::default()
        };
        run.fold(timed(0, Event::Planned(Arc::new(planned))));
        let mut apply = ApplyProgress::new(self.schedule()?, &run.estimator);
        let mut steps = Vec::from_iter(&self.steps);
        steps.sort_by_key(|step| step.call.map_or(self.millis, |(_, end)| end));
        for step in steps {
            step.replay(&mut apply, began);
        }
        run.apply = Some(apply);
        run.diagnostics = self.diagnostics;
        run.stop = self.stop;
        let result = ApplyResult {
            succeeded: self.succeeded,
            destroy: self.destroy,
            state: self.state,
            outcomes: self.changes.iter().map(|change| change.outcome).collect(),
            outputs: self.outputs,
            ..ApplyResult::default()
        };
        run.fold(timed(self.millis, Event::Applied(Arc::new(result))));
        Some(run)
    }

    fn schedule(&self) -> Option<Schedule> {
        let changes = self.changes.iter().map(|change| Change {
            address: Address::new(&change.address),
            deposed: change.deposed.clone(),
            action: change.actions,
            previous: change.previous_address.as_deref().map(Address::new),
            importing: change.imported.then(Box::default),
            ..Change::default()
        });
        let mut steps = Vec::new();
        for step in &self.steps {
            let lacks_change = step.work.is_some_and(|(at, _)| at >= self.changes.len());
            if lacks_change || step.needs.iter().any(|at| *at as usize >= self.steps.len()) {
                return None;
            }
            steps.push(ScheduledStep {
                work: step.work,
                needs: step.needs.clone(),
            });
        }
        Some(Schedule {
            changes: changes.collect(),
            steps,
            parallelism: self.parallelism,
        })
    }
}

impl StoredStep {
    fn replay(&self, apply: &mut ApplyProgress, began: SystemTime) {
        let (Some((change, verb)), Some(result)) = (self.work, self.result) else {
            return;
        };
        let work = Work {
            address: apply.changes[change].address.clone(),
            deposed: apply.changes[change].deposed.clone(),
            verb,
        };
        let Some((start, end)) = self.call else {
            return apply.settle(&work, result, began);
        };
        let at = |millis: u32| began + Duration::from_millis(millis.into());
        apply.start(&work, None, at(start));
        apply.end(&work, None, result, at(end));
    }
}
