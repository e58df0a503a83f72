//! Translates the engine's events and plans into those that the views take.

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use planwalk_ui::address::Address;
use planwalk_ui::document::{Action, Importing, Json};
use planwalk_ui::progress::{
    self, Event, Found, Id, LazyChange, Node, NodeStatus, Planned, ProvisionerStage, ScheduledStep,
    StepResult, Timed, Verb, Work,
};
use rustc_hash::{FxHashMap, FxHashSet};

use planwalk_engine::plan::{self, Change, Import, Plan, Reason};
use planwalk_engine::{
    self as engine, ChangeOutcome, EventKind, NodeProgress, Operation, Outline, OutlineKind,
    ProvisionerProgress,
};
use planwalk_lang::addr::{self, ConfigResource};
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::value::json;

/// Remembers enough of a walk to turn the numbers in its events into addresses.
pub(crate) struct Translator {
    /// One moment on both clocks. The engine's is monotonic, and the views use wall-clock time.
    epoch: (Instant, SystemTime),
    nodes: FxHashMap<ConfigResource, usize>,
    applying: Option<(Arc<Plan>, usize)>,
    /// The engine sends diagnostics during a walk and returns them again at its end.
    sent: FxHashSet<Diagnostic>,
}

impl Default for Translator {
    fn default() -> Self {
        Self {
            epoch: (Instant::now(), SystemTime::now()),
            nodes: FxHashMap::default(),
            applying: None,
            sent: FxHashSet::default(),
        }
    }
}

impl Translator {
    /// Sets the plan that the coming events are about.
    pub(crate) fn will_apply(&mut self, plan: Arc<Plan>, parallelism: usize) {
        self.applying = Some((plan, parallelism));
        self.sent.clear();
    }

    /// `None` for a diagnostic that this walk has already sent.
    pub(crate) fn diagnostic(&mut self, diagnostic: Diagnostic) -> Option<Event> {
        let document = Box::new(super::diagnostic::document(&diagnostic));
        if !self.sent.insert(diagnostic) {
            return None;
        }
        Some(Event::Diagnostic(document))
    }

    pub(crate) fn translate(&mut self, engine::Event { at, kind }: engine::Event) -> Option<Timed> {
        let event = match kind {
            EventKind::Outlined(outline) => Event::Outline(self.outline(&outline)),
            EventKind::Node { node, progress } => match progress {
                NodeProgress::Expanded { instances } => Event::Expanded { node, instances },
                NodeProgress::Started => Event::Node(node, NodeStatus::Running),
                NodeProgress::Done => Event::Node(node, NodeStatus::Done),
                NodeProgress::Failed => Event::Node(node, NodeStatus::Failed),
                NodeProgress::Skipped => Event::Node(node, NodeStatus::Skipped),
            },
            EventKind::Planned(change) => Event::Found(Found {
                address: address(&change.address.instance),
                action: action(change.action),
                node: self
                    .nodes
                    .get(&change.address.instance.resource.config())
                    .copied(),
                change: Some(lazily(change)),
            }),
            EventKind::ApplyStarted => {
                let (plan, parallelism) = self.applying.as_ref()?;
                Event::Applying(schedule(plan, *parallelism))
            }
            EventKind::Started {
                object,
                operation,
                id,
                ..
            } => Event::Started {
                work: work(&object, operation),
                id: id.map(object_id),
            },
            EventKind::Ended {
                object,
                operation,
                id,
                succeeded,
                ..
            } => Event::Ended {
                work: work(&object, operation),
                id: id.map(object_id),
                end: if succeeded {
                    StepResult::Done
                } else {
                    StepResult::Failed
                },
            },
            EventKind::StepFailed { step, outcome } => match outcome {
                ChangeOutcome::Tainted => self.settled(step, StepResult::Tainted)?,
                ChangeOutcome::InDoubt => self.settled(step, StepResult::InDoubt)?,
                _ => self.settled(step, StepResult::Failed)?,
            },
            EventKind::Provisioner {
                object,
                kind,
                progress,
                ..
            } => Event::Provisioner {
                address: address(&object.instance),
                name: kind,
                stage: match progress {
                    ProvisionerProgress::Started => ProvisionerStage::Started,
                    ProvisionerProgress::Output(line) => ProvisionerStage::Output(line),
                    ProvisionerProgress::Done => ProvisionerStage::Done,
                    ProvisionerProgress::Failed => ProvisionerStage::Failed,
                },
            },
            EventKind::Diagnostic(diagnostic) => self.diagnostic(*diagnostic)?,
        };
        Some(Timed {
            at: self.epoch.1 + at.saturating_duration_since(self.epoch.0),
            event,
        })
    }

    fn outline(&mut self, outline: &Outline) -> Vec<Node> {
        let nodes = outline.nodes.iter().map(|node| Node {
            label: Address::new(&node.address),
            is_resource: node.kind == OutlineKind::Resource,
            needs: Vec::new(),
        });
        let mut nodes: Vec<_> = nodes.collect();
        for (first, then) in &outline.edges {
            nodes[*then as usize].needs.push(*first as usize);
        }
        let resources = outline
            .nodes
            .iter()
            .enumerate()
            .filter(|(index, _)| nodes[*index].is_resource);
        self.nodes = resources
            .filter_map(|(index, node)| Some((node.resource.clone()?, index)))
            .collect();
        nodes
    }

    fn settled(&self, step: usize, end: StepResult) -> Option<Event> {
        let (plan, _) = self.applying.as_ref()?;
        let (change, operation) = plan.operation(step)?;
        Some(Event::Settled {
            work: work(&plan.changes[change].address, operation),
            end,
        })
    }
}

pub(crate) fn address(instance: &addr::ResourceInstance) -> Address {
    Address::new(&instance.to_string())
}

