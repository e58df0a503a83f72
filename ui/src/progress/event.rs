//! What happens during a run. No event holds a secret in a form that a view would print.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::ChangeOutcome;
use crate::address::Address;
use crate::document::{self, Action, Diagnostic};
use crate::effect::Effect;
use crate::estate::{RootName, Standing};
use crate::text::escape;

#[derive(Clone)]
pub struct Timed {
    pub at: SystemTime,
    pub event: Event,
}

impl From<Event> for Timed {
    fn from(event: Event) -> Self {
        Self {
            at: SystemTime::now(),
            event,
        }
    }
}

#[derive(Clone)]
pub enum Event {
    /// Somebody else holds the state lock, as described.
    LockWait(String),
    /// The state is open, and locked unless that was switched off.
    Locked(bool),
    /// A plan starts. The progress of any earlier plan or apply is dropped.
    Planning,
    /// The configuration's graph, known before any provider has started.
    Outline(Vec<Node>),
    Node(usize, NodeStatus),
    /// `count` or `for_each` gave a node this many more instances.
    Expanded {
        node: usize,
        instances: usize,
    },
    /// One object was planned.
    Found(Found),
    Planned(Arc<Planned>),
    /// Planning has failed.
    NoPlan,
    Applying(Schedule),
    /// A provider call starts. The id is the object's own, unless it is secret.
    Started {
        work: Work,
        id: Option<Id>,
    },
    Ended {
        work: Work,
        id: Option<Id>,
        end: StepResult,
    },
    /// The final result of a step that made no call, or that failed a check after its call.
    Settled {
        work: Work,
        end: StepResult,
    },
    Provisioner {
        address: Address,
        name: Arc<str>,
        stage: ProvisionerStage,
    },
    /// A line from a provider, or from the tool itself.
    Log {
        address: Option<Address>,
        text: String,
    },
    Diagnostic(Box<Diagnostic>),

    Stopping(Stop),
    /// The apply has ended, successfully or not.
    Applied(Arc<ApplyResult>),
    /// The next plan is a further round of the same run.
    NextRound,
    /// The run is one of many roots. From here on, each address starts with its root.
    Roots(Vec<RootName>),
    /// News of one of those roots, by its place among them.
    Root(usize, RootEvent),
}

#[derive(Clone)]
pub enum RootEvent {
    Standing(Standing),
    /// The roots that it comes after.
    Needs(Vec<usize>),
    /// Somebody else holds its lock, as described. `None` ends the wait.
    LockWait(Option<String>),
    /// Its configuration's graph. The needs of its nodes count from its own first.
    Outline(Vec<Node>),
    /// Its apply starts with these changes. The others that were reviewed have proved needless.
    Applying(Vec<Change>),
    Applied(Arc<ApplyResult>),
}

/// A declaration, in the outline of a plan.
#[derive(Clone, Debug)]
pub struct Node {
    pub label: Address,
    /// Other nodes only pass dependencies along, and are not shown.
    pub is_resource: bool,
    pub needs: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeStatus {
    #[default]
    Waiting,
    Running,
    Done,
    Failed,
    Skipped,
}

/// Makes a change's document, which is needed only if somebody opens it.
#[derive(Clone)]
pub struct LazyChange(pub Arc<dyn Fn() -> document::ResourceChange + Send + Sync>);

impl fmt::Debug for LazyChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LazyChange")
    }
}

#[derive(Clone)]
pub struct Found {
    pub address: Address,
    pub action: Action,
    pub node: Option<usize>,
    pub change: Option<LazyChange>,
}

/// A finished plan, without its values.
#[derive(Clone, Debug, Default)]
pub struct Planned {
    pub drift: Vec<Change>,
    pub changes: Vec<Change>,
    pub outputs: BTreeMap<String, OutputChange>,
    /// The plan failed part way, so these are only the changes found before that.
    pub errored: bool,
    /// Targets or exclusions left part of the configuration out.
    pub is_partial: bool,
    pub left_out: Vec<document::LeftOut>,
    /// What waits for a later round.
    pub deferred: Vec<document::Deferral>,
}

#[derive(Clone, Copy, Debug)]
pub struct OutputChange {
    pub action: Action,
    pub sensitive: bool,
}

/// Something that a plan does to one object, if only to move or import it.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub address: Address,
    pub deposed: Option<Arc<str>>,
    pub action: Action,
    pub previous: Option<Address>,
    /// As the JSON log spells it, such as `cannot_update`.
    pub reason: Option<String>,
    pub importing: Option<Box<document::Importing>>,
    pub generated_config: Option<String>,
    pub document: Option<LazyChange>,
}

impl Change {
    pub(crate) fn effect(&self) -> Effect {
        match self.action {
            Action::NoOp if self.importing.is_some() => Effect::Import,
            Action::NoOp if self.previous.is_some() => Effect::Move,
            action => Effect::of_action(action),
        }
    }

    pub(crate) fn symbol(&self) -> &'static str {
        let import = self.importing.as_ref().map(|_| Effect::Import);
        let besides = import.or(self.previous.as_ref().map(|_| Effect::Move));
        self.effect().symbol_after(besides, self.action)
    }
}

