//! Reads the JSON log of Terraform, OpenTofu or planwalk as events.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use chrono::{DateTime, FixedOffset};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::{
    ApplyResult, Change, Event, Found, Id, OutputChange, Planned, ProvisionerStage, Schedule,
    ScheduledStep, StepResult, Stop, Timed, Verb, Work,
};
use crate::address::Address;
use crate::document::{self, Action, Diagnostic, Json, Severity};
use crate::estate::RootName;

/// The log's words for planned actions. It does not say which half of a replacement is first.
pub(crate) const ACTIONS: &[(&str, Action)] = &[
    ("noop", Action::NoOp),
    ("create", Action::Create),
    ("read", Action::Read),
    ("update", Action::Update),
    ("replace", Action::DeleteThenCreate),
    ("replace", Action::CreateThenDelete),
    ("replace", Action::CreateThenForget),
    ("delete", Action::Delete),
    ("remove", Action::Forget),
];

/// The log's words for calls.
pub(crate) const VERBS: &[(&str, Verb)] = &[
    ("create", Verb::Create),
    ("update", Verb::Update),
    ("delete", Verb::Destroy),
    ("remove", Verb::Forget),
    ("read", Verb::Read),
    ("open", Verb::Open),
    ("renew", Verb::Renew),
    ("close", Verb::Close),
];

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table
        .iter()
        .find(|(known, _)| *known == word)
        .map(|(_, meaning)| *meaning)
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "@message", default)]
    text: String,
    #[serde(rename = "@timestamp")]
    timestamp: Option<DateTime<FixedOffset>>,
    #[serde(rename = "type")]
    kind: String,
    ui: Option<String>,
    /// In our log of an estate, the root that the message is about.
    root: Option<String>,
    hook: Option<Subject>,
    change: Option<Subject>,
    changes: Option<Summary>,
    outputs: Option<BTreeMap<String, Output>>,
    deferred: Option<document::Deferral>,
    diagnostic: Option<Box<Diagnostic>>,
}

