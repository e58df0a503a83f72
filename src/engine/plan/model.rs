//! The plan as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{
    Action, Causes, Change, Deferred, FoundMoves, LeftOut, LeftOutReason, Notes, OutputChange,
    Shapes, StepGraph, left_out,
};
use planwalk_lang::addr::{self, ModuleInstance, Name, ResourceInstance, Target};
use planwalk_lang::config::Snapshot;
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::state::{ApplyRecord, CheckResult, State};
use planwalk_lang::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Eight hexadecimal digits, by which an approval names the plan that it saw.
    pub id: String,
    /// When planning began, in RFC 3339 form.
    pub timestamp: String,
    pub mode: Mode,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    /// Those of `excludes` that were skipped in a review.
    pub skipped: Vec<Target>,
    /// Whether `targets` are the changes that were kept in a review.
    pub keeps_only: bool,
    pub replace: Vec<ResourceInstance>,
    /// Planning failed: what is here may be read but not applied.
    pub errored: bool,
    /// In address order, unchanged managed objects included. Data sources read while planning
    /// are in `prior_state` instead.
    pub changes: Vec<Arc<Change>>,
    /// What the refresh found: from the stored object (`before`) to the real one (`after`).
    pub drift: Vec<Arc<Change>>,
    pub outputs: BTreeMap<Name, OutputChange>,
    /// The other modules' outputs that are wholly known, with their marks. Ephemeral ones are left out.
    pub module_outputs: BTreeMap<ModuleInstance, BTreeMap<Name, Value>>,
    pub checks: Vec<CheckResult>,
    /// What was not planned, sorted by subject. Every other instance and stored object was.
    pub left_out: Vec<LeftOut>,
    /// What waits for a later round, as it is shown. `left_out` covers the same objects.
    pub deferred: Vec<Deferred>,
    /// The root outputs whose changes wait too. `outputs` has them as far as they are known.
    pub deferred_outputs: BTreeSet<Name>,
    /// Deferred objects that `-replace` or a trigger replaces. The next round must be told of them.
    pub replace_later: Vec<ResourceInstance>,
    /// The providers that wait for this round to make their configuration known.
    pub awaited_providers: BTreeSet<addr::ProviderConfig>,
    /// In a plan that failed, the providers that were started with an unknown configuration.
    pub half_configured_providers: BTreeSet<addr::ProviderConfig>,
    /// How many earlier rounds of the run deferred the same blocks for the same reasons.
    pub repeats: usize,
    /// Moves in the state, to be made in this order, that were planned and found to undo an index
    /// shift. It is empty if there are none, and absent if that is not known.
    pub index_shift_moves: Option<Vec<StateMove>>,
    pub found_moves: FoundMoves,
    /// The order of the apply.
    pub steps: StepGraph,
    /// The stored state after moves, imports and refresh, with its lineage and serial.
    pub prior_state: Arc<State>,
    /// Every module instance but the root, each after its caller.
    pub modules: Vec<ModuleInstance>,
    /// The root module's variables as given or defaulted, unmarked and without the ephemeral ones.
    pub variables: BTreeMap<Name, Value>,
    /// Ephemeral variables that were set, and that must be set again for the apply.
    pub ephemeral_variables: BTreeSet<Name>,
    /// Digests of what file and provider functions returned, which the apply must reproduce.
    pub function_results: BTreeMap<String, String>,
    pub sources: Arc<Snapshot>,
    pub origin: Origin,
    /// Empty until [`explain`](crate::explain::explain) has run.
    pub causes: Causes,
    /// What the apply is to record, once [`prepare`](crate::record::prepare) has run.
    pub record: Option<Arc<ApplyRecord>>,
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// For the types of the objects that change or have drifted. Older saved plans have none.
    pub shapes: Shapes,
    pub notes: Notes,
}

/// What one `state mv` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateMove {
    pub from: ResourceInstance,
    pub to: ResourceInstance,
}

