//! Entry points whose bodies arrive with the walks.

use std::sync::Arc;
use std::time::Duration;

use super::{Context, Operation};
use crate::addr::{ConfigResource, InstanceKey, ModuleInstance, ModulePath, ResourceInstance, Target};
use crate::config::{Config, InputValues};
use crate::diag::{Diagnostics, Span};
use crate::eval::Scope;
use crate::plan::{Mode, Plan};
use crate::state::{Recorder, State};

#[derive(Clone, Default)]
pub struct PlanOptions {
    pub mode: Mode,
    pub variables: InputValues,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub replace: Vec<ResourceInstance>,
    pub skip_refresh: bool,
    /// What an earlier plan of the same state read, used in place of reading again.
    pub reuse: Option<Arc<Readings>>,
    /// Import targets without a block get `Change::generated_config`; such a plan cannot be applied.
    pub generate_config: bool,
}

/// What providers answered to refreshes and data source reads.
#[derive(Default)]
pub struct Readings {}

pub struct PlanOutcome {
    /// Absent if nothing could be planned; `errored` if only a part could.
    pub plan: Option<Plan>,
    /// Present with the plan.
    pub inspector: Option<Inspector>,
    pub readings: Arc<Readings>,
    pub diagnostics: Diagnostics,
}

/// Checks the configuration with no state and no values.
pub fn validate(_context: &Context) -> Diagnostics { todo!() }

/// Validates, then plans.
pub fn plan(_context: &Context, _state: &State, _options: &PlanOptions) -> PlanOutcome { todo!() }

/// The state with one more object, for the `import` command. Absent on any error.
pub fn import(_context: &Context, _state: &State, _variables: &InputValues, _address: &ResourceInstance, _id: &str) -> (Option<State>, Diagnostics) { todo!() }

/// How long an operation on a resource type usually takes.
pub type Estimator<'a> = &'a (dyn Fn(&str, Operation) -> Option<Duration> + Sync);

#[derive(Clone, Default)]
pub struct ApplyOptions<'a> {
    /// Supplies the ephemeral variables. Any other must equal the plan's, unless it comes from the
    /// environment or an automatic file.
    pub variables: InputValues,
    pub estimator: Option<Estimator<'a>>,
}

pub struct ApplyOutcome {
    /// Already given to the recorder's `finish`.
    pub state: State,
    /// One for each of the plan's changes.
    pub fates: Vec<Fate>,
    pub diagnostics: Diagnostics,
}

/// How a planned change ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Done,
    Failed,
    /// One half of a replacement happened and the other did not.
    HalfReplaced,
    Tainted,
    /// Something that it waits for failed.
    Blocked,
    /// The apply was stopped first.
    Skipped,
    /// The provider was asked and gave no answer.
    InDoubt,
}

/// Carries out a plan, calling the recorder's `begin` and `finish`. Call it for a plan without
/// changes too, to store what the refresh found.
pub fn apply(_context: &Context, _plan: &Plan, _recorder: &dyn Recorder, _options: &ApplyOptions<'_>) -> ApplyOutcome { todo!() }

/// The steps of an apply. Most have no change: they are gates, which keep the graph linear in
/// size, and evaluations.
pub struct Schedule {
    /// For each step, the index of its change in the plan and what it does to it.
    pub steps: Vec<Option<(usize, Operation)>>,
    /// What goes first, and what waits for it.
    pub edges: Vec<(u32, u32)>,
}

/// The order in which a plan would be applied.
pub fn schedule(_config: &Arc<Config>, _plan: &Plan) -> Result<Schedule, Diagnostics> { todo!() }

/// The declaration graph, for drawing.
pub struct Outline {
    pub nodes: Vec<OutlineNode>,
    /// What goes first, and what waits for it.
    pub edges: Vec<(u32, u32)>,
}

pub struct OutlineNode {
    pub kind: OutlineKind,
    /// Such as `module.net.aws_vpc.main`, `var.size` or `module.net`.
    pub address: String,
    pub module: ModulePath,
    pub resource: Option<ConfigResource>,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Variable,
    Local,
    Output,
    Resource,
    Provider,
    Check,
    Import,
    /// Where a module call's instances are decided.
    Module,
    /// Joins edges; nothing to draw.
    Gate,
}

pub fn outline(_config: &Arc<Config>, _state: &State) -> Result<Outline, Diagnostics> { todo!() }

/// The values of a finished walk, for evaluating further expressions.
pub struct Inspector {}

impl Inspector {
    /// Evaluates the configuration against a state, changing and reading nothing. What the state
    /// lacks, and what fails to evaluate, is unknown.
    pub fn of_state(_context: &Context, _state: &State, _variables: &InputValues, _diagnostics: &mut Diagnostics) -> Option<Self> { todo!() }

    /// What expressions in a module instance see. `output.NAME` gives that module's own outputs.
    pub fn scope(&self, _module: &ModuleInstance) -> Option<Box<dyn Scope + '_>> { todo!() }

    /// What a resource instance's arguments see, with `count` or `each`.
    pub fn instance_scope(&self, _instance: &ResourceInstance) -> Option<Box<dyn Scope + '_>> { todo!() }

    /// What the arguments of the call that made a module instance see, with `count` or `each`.
    pub fn call_scope(&self, _module: &ModuleInstance) -> Option<Box<dyn Scope + '_>> { todo!() }

    /// The instance keys of a module call.
    pub fn call_keys(&self, _module: &ModuleInstance, _call: &str) -> Vec<InstanceKey> { todo!() }
}