impl Message {
    /// Two roots may each have an object at one address.
    fn put_in_root(&mut self) {
        let Some(full) = self.root.take() else {
            return;
        };
        // The log's files are named from the estate's directory already.
        let root = RootName {
            full,
            path: ".".to_owned(),
        };
        for subject in self.hook.iter_mut().chain(&mut self.change) {
            root.prefix(&mut subject.resource.addr);
            if let Some(previous) = &mut subject.previous_resource {
                root.prefix(&mut previous.addr);
            }
        }
        if let Some(diagnostic) = &mut self.diagnostic {
            **diagnostic = root.diagnostic(std::mem::take(diagnostic));
        }
        if let Some(outputs) = &mut self.outputs {
            *outputs = root.keys(std::mem::take(outputs)).collect();
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Subject {
    resource: Resource,
    previous_resource: Option<Resource>,
    action: String,
    reason: Option<String>,
    importing: Option<Box<document::Importing>>,
    id_key: String,
    id_value: Option<Arc<str>>,
    provisioner: String,
    output: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    addr: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    operation: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    sensitive: bool,
    value: Option<Json>,
    #[serde(rename = "type")]
    value_type: Json,
    action: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("the log's format is version {0}, and this release reads versions 0.x and 1.x")]
    Version(String),
    #[error("it holds no JSON log messages, such as `apply -json` prints")]
    NotALog,
}

/// Takes a log a line at a time. Whether the run succeeded is worked out at the end.
#[derive(Default)]
pub struct Reader {
    at: Option<SystemTime>,
    planned: Planned,
    plan_ended: bool,
    applying: bool,
    failed: bool,
    result: ApplyResult,
    provisioner_failed: FxHashSet<Address>,
}

impl Reader {
    /// Lines that are not messages, such as a wrapper's own output, become log lines.
    pub fn line(&mut self, line: &str, emit: &mut dyn FnMut(Timed)) -> Result<(), LogError> {
        let line = line.trim_start_matches('\u{feff}').trim_end();
        let Ok(message) = serde_json::from_str::<Message>(line) else {
            let event = Event::Log {
                address: None,
                text: line.to_owned(),
            };
            emit(Timed {
                at: self.at.unwrap_or_else(SystemTime::now),
                event,
            });
            return Ok(());
        };
        if let Some(version) = &message.ui
            && !matches!(version.split('.').next(), Some("0" | "1"))
        {
            return Err(LogError::Version(version.clone()));
        }
        let at = message
            .timestamp
            .map_or_else(SystemTime::now, SystemTime::from);
        if self.at.replace(at).is_none() {
            emit(Timed {
                at,
                event: Event::Planning,
            });
        }
        self.message(message, &mut |event| emit(Timed { at, event }));
        Ok(())
    }

    /// Ends the log, and says whether the run in it succeeded.
    pub fn finish(mut self, emit: &mut dyn FnMut(Timed)) -> Result<bool, LogError> {
        let at = self.at.ok_or(LogError::NotALog)?;
        let emit = &mut |event| emit(Timed { at, event });
        if !self.failed && !self.result.succeeded && (self.applying || !self.plan_ended) {
            self.failed = true;
            let summary = "The log ends before the run does".to_owned();
            emit(Event::Diagnostic(Box::new(Diagnostic {
                summary,
                ..Diagnostic::default()
            })));
            emit(Event::Stopping(Stop::Interrupt));
        }
        self.planned.errored = self.failed;
        self.result.succeeded &= !self.failed;
        emit(if self.applying {
            Event::Applied(Arc::new(self.result))
        } else {
            Event::Planned(Arc::new(self.planned))
        });
        Ok(!self.failed)
    }

    fn message(&mut self, mut message: Message, emit: &mut dyn FnMut(Event)) {
        message.put_in_root();
        if let Some(hook) = message.hook {
            return self.hook(&message.kind, hook, emit);
        }
        if message.kind == "round_start" {
            return self.begin_round(emit);
        }
        self.planned.deferred.extend(message.deferred);
        if let Some(subject) = message.change {
            let change = planned_change(subject);
            if message.kind == "planned_change" {
                let address = change.address.clone();
                let action = change.action;
                emit(Event::Found(Found {
                    address,
                    action,
                    node: None,
                    change: None,
                }));
                self.planned.changes.push(change);
            } else if message.kind == "resource_drift" {
                self.planned.drift.push(change);
            }
        } else if let Some(summary) = message.changes {
            self.plan_ended = true;
            if summary.operation != "plan" {
                self.begin_apply(emit);
                self.result.succeeded = true;
                self.result.destroy = summary.operation == "destroy";
            }
        } else if let Some(outputs) = message.outputs {
            // The log of a refresh has no summary.
            self.plan_ended = true;
            for (name, output) in outputs {
                self.output(name, output);
            }
        } else if let Some(diagnostic) = message.diagnostic {
            self.failed |= diagnostic.severity == Severity::Error;
            emit(Event::Diagnostic(diagnostic));
        } else {
            emit(Event::Log {
                address: None,
                text: message.text,
            });
        }
    }

    fn output(
        &mut self,
        name: String,
        Output {
            sensitive,
            value,
            value_type,
            action,
        }: Output,
    ) {
        if let Some(word) = action {
            let action = meaning(ACTIONS, &word).unwrap_or_default();
            self.planned
                .outputs
                .insert(name, OutputChange { action, sensitive });
        } else {
            let value = if sensitive { None } else { value };
            let output = document::Output {
                sensitive,
                value,
                value_type,
            };
            self.result.outputs.insert(name, output);
        }
    }

    fn hook(&mut self, kind: &str, hook: Subject, emit: &mut dyn FnMut(Event)) {
        let address = Address::new(&hook.resource.addr);
        let Some((family, moment)) = kind.rsplit_once('_') else {
            return;
        };
        if family == "provision" {
            let stage = match moment {
                "start" => ProvisionerStage::Started,
                "complete" => ProvisionerStage::Done,
                "errored" => ProvisionerStage::Failed,
                _ => ProvisionerStage::Output(hook.output),
            };
            if stage == ProvisionerStage::Failed {
                self.provisioner_failed.insert(address.clone());
            }
            return emit(Event::Provisioner {
                address,
                name: hook.provisioner.into(),
                stage,
            });
        }
        let verb = match family {
            "refresh" => Some(Verb::Refresh),
            _ => meaning(VERBS, &hook.action),
        };
        let Some(verb) = verb else { return };
        // Data sources read while planning come before any planned change.
        let is_planned = self.plan_ended || !self.planned.changes.is_empty();
        if family == "apply" && (is_planned || verb != Verb::Read) {
            self.begin_apply(emit);
        }
        let tainted = verb == Verb::Create && self.provisioner_failed.contains(&address);
        let work = Work {
            address,
            deposed: None,
            verb,
        };
        let id = hook.id_value.map(|value| Id {
            key: hook.id_key.into(),
            value,
        });
        match moment {
            "start" => emit(Event::Started { work, id }),
            "complete" => emit(Event::Ended {
                work,
                id,
                end: StepResult::Done,
            }),
            "errored" if tainted => emit(Event::Ended {
                work,
                id,
                end: StepResult::Tainted,
            }),
            "errored" => emit(Event::Ended {
                work,
                id,
                end: StepResult::Failed,
            }),
            _ => {}
        }
    }

    fn begin_round(&mut self, emit: &mut dyn FnMut(Event)) {
        self.begin_apply(emit);
        emit(Event::NextRound);
        emit(Event::Applied(Arc::new(std::mem::take(&mut self.result))));
        emit(Event::Planning);
        (self.applying, self.plan_ended) = (false, false);
    }

    fn begin_apply(&mut self, emit: &mut dyn FnMut(Event)) {
        if self.applying {
            return;
        }
        self.applying = true;
        let changes = self.planned.changes.clone();
        let steps = changes.iter().enumerate().flat_map(|(index, change)| {
            let step = move |verb: &Verb| ScheduledStep {
                work: Some((index, *verb)),
                needs: Vec::new(),
            };
            // The log has no message for forgetting.
            Verb::of(change.action)
                .iter()
                .filter(|verb| **verb != Verb::Forget)
                .map(step)
        });
        let steps = steps.collect();
        emit(Event::Planned(Arc::new(std::mem::take(&mut self.planned))));
        emit(Event::Applying(Schedule {
            changes,
            steps,
            parallelism: None,
        }));
    }
}

fn planned_change(subject: Subject) -> Change {
    Change {
        address: Address::new(&subject.resource.addr),
        action: meaning(ACTIONS, &subject.action).unwrap_or_default(),
        previous: subject
            .previous_resource
            .map(|previous| Address::new(&previous.addr)),
        reason: subject.reason,
        importing: subject.importing,
        ..Change::default()
    }
}