/// The order in which an apply does its work.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub changes: Vec<Change>,
    pub steps: Vec<ScheduledStep>,
    /// Unknown when watching another tool, as are the steps' needs.
    pub parallelism: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct ScheduledStep {
    /// An index into the changes, and what is done to it. A step without one only passes dependencies along.
    pub work: Option<(usize, Verb)>,
    pub needs: Vec<u32>,
}

/// The attribute by which people know an object.
#[derive(Clone, Debug)]
pub struct Id {
    pub key: Cow<'static, str>,
    pub value: Arc<str>,
}

/// `[id=vpc-1]`.
impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}={}]", escape(&self.key), escape(&self.value))
    }
}

/// One call on one object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Work {
    pub address: Address,
    pub deposed: Option<Arc<str>>,
    pub verb: Verb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Create,
    Update,
    Destroy,
    Forget,
    Read,
    Refresh,
    Import,
    Open,
    Renew,
    Close,
}

impl Verb {
    pub(crate) fn name(self) -> &'static str {
        self.words()[0]
    }

    /// `Creating`.
    pub(crate) fn doing(self) -> &'static str {
        self.words()[1]
    }

    /// `Creation`. Scripts search for this followed by ` complete`.
    pub(crate) fn noun(self) -> &'static str {
        self.words()[2]
    }

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Create => ["create", "Creating", "Creation"],
            Self::Update => ["update", "Modifying", "Modifications"],
            Self::Destroy => ["destroy", "Destroying", "Destruction"],
            Self::Forget => ["forget", "Forgetting", "Removal from the state"],
            Self::Read => ["read", "Reading", "Read"],
            Self::Refresh => ["refresh", "Refreshing", "Refresh"],
            Self::Import => ["import", "Importing", "Import"],
            Self::Open => ["open", "Opening", "Opening"],
            Self::Renew => ["renew", "Renewing", "Renewal"],
            Self::Close => ["close", "Closing", "Closing"],
        }
    }

    /// The calls that carry out an action, in order.
    pub(crate) fn of(action: Action) -> &'static [Self] {
        match action {
            Action::NoOp => &[],
            Action::Create => &[Self::Create],
            Action::Read => &[Self::Read],
            Action::Update => &[Self::Update],
            Action::DeleteThenCreate => &[Self::Destroy, Self::Create],
            Action::CreateThenDelete => &[Self::Create, Self::Destroy],
            Action::Delete => &[Self::Destroy],
            Action::Forget => &[Self::Forget],
            Action::CreateThenForget => &[Self::Create, Self::Forget],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepResult {
    Done,
    Failed,
    /// The call succeeded, and something that follows it, such as a postcondition, failed.
    Rejected,
    /// Failed, but left an object that the next plan replaces.
    Tainted,
    /// The provider never answered, so the object may or may not have changed.
    InDoubt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProvisionerStage {
    Started,
    Output(String),
    Done,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// Nothing more starts, and running steps end by themselves.
    Drain,
    /// Providers were asked to stop too.
    Interrupt,
}

#[derive(Clone, Debug, Default)]
pub struct ApplyResult {
    pub succeeded: bool,
    /// The command was `destroy`. `apply -destroy` is summed up as any other apply.
    pub destroy: bool,
    /// What became of the state, such as `state saved · lock released`.
    pub state: Option<String>,
    /// The engine's outcome for each change. It is empty after a forced exit, and for a JSON log.
    pub outcomes: Vec<ChangeOutcome>,
    pub outputs: BTreeMap<String, document::Output>,
    /// The results of the checks after the apply, as a state document has them.
    pub checks: document::Json,
}

/// The counts of Terraform's summary lines, where a replacement both adds and removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub add: usize,
    pub change: usize,
    pub remove: usize,
    pub import: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.add += other.add;
        self.change += other.change;
        self.remove += other.remove;
        self.import += other.import;
    }
}

impl Tally {
    pub fn of(changes: &[Change]) -> Self {
        let mut tally = Self::default();
        for change in changes {
            tally.import += usize::from(change.importing.is_some());
            for verb in Verb::of(change.action) {
                tally.count(*verb);
            }
        }
        tally
    }

    pub(crate) fn count(&mut self, verb: Verb) {
        match verb {
            Verb::Create => self.add += 1,
            Verb::Update => self.change += 1,
            Verb::Destroy => self.remove += 1,
            _ => {}
        }
    }

    fn imports(&self, words: &str) -> String {
        match self.import {
            0 => String::new(),
            count => format!("{count} {words}, "),
        }
    }

    pub fn planned(&self) -> String {
        let Self {
            add,
            change,
            remove,
            ..
        } = self;
        let imports = self.imports("to import");
        format!("Plan: {imports}{add} to add, {change} to change, {remove} to destroy.")
    }

    pub(crate) fn applied(&self) -> String {
        let Self {
            add,
            change,
            remove,
            ..
        } = self;
        let imports = self.imports("imported");
        format!("Resources: {imports}{add} added, {change} changed, {remove} destroyed.")
    }

    /// The last line of a run that succeeded.
    pub(crate) fn complete(&self, result: &ApplyResult) -> String {
        if result.destroy {
            format!("Destroy complete! Resources: {} destroyed.", self.remove)
        } else {
            format!("Apply complete! {}", self.applied())
        }
    }
}