/// What must still be so when a saved plan is applied. The command that saves a plan fills it in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub workspace: String,
    /// Where the backend keeps the state.
    pub location: String,
    /// The package hash of each provider.
    pub providers: BTreeMap<addr::Provider, String>,
}

impl Plan {
    pub fn new_id() -> String {
        format!("{:08x}", rand::random::<u32>())
    }

    /// Whether it covers the whole configuration.
    pub fn is_complete(&self) -> bool {
        !self.errored && !self.is_partial() && !self.has_deferred()
    }

    /// Whether targets or exclusions leave a part of the configuration out.
    pub fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty()
    }

    /// Whether an operator has anything to approve. A plan without changes may still refresh the state.
    pub fn has_changes(&self) -> bool {
        self.changes.iter().any(|change| change.is_visible())
            || self.outputs.iter().any(|(name, output)| {
                output.action != Action::NoOp && !self.deferred_outputs.contains(name)
            })
            || (self.mode == Mode::RefreshOnly
                && self.drift.iter().any(|drift| drift.action != Action::NoOp))
    }

    pub fn change(&self, address: &addr::Object) -> Option<&Arc<Change>> {
        let index = self
            .changes
            .binary_search_by(|change| change.address.cmp(address));
        index.ok().map(|index| &self.changes[index])
    }

    pub(crate) fn drift_of(&self, address: &addr::Object) -> Option<&Arc<Change>> {
        let index = self
            .drift
            .binary_search_by(|drift| drift.address.cmp(address));
        index.ok().map(|index| &self.drift[index])
    }

    /// The value that the plan has for an output of the root module or of any other.
    pub(crate) fn output_value(&self, module: &ModuleInstance, name: &str) -> Option<&Value> {
        if !module.is_root() {
            return self.module_outputs.get(module)?.get(name);
        }
        let output = self.outputs.get(name)?;
        (output.action != Action::Delete).then_some(&output.after)
    }

    /// Why a managed object has no change in this plan, if that is because it was left out.
    pub(crate) fn why_left_out(&self, object: &addr::Object) -> Option<&LeftOutReason> {
        Some(&self.left_out_entry(object)?.reason)
    }

    /// The narrowest of [`Self::left_out`] that covers an object which has no change.
    pub fn left_out_entry(&self, object: &addr::Object) -> Option<&LeftOut> {
        if self.change(object).is_some() {
            return None;
        }
        left_out::entry_for(&self.left_out, object)
    }

    /// Refuses a plan that was made from another state, or with other providers, than those of `now`.
    pub fn check_current(&self, state: &State, now: &Origin) -> Result<(), Diagnostic> {
        let then = &self.origin;
        let planned = &self.prior_state;
        let changed_provider = then
            .providers
            .iter()
            .find(|(provider, hash)| now.providers.get(provider) != Some(hash));
        let detail = if then.workspace != now.workspace {
            format!(
                "It was made for workspace {:?}, and this is workspace {:?}.",
                then.workspace, now.workspace
            )
        } else if then.location != now.location {
            format!(
                "It was made for the state at {}, and this directory uses {}.",
                then.location, now.location
            )
        } else if planned.lineage != state.lineage
            && !(planned.lineage.is_empty() && state.is_empty())
        {
            "It was made from a different state than the one that is stored now.".to_owned()
        } else if planned.serial != state.serial {
            format!(
                "The state has changed since it was made: its serial was {} and is {}.",
                planned.serial, state.serial
            )
        } else if state.doubts.knows_more_than(&planned.doubts) {
            "An unfinished apply has recorded more since it was made.".to_owned()
        } else if let Some((provider, _)) = changed_provider {
            format!("It was made with another package of the provider {provider}.")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("Saved plan is stale")
            .detail(detail)
            .help("Make a new plan, and review it.")
            .code(Code::StalePlan))
    }
}
