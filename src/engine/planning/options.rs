//! What a plan is asked to do.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::GivenAnswers;
use super::refresh_cache::RefreshCache;
use crate::generate::MinimalBlocks;
use crate::plan::{DeferredBlocks, Mode, Plan, StateMove};
use planwalk_lang::addr::{ProviderConfig, ResourceInstance, Target};
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::{Code, Diagnostic};

#[derive(Clone, Default)]
pub struct PlanOptions {
    pub mode: Mode,
    pub variables: InputValues,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub choices: Choices,
    pub replace: Vec<ResourceInstance>,
    pub skip_refresh: bool,
    /// A stored output stays unless a known value takes its place, as with Terraform's `refresh`.
    pub keep_outputs: bool,
    /// What an earlier plan of the same state read, used in place of reading again.
    pub reuse: Option<Arc<RefreshCache>>,
    /// A data source that `reuse` has no answer for waits for the apply, and is not read.
    pub defer_new_reads: bool,
    /// Fills in `Plan::index_shift_moves` and `Plan::found_moves`. That takes more walks if instances
    /// look shifted, or a destroy looks like a create.
    pub move_search: MoveSearch,
    /// `prevent_destroy` gives no error, so that the moves which it calls for can be found. Such a
    /// plan is never shown for approval.
    pub overlook_prevent_destroy: bool,
    /// Import targets without a block get `Change::generated_config`. Such a plan cannot be applied.
    pub generate_config: bool,
    /// With `generate_config`, collects the fewest arguments for each such target instead.
    pub minimal_blocks: Option<Arc<MinimalBlocks>>,
    /// The time of the plan, if that is not now.
    pub timestamp: Option<DateTime<Utc>>,
    /// Taken in place of what providers read. Such a plan is only for comparing.
    pub answers: Arc<GivenAnswers>,
    pub upstream: UpstreamChanges,
    /// What cannot be planned yet is left for a later round, and is no error.
    pub allow_deferral: bool,
    /// The providers that an earlier round waited for. One that is unknown again always will be.
    pub awaited_providers: BTreeSet<ProviderConfig>,
    /// The same for the instances whose providers waited for their arguments.
    pub awaited_instances: BTreeSet<ResourceInstance>,
    /// For each earlier round of the run.
    pub deferred_earlier: Vec<DeferredBlocks>,
}

/// How the changes of other roots, which are applied first, can reach this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpstreamChanges {
    #[default]
    None,
    /// Through a `terraform_remote_state`.
    InRemoteStates,
    /// Through any data source.
    Anywhere,
}

/// How hard a plan looks for objects that have moved.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum MoveSearch {
    #[default]
    Off,
    /// It checks only whether instances have shifted, which notices and gates ask.
    IndexShifts,
    /// It reads nothing that the plan has not read, and so may miss what a data source feeds.
    Quick,
    /// It reads the data sources whose arguments a move makes known. `chosen` are an operator's
    /// answers about twins, and nothing moves to the addresses that are said to be `new`.
    Thorough {
        chosen: Vec<StateMove>,
        new: Vec<ResourceInstance>,
    },
}

/// What was chosen while reviewing a plan. It only ever narrows what `-target` and `-exclude`
/// select, and unlike those flags the two lists may be used together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    /// Left out, as by `-exclude`.
    pub skipped: Vec<Target>,
    /// Unless this is empty, only these resources and instances are planned, with what they need.
    pub kept: Vec<Target>,
}

impl Choices {
    pub fn is_empty(&self) -> bool {
        self.skipped.is_empty() && self.kept.is_empty()
    }
}

impl PlanOptions {
    /// Makes these the options for the round after `applied`.
    pub fn follow(&mut self, applied: &Plan) {
        self.replace = applied.replace_later.clone();
        (self.awaited_providers).extend(applied.awaited_providers.iter().cloned());
        self.awaited_instances.extend(applied.awaited_instances());
        self.deferred_earlier.push(applied.deferred_blocks());
        self.reuse = None;
    }

    /// A destroy or a refresh builds nothing, so no later round would know more than this one.
    pub(super) fn may_defer(&self) -> bool {
        self.allow_deferral && self.mode == Mode::Normal
    }

    /// The narrowest list of what is to be planned. It is empty if everything is, exclusions aside.
    pub(super) fn narrowest_targets(&self) -> &[Target] {
        if self.choices.kept.is_empty() {
            &self.targets
        } else {
            &self.choices.kept
        }
    }

    /// Refuses options that contradict each other. [`plan`](crate::plan()) does this too, so a
    /// caller needs it only to fail before loading anything.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let detail = if !self.targets.is_empty() && !self.excludes.is_empty() {
            "-target and -exclude cannot be used together."
        } else if !self.replace.is_empty() && self.mode != Mode::Normal {
            "-replace cannot be used with -destroy or -refresh-only."
        } else if self.skip_refresh && self.mode == Mode::RefreshOnly {
            "With -refresh=false, a plan that only refreshes has nothing to do."
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("Planning options conflict")
            .detail(detail)
            .code(Code::OptionsConflict))
    }
}