fn work(object: &addr::Object, operation: Operation) -> Work {
    let deposed = object.deposed.as_ref().map(|key| key.0.clone());
    Work {
        address: address(&object.instance),
        deposed,
        verb: verb(operation),
    }
}

fn object_id(id: engine::Id) -> Id {
    Id {
        key: id.key.into(),
        value: id.value,
    }
}

fn lazily(change: Arc<Change>) -> LazyChange {
    LazyChange(Arc::new(move || super::plan::change(&change)))
}

pub(crate) fn verb(operation: Operation) -> Verb {
    match operation {
        Operation::Refresh => Verb::Refresh,
        Operation::Import => Verb::Import,
        Operation::Read => Verb::Read,
        Operation::Create => Verb::Create,
        Operation::Update => Verb::Update,
        Operation::Delete => Verb::Destroy,
        Operation::Forget => Verb::Forget,
        Operation::Open => Verb::Open,
        Operation::Renew => Verb::Renew,
        Operation::Close => Verb::Close,
    }
}

fn action(action: plan::Action) -> Action {
    match action {
        plan::Action::NoOp => Action::NoOp,
        plan::Action::Create => Action::Create,
        plan::Action::Read => Action::Read,
        plan::Action::Update => Action::Update,
        plan::Action::DeleteThenCreate => Action::DeleteThenCreate,
        plan::Action::CreateThenDelete => Action::CreateThenDelete,
        plan::Action::Delete => Action::Delete,
        plan::Action::Forget => Action::Forget,
    }
}

/// The JSON log and the plan document spell the reasons for a replacement differently.
fn reason(reason: Reason) -> &'static str {
    match reason {
        Reason::Tainted => "tainted",
        Reason::CannotUpdate => "cannot_update",
        Reason::Requested => "requested",
        Reason::Triggered => "replace_triggered_by",
        other => other.as_str(),
    }
}

fn change(change: &Arc<Change>) -> progress::Change {
    let importing = change.import.as_ref().map(|import| match import {
        _ if change.import_is_sensitive => Importing {
            id: Some("(sensitive)".to_owned()),
            ..Importing::default()
        },
        Import::Id(id) => Importing {
            id: Some(id.clone()),
            ..Importing::default()
        },
        Import::Identity(identity) => Importing {
            id: None,
            identity: Json::of(&json::to_json(identity)),
        },
    });
    progress::Change {
        address: address(&change.address.instance),
        deposed: change.address.deposed.as_ref().map(|key| key.0.clone()),
        action: action(change.action),
        previous: change.previous_address.as_ref().map(address),
        reason: change.reason.map(|it| reason(it).to_owned()),
        importing: importing.map(Box::new),
        // The generated arguments may well repeat the id.
        generated_config: (change.generated_config.clone()).filter(|_| !change.import_is_sensitive),
        document: Some(lazily(change.clone())),
    }
}

fn visible_changes(plan: &Plan) -> Vec<progress::Change> {
    plan.changes
        .iter()
        .filter(|change| change.is_visible())
        .map(change)
        .collect()
}

pub(crate) fn planned(plan: &Plan, config: &Config) -> Planned {
    let outputs = (plan.outputs.iter()).filter(|(name, _)| !plan.deferred_outputs.contains(*name));
    let outputs = outputs.map(|(name, output)| {
        let sensitive = output.before_sensitive || output.after_sensitive;
        (
            name.to_string(),
            progress::OutputChange {
                action: action(output.action),
                sensitive,
            },
        )
    });
    Planned {
        drift: plan.drift.iter().map(change).collect(),
        changes: visible_changes(plan),
        outputs: outputs.collect(),
        errored: plan.errored,
        is_partial: plan.is_partial() && !plan.errored,
        deferred: super::plan::deferrals(plan),
        left_out: super::plan::all_left_out(plan, config),
    }
}

pub(crate) fn schedule(plan: &Plan, parallelism: usize) -> progress::Schedule {
    // The views number only the visible changes. One that only moves or imports makes no call.
    let mut positions = vec![None; plan.changes.len()];
    let visible = plan
        .changes
        .iter()
        .enumerate()
        .filter(|(_, change)| change.is_visible());
    for (position, (index, change)) in visible.enumerate() {
        if change.action != plan::Action::NoOp {
            positions[index] = Some(position);
        }
    }
    let steps = plan.operations().map(|step| ScheduledStep {
        work: step.and_then(|(change, operation)| Some((positions[change]?, verb(operation)))),
        needs: Vec::new(),
    });
    let mut steps: Vec<_> = steps.collect();
    for (first, then) in &plan.steps.edges {
        steps[*then as usize].needs.push(*first);
    }
    progress::Schedule {
        changes: visible_changes(plan),
        steps,
        parallelism: Some(parallelism),
    }
}

/// How each of the schedule's changes ended.
pub(crate) fn outcomes(plan: &Plan, outcomes: &[ChangeOutcome]) -> Vec<progress::ChangeOutcome> {
    let visible = plan
        .changes
        .iter()
        .zip(outcomes)
        .filter(|(change, _)| change.is_visible());
    let outcomes = visible.map(|(_, outcome)| match outcome {
        ChangeOutcome::Done => progress::ChangeOutcome::Done,
        ChangeOutcome::Failed => progress::ChangeOutcome::Failed,
        ChangeOutcome::HalfReplaced => progress::ChangeOutcome::HalfReplaced,
        ChangeOutcome::Tainted => progress::ChangeOutcome::Tainted,
        ChangeOutcome::Blocked => progress::ChangeOutcome::Blocked,
        ChangeOutcome::Skipped => progress::ChangeOutcome::Skipped,
        ChangeOutcome::InDoubt => progress::ChangeOutcome::InDoubt,
    });
    outcomes.collect()
}
