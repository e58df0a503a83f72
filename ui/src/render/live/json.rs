//! Terraform's machine-readable log: one JSON message a line, with the same types and fields.

use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::address::{self, Address};
use crate::document::{Action, Diagnostic, Importing, Json, Severity};
use crate::estate::Standing;
use crate::progress::log::{ACTIONS, VERBS};
use crate::progress::{
    Change, Event, Id, Planned, ProvisionerStage, RootEvent, RunProgress, StepResult, Tally, Timed,
    Verb, Work, between, duration,
};

/// The version of the log's format that we write.
const UI_VERSION: &str = "1.3";
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

/// How much of its plan a command's log reports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LogScope {
    Everything,
    /// Only the changes that have calls: the rest was reported when the plan was saved.
    SavedPlan,
    /// No plan and no summary, only calls and outputs.
    Refresh,
    /// The `import` command, which has no plan.
    Import,
}

pub struct JsonLog<W> {
    pub scope: LogScope,
    out: W,
    at: SystemTime,
    last_tick: SystemTime,
}

/// An address with its parts spelled out.
struct Resource<'a>(&'a Address);

impl Serialize for Resource<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            addr: &'a str,
            module: &'a str,
            resource: &'a str,
            implied_provider: &'a str,
            resource_type: &'a str,
            resource_name: &'a str,
            resource_key: Option<Box<RawValue>>,
        }
        let parts = self.0.parts();
        // A quoted key is valid JSON once HCL's escapes for `${` and `%{` are undone.
        let json = |key: &str| key.replace("$${", "${").replace("%%{", "%{");
        let fields = Fields {
            addr: address::local(self.0.as_str()),
            module: parts.module,
            resource: parts.resource,
            implied_provider: parts.type_name.split('_').next().unwrap_or_default(),
            resource_type: parts.type_name,
            resource_name: parts.name,
            resource_key: parts
                .key
                .and_then(|key| RawValue::from_string(json(key)).ok()),
        };
        fields.serialize(serializer)
    }
}

#[derive(Serialize)]
struct Hook<'a> {
    resource: Resource<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id_key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id_value: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elapsed_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provisioner: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
}

impl<'a> Hook<'a> {
    fn new(address: &'a Address, id: Option<&'a Id>) -> Self {
        Self {
            resource: Resource(address),
            action: None,
            id_key: id.map(|id| &*id.key),
            id_value: id.map(|id| &*id.value),
            elapsed_seconds: None,
            provisioner: None,
            output: None,
        }
    }
}

#[derive(Serialize)]
struct PlannedChange<'a> {
    resource: Resource<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_resource: Option<Resource<'a>>,
    action: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    importing: Option<&'a Importing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generated_config: Option<&'a str>,
}

#[derive(Serialize)]
struct Summary<'a> {
    add: usize,
    change: usize,
    import: usize,
    remove: usize,
    action_invocation: usize,
    /// How many changes wait for a later round, if any do.
    #[serde(skip_serializing_if = "Option::is_none")]
    deferred: Option<usize>,
    operation: &'a str,
}

#[derive(Default, Serialize)]
struct Output<'a> {
    sensitive: bool,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    value_type: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<&'a str>,
}

