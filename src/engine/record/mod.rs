//! The apply record, which the state keeps so that `explain` can find real differences.
//!
//! A plan digests its inputs (`inputs`), and its apply files each object that it finishes under
//! them (`update`). `keys`, `parts` and `values` decide how an input is named and digested, for the
//! writer and the reader alike.

mod held;
mod inputs;
mod keys;
mod outline;
mod parts;
mod paths;
mod reach;
mod update;
mod values;

use std::sync::Arc;

pub(crate) use held::{SHORT_NUMBER, found_in, is_whole_word};
pub(crate) use inputs::{
    digest_directory, digest_ignore_changes, digest_module, digest_source, module_version,
    provider_version, source_of,
};
pub(crate) use keys::{Declaration, Keys, REPETITIONS, repetition_name};
pub(crate) use parts::{Comparison, Part, block_type, inherited_arguments, literal_entries};
pub(crate) use paths::{ChangedPart, changed_parts, is_different};
pub(crate) use reach::Reach;
pub use update::planned_counts;
pub(crate) use update::{at_end, at_start};
pub(crate) use values::{ValueDigests, digest_value, record_value};

use crate::plan::{Mode, Plan};
use crate::{Context, Inspector};
use planwalk_lang::state::record::Salt;
use planwalk_lang::state::{ApplyRecord, State};

/// What the command knows about a run, and the engine does not.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub variable_files: Vec<String>,
    pub commit: Option<String>,
}

/// Brings the record of `stored`, which the plan was made from, in step with the plan's moves and
/// its refresh. Both `explain` and [`prepare`] need that.
pub fn carry_over(plan: &mut Plan, stored: &State) {
    if let Some(carried) = stored
        .record
        .as_ref()
        .and_then(|it| update::after_refresh(it, stored, plan))
    {
        Arc::make_mut(&mut plan.prior_state).record = Some(Arc::new(carried));
    }
}

/// Fills in [`Plan::record`]. Files count only if the environment's log of reads was started before
/// the walk.
pub fn prepare(plan: &mut Plan, context: &Context, inspector: &Inspector, run: Run) {
    let earlier = plan.prior_state.record.as_deref();
    let salt = earlier.map_or_else(Salt::random, |record| record.salt);
    let mut baselines = Vec::new();
    if plan.mode == Mode::Normal {
        let mut baseline = inputs::baseline(plan, context, inspector, salt);
        baseline.commit = run.commit.clone();
        baselines.push(baseline);
    }
    plan.commit = run.commit;
    plan.record = Some(Arc::new(ApplyRecord {
        salt,
        baselines,
        variable_files: Some(run.variable_files),
        applies: Vec::new(),
    }));
}
