//! Proposing a fix, and holding its plan against the current one and against the gates.

use std::sync::Arc;

use planwalk_engine::fix::{self, ConfigFix, Edits, Planned, Request};
use planwalk_engine::plan::{Notes, Origin, Plan};
use planwalk_engine::{Context, PlanOptions};
use planwalk_lang::config::{self, Config};
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;
use planwalk_ui::review::{FixPreview, Review};

use super::Gates;
use super::destination::holding_data;
use super::gates::Breach;
use crate::report;

/// What a fix would write, and what is shown of that.
#[derive(Default)]
pub(super) struct Proposal {
    pub edits: Edits,
    pub preview: FixPreview,
}

/// `current` is the review of the plan that is to be fixed, if a screen has one already.
pub(super) fn propose(
    planned: Planned,
    current: Option<Arc<Review>>,
    gates: &Gates,
    request: &Request,
) -> Result<Proposal, Diagnostics> {
    let mut fix = fix::propose(planned, request)?;
    let current = match current {
        Some(current) => current,
        None => Arc::new(judged_review(planned.plan, planned, gates)?),
    };
    let mut fixed = None;
    if let Some(mut plan) = fix.plan.take() {
        plan.origin = planned.plan.origin.clone();
        plan.notes = Notes {
            holding_data: holding_data(&plan, gates),
            offers: Vec::new(),
            ..planned.plan.notes.clone()
        };
        fixed = Some(judged_review(&plan, planned, gates)?);
    }
    Ok(Proposal {
        preview: report::plan::fix_preview(Some(request), &fix, &current, fixed.as_ref()),
        edits: fix.edits,
    })
}

/// Configuration for the imports that have none, without which there is no plan to start from.
pub(super) fn propose_config(
    context: &Context,
    state: &State,
    options: &PlanOptions,
    origin: Origin,
    gates: &Gates,
) -> Result<Proposal, Diagnostics> {
    let Some(ConfigFix { mut fix, without }) = fix::propose_config(context, state, options)? else {
        return Ok(Proposal::default());
    };
    let review = |mut plan: Plan| {
        plan.origin = origin.clone();
        plan.notes.holding_data = holding_data(&plan, gates);
        review_with_gates(&plan, &context.config, state, gates)
    };
    let fixed = fix.plan.take().map(review).transpose()?;
    Ok(Proposal {
        preview: report::plan::fix_preview(None, &fix, &review(without)?, fixed.as_ref()),
        edits: fix.edits,
    })
}

/// The review of `plan`, which is the one in `planned` or that of a fix for it.
fn judged_review(plan: &Plan, planned: Planned, gates: &Gates) -> Result<Review, Diagnostics> {
    review_with_gates(plan, &planned.context.config, planned.state, gates)
}

/// `loaded` is the configuration before any fix.
fn review_with_gates(
    plan: &Plan,
    loaded: &Arc<Config>,
    state: &State,
    gates: &Gates,
) -> Result<Review, Diagnostics> {
    let mut config = loaded.clone();
    if plan.sources != config.snapshot {
        config = Arc::new(config::load_snapshot(&plan.sources)?);
    }
    let mut review = report::plan::review_for_screen(plan, &config);
    let breaches = gates.judge(plan, &config, state, Some(&review));
    let denials: Vec<_> = breaches.into_iter().map(Breach::into_denial).collect();
    review.deny(&denials);
    Ok(review)
}