fn word<T: PartialEq>(table: &[(&'static str, T)], meaning: T) -> Option<&'static str> {
    table
        .iter()
        .find(|(_, known)| *known == meaning)
        .map(|(word, _)| *word)
}

/// The first part of the type of a call's messages, if the format has any for it.
fn family(verb: Verb) -> Option<&'static str> {
    match verb {
        Verb::Create | Verb::Update | Verb::Destroy | Verb::Read => Some("apply"),
        Verb::Refresh => Some("refresh"),
        Verb::Open | Verb::Renew | Verb::Close => Some("ephemeral_op"),
        Verb::Forget | Verb::Import => None,
    }
}

impl<W: Write> JsonLog<W> {
    pub fn new(out: W) -> Self {
        let now = SystemTime::now();
        Self {
            scope: LogScope::Everything,
            out,
            at: now,
            last_tick: now,
        }
    }

    /// The first message. `language` is the Terraform version whose language we implement.
    pub fn version(&mut self, own: &str, language: &str) -> io::Result<()> {
        self.open("info", format_args!("planwalk {own}"))?;
        self.field("planwalk", &own)?;
        self.field("terraform", &language)?;
        self.field("ui", &UI_VERSION)?;
        self.close("version")
    }

    pub fn event(&mut self, Timed { at, event }: &Timed, run: &RunProgress) -> io::Result<()> {
        self.at = *at;
        match event {
            Event::LockWait(holder) => {
                self.log(format_args!("Waiting for the state lock: {holder}"))
            }
            Event::NextRound => {
                let line = super::summary::next_round_line(run);
                self.open("info", format_args!("{line}"))?;
                self.field("round", &(run.rounds_before() + 2))?;
                self.close("round_start")
            }
            Event::Planned(planned) => self.planned(planned, run),
            Event::Root(at, event) => match run.roots().get(*at) {
                Some(root) => self.root_event(&root.name.full, event),
                None => Ok(()),
            },
            Event::Started { work, id } => {
                let text = format_args!("{}...", work.verb.doing());
                self.call(work, "start", text, id.as_ref(), None)
            }
            Event::Ended { work, id, end } => {
                let took = between(run.activity(work).map_or(*at, |call| call.since), *at);
                let (moment, id) = match end {
                    StepResult::Done if work.verb == Verb::Destroy => ("complete", None),
                    StepResult::Done => ("complete", id.as_ref()),
                    _ if work.verb == Verb::Refresh => return Ok(()),
                    _ => ("errored", None),
                };
                let text = format_args!("{} {moment} after {}", work.verb.noun(), duration(took));
                self.call(work, moment, text, id, Some(took))
            }
            Event::Provisioner {
                address,
                name,
                stage,
            } => self.provisioner(address, name, stage),
            Event::Diagnostic(diagnostic) => self.diagnostic(diagnostic),
            Event::Stopping(stop) => self.log(format_args!("{}", super::stopping(*stop))),
            _ => Ok(()),
        }
    }

    /// Reports each call that has passed another ten seconds since the last tick.
    pub fn tick(&mut self, run: &RunProgress) -> io::Result<()> {
        self.at = run.now;
        let before = std::mem::replace(&mut self.last_tick, run.now);
        for call in run
            .active
            .iter()
            .filter(|call| call.work.verb != Verb::Refresh)
        {
            let periods = |at| between(call.since, at).as_secs() / PROGRESS_EVERY.as_secs();
            if periods(run.now) > periods(before) {
                let took = between(call.since, run.now);
                let doing = call.work.verb.doing().to_lowercase();
                let text = format_args!("Still {doing}... [{} elapsed]", duration(took));
                self.call(&call.work, "progress", text, None, Some(took))?;
            }
        }
        Ok(())
    }

    /// The summary and outputs of an apply that succeeded.
    pub fn applied(&mut self, run: &RunProgress) -> io::Result<()> {
        let Some((result, _)) = run.finished.as_ref().filter(|(it, _)| it.succeeded) else {
            return Ok(());
        };
        let operation = if result.destroy { "destroy" } else { "apply" };
        if self.scope != LogScope::Refresh {
            let status = super::summary::status_line(run, result);
            // Programs take an apply's `change_summary` for the end of a run that has succeeded.
            let kind = if run.needs_further_round() {
                "round_summary"
            } else {
                "change_summary"
            };
            let (tally, deferred) = (run.whole_tally(), run.deferred_count());
            self.summary(kind, tally, deferred, operation, &status)?;
        }
        if result.destroy {
            return Ok(());
        }
        let outputs = result.outputs.iter().map(|(name, output)| {
            let value = if output.sensitive {
                None
            } else {
                output.value.as_ref()
            };
            let value_type = Some(&output.value_type);
            (
                name.as_str(),
                Output {
                    sensitive: output.sensitive,
                    value_type,
                    value,
                    action: None,
                },
            )
        });
        self.outputs(outputs.collect())
    }

    pub fn log(&mut self, text: Arguments) -> io::Result<()> {
        self.open("info", text)?;
        self.close("log")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn call(
        &mut self,
        work: &Work,
        moment: &str,
        text: Arguments,
        id: Option<&Id>,
        took: Option<Duration>,
    ) -> io::Result<()> {
        let Some(family) = family(work.verb) else {
            return Ok(());
        };
        match id {
            Some(id) => self.open("info", format_args!("{}: {text} {id}", work.address))?,
            None => self.open("info", format_args!("{}: {text}", work.address))?,
        }
        self.root_of(work.address.as_str())?;
        let action = word(VERBS, work.verb);
        let elapsed_seconds = action
            .and(took)
            .map(|took| took.as_secs_f64().round() as u64);
        self.field(
            "hook",
            &Hook {
                action,
                elapsed_seconds,
                ..Hook::new(&work.address, id)
            },
        )?;
        self.close(format_args!("{family}_{moment}"))
    }

    fn provisioner(
        &mut self,
        address: &Address,
        name: &str,
        stage: &ProvisionerStage,
    ) -> io::Result<()> {
        let (moment, text, output) = match stage {
            ProvisionerStage::Started => ("start", "started", None),
            ProvisionerStage::Output(line) => ("progress", line.as_str(), Some(line.as_str())),
            ProvisionerStage::Done => ("complete", "finished", None),
            ProvisionerStage::Failed => ("errored", "failed", None),
        };
        self.open("info", format_args!("{address}: ({name}): {text}"))?;
        self.root_of(address.as_str())?;
        self.field(
            "hook",
            &Hook {
                provisioner: Some(name),
                output,
                ..Hook::new(address, None)
            },
        )?;
        self.close(format_args!("provision_{moment}"))
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> io::Result<()> {
        let (level, label) = match diagnostic.severity {
            Severity::Error => ("error", "Error"),
            Severity::Warning => ("warn", "Warning"),
        };
        self.open(level, format_args!("{label}: {}", diagnostic.summary))?;
        if let Some(root) = &diagnostic.root {
            self.field("root", root)?;
            let address = diagnostic.address.as_deref().map(address::local);
            let local = Diagnostic {
                address: address.map(str::to_owned),
                ..diagnostic.clone()
            };
            self.field("diagnostic", &local)?;
        } else {
            self.field("diagnostic", diagnostic)?;
        }
        self.close("diagnostic")
    }

    fn root_event(&mut self, root: &str, event: &RootEvent) -> io::Result<()> {
        match event {
            RootEvent::LockWait(Some(holder)) => {
                self.open("info", format_args!("Waiting for the state lock: {holder}"))?;
                self.field("root", &root)?;
                self.close("log")
            }
            RootEvent::Standing(standing) => {
                self.open("info", format_args!("{root}: {}", standing.label()))?;
                self.field("root", &root)?;
                self.field("status", &standing.name())?;
                if let Standing::Blocked { by } = standing {
                    self.field("blocked_by", by)?;
                }
                self.close("root_status")
            }
            _ => Ok(()),
        }
    }

    /// Names the root that an address starts with, if it does.
    fn root_of(&mut self, address: &str) -> io::Result<()> {
        match address::root_name(address) {
            Some(root) => self.field("root", &root),
            None => Ok(()),
        }
    }

    fn planned(&mut self, planned: &Planned, run: &RunProgress) -> io::Result<()> {
        for change in &planned.drift {
            self.change("resource_drift", "Changed outside:", change)?;
        }
        let is_whole = self.scope == LogScope::Everything;
        for change in planned
            .changes
            .iter()
            .filter(|change| is_whole || change.action != Action::NoOp)
        {
            self.change("planned_change", "Plan to", change)?;
        }
        for deferral in &planned.deferred {
            let (address, message) = (&deferral.address, &deferral.message);
            self.open("info", format_args!("{address}: Deferred: {message}"))?;
            self.root_of(address)?;
            let mut local = deferral.clone();
            for address in std::iter::once(&mut local.address).chain(&mut local.waits_for) {
                *address = address::local(address).to_owned();
            }
            self.field("deferred", &local)?;
            self.close("deferred_change")?;
        }
        // A summary of nothing would pass for a plan without changes.
        let lacks_roots = !run.roots_that(|it| *it != Standing::Planned).is_empty();
        if !is_whole || ((planned.errored || lacks_roots) && planned.changes.is_empty()) {
            return Ok(());
        }
        let tally = Tally::of(&planned.changes);
        let deferred = planned.deferred.len();
        self.summary("change_summary", tally, deferred, "plan", &tally.planned())?;
        if planned.outputs.is_empty() {
            return Ok(());
        }
        let outputs = planned.outputs.iter().map(|(name, output)| {
            let action = word(ACTIONS, output.action);
            (
                name.as_str(),
                Output {
                    sensitive: output.sensitive,
                    action,
                    ..Output::default()
                },
            )
        });
        self.outputs(outputs.collect())
    }

    fn change(&mut self, kind: &str, text: &str, change: &Change) -> io::Result<()> {
        let action = match change.action {
            Action::NoOp if change.importing.is_some() => "import",
            Action::NoOp if change.previous.is_some() => "move",
            action => word(ACTIONS, action).unwrap_or_default(),
        };
        self.open("info", format_args!("{}: {text} {action}", change.address))?;
        self.root_of(change.address.as_str())?;
        let change = PlannedChange {
            resource: Resource(&change.address),
            previous_resource: change.previous.as_ref().map(Resource),
            action,
            reason: change.reason.as_deref(),
            importing: change.importing.as_deref(),
            generated_config: change.generated_config.as_deref(),
        };
        self.field("change", &change)?;
        self.close(kind)
    }

    fn summary(
        &mut self,
        kind: &str,
        tally: Tally,
        deferred: usize,
        operation: &str,
        text: &str,
    ) -> io::Result<()> {
        let Tally {
            add,
            change,
            remove,
            import,
        } = tally;
        let more = crate::review::deferred_line(deferred).map(|line| format!(" {line}"));
        self.open("info", format_args!("{text}{}", more.unwrap_or_default()))?;
        self.field(
            "changes",
            &Summary {
                add,
                change,
                import,
                remove,
                action_invocation: 0,
                deferred: Some(deferred).filter(|count| *count > 0),
                operation,
            },
        )?;
        self.close(kind)
    }

    /// Each root of an estate that has outputs gets a message of its own.
    fn outputs(&mut self, outputs: BTreeMap<&str, Output>) -> io::Result<()> {
        let mut roots: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (name, output) in outputs {
            let (root, name) = address::split_root(name);
            roots.entry(root).or_default().insert(name, output);
        }
        if roots.is_empty() {
            roots.insert("", BTreeMap::new());
        }
        (roots.into_iter()).try_for_each(|(root, outputs)| self.outputs_of(root, outputs))
    }

    fn outputs_of(&mut self, prefix: &str, outputs: BTreeMap<&str, Output>) -> io::Result<()> {
        self.open("info", format_args!("{prefix}Outputs: {}", outputs.len()))?;
        self.root_of(prefix)?;
        // A stored value may be laid out over several lines, which a message must not be.
        let text = serde_json::to_string(&outputs)?;
        if text.contains('\n') {
            self.field(
                "outputs",
                &serde_json::from_str::<serde_json::Value>(&text)?,
            )?
        } else {
            write!(self.out, ",\"outputs\":{text}")?
        }
        self.close("outputs")
    }

    fn open(&mut self, level: &str, text: Arguments) -> io::Result<()> {
        write!(self.out, "{{\"@level\":\"{level}\"")?;
        self.field("@message", &text)?;
        let at = DateTime::<Utc>::from(self.at).to_rfc3339_opts(SecondsFormat::Micros, true);
        write!(
            self.out,
            ",\"@module\":\"terraform.ui\",\"@timestamp\":\"{at}\""
        )
    }

    fn field(&mut self, name: &str, value: &impl Serialize) -> io::Result<()> {
        write!(self.out, ",\"{name}\":")?;
        Ok(serde_json::to_writer(&mut self.out, value)?)
    }

    fn close(&mut self, kind: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.out, ",\"type\":\"{kind}\"}}")
    }
}
