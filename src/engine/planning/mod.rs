//! Planning: refresh what is stored, and decide what each object should become.

mod assembly;
mod completeness;
mod deferral;
mod deferred_blocks;
mod deferred_instances;
mod deferred_providers;
mod deferred_replacements;
mod dependents;
mod doubts;
mod dropped_instances;
mod forecast;
mod given_answers;
mod held_back;
mod import_command;
mod imports;
mod index_shift;
mod instance;
mod kept;
mod move_search;
mod options;
mod orphan;
mod other_roots;
mod outputs;
mod provider_walk;
mod public_keys;
mod refresh;
mod refresh_cache;
mod resource;
mod selection;
mod settling;
mod single_refresh;
mod still_needed;
mod target_set;
#[cfg(test)]
mod tests;
mod trial;
mod triggers;
mod undeclared_imports;
mod walk;

use std::cell::RefCell;
use std::sync::Arc;

pub(super) use dependents::with_dependents;
pub use given_answers::GivenAnswers;
pub use import_command::import;
pub(super) use kept::KeptScope;
pub use options::{Choices, MoveSearch, PlanOptions, UpstreamChanges};
pub(super) use outputs::store_output;
pub use refresh_cache::RefreshCache;
pub use single_refresh::refresh_object;
pub(super) use target_set::TargetSet;

use super::declarations::Declarations;
use super::evaluation::{Evaluation, Inspector, ProviderPool};
use super::{Context, EventKind, moves, ordering, validate};
use crate::plan::{Mode, Plan, Shapes};
use held_back::HeldBack;
use planwalk_lang::addr::Target;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::State;
use selection::Selection;
use walk::Planning;

pub struct PlanOutcome {
    /// Absent if nothing could be planned, and `errored` if only a part could.
    pub plan: Option<Plan>,
    /// Present with the plan.
    pub inspector: Option<Inspector>,
    pub refresh_cache: Arc<RefreshCache>,
    pub diagnostics: Diagnostics,
}

/// Validates, then plans.
pub fn plan(context: &Context, state: &State, options: &PlanOptions) -> PlanOutcome {
    let mut diagnostics = Diagnostics::new();
    match try_plan(context, state, options, &mut diagnostics) {
        Ok(finished) => PlanOutcome {
            plan: Some(finished.plan),
            inspector: Some(finished.inspector),
            refresh_cache: finished.refresh_cache,
            diagnostics: diagnostics.sorted(),
        },
        Err(_) => PlanOutcome {
            plan: None,
            inspector: None,
            refresh_cache: Arc::default(),
            diagnostics: diagnostics.sorted(),
        },
    }
}

struct FinishedPlan {
    plan: Plan,
    inspector: Inspector,
    refresh_cache: Arc<RefreshCache>,
}

/// Fails only before the walk. An error during the walk gives a plan that is `errored`.
fn try_plan(
    context: &Context,
    stored: &State,
    requested: &PlanOptions,
    diagnostics: &mut Diagnostics,
) -> Result<FinishedPlan, Reported> {
    diagnostics.record(requested.check())?;
    let mut state = stored.clone();
    let moves = moves::apply(&context.config, &mut state, diagnostics);
    let graph = Arc::new(Declarations::build_despite_errors(
        &context.config,
        &state,
        diagnostics,
    )?);
    let send_outline = || {
        context
            .hooks
            .emit(|| EventKind::Outlined(Arc::new(graph.outline())))
    };
    send_outline();
    diagnostics.extend(validate::validate_graph(context, &graph));
    diagnostics.extend(selection::check_moves_are_covered(&requested.targets, &moves).err());
    if requested.mode == Mode::Normal {
        diagnostics.extend(moves::check_imports(&context.config));
    }
    diagnostics.check()?;

    let time = requested.timestamp.unwrap_or_else(chrono::Utc::now);
    let timestamp = time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    let mut pool = ProviderPool::new(context);
    pool.offers_deferral = requested.may_defer();
    let mut options = requested.clone();
    options.excludes.append(&mut options.choices.skipped);
    // What exclusions and targets hold back is settled before the plan is narrowed to the kept changes.
    // Otherwise keeping a change could bring back another that was held back.
    let mut kept_later = Vec::new();
    if !options.excludes.is_empty() || !options.targets.is_empty() {
        kept_later = std::mem::take(&mut options.choices.kept);
    }
    let mut held_back = HeldBack::default();
    loop {
        let mut evaluation =
            Evaluation::new(context, &graph, Phase::Plan, options.variables.clone());
        evaluation.function_context.plan_timestamp = Some(timestamp.clone());
        let mut selection = Selection::new(&graph, &state, &options);
        selection.hold_back(&held_back);
        let mut planning = Planning::new(
            context,
            &evaluation,
            &pool,
            &options,
            &state,
            &moves,
            selection,
        );
        planning.deferrals.held_replacements = held_back.replacements.clone();
        let walked = planning.run_graph();

        let needed = planning.needed_by_remaining_objects();
        if walked.result.is_ok() && !(needed.is_empty() && kept_later.is_empty()) {
            // Holding back a replacement changes what its dependents see, so planning starts over.
            let refresh_cache = planning.into_refresh_cache();
            if needed.is_empty() {
                options.choices.kept = std::mem::take(&mut kept_later);
            }
            options.reuse = Some(Arc::new(refresh_cache));
            options
                .excludes
                .extend(needed.instances.keys().cloned().map(Target::Instance));
            held_back.extend(needed);
            send_outline();
            continue;
        }

        let mut still_needed = planning.needed_by_deferred_objects();
        if walked.result.is_ok() && !still_needed.replacements.is_empty() {
            held_back
                .replacements
                .append(&mut still_needed.replacements);
            options.reuse = Some(Arc::new(planning.into_refresh_cache()));
            send_outline();
            continue;
        }
        planning.defer_still_needed(&still_needed);

        let mut plan = planning.assemble(&walked.statuses, &held_back);
        plan.timestamp = timestamp;
        plan.notes.providers = pool.scopes();
        plan.shapes = Shapes::of_changes(&plan, &context.providers);
        plan.excludes = [&requested.excludes[..], &requested.choices.skipped[..]].concat();
        plan.skipped = requested.choices.skipped.clone();
        plan.keeps_only = !requested.choices.kept.is_empty();
        let result = diagnostics
            .append(planning.walk.diagnostics())
            .and(walked.result);
        let refresh_cache = Arc::new(planning.into_refresh_cache());
        let result = result.and_then(|()| {
            ordering::order_changes(&graph, &evaluation.module_instances, &mut plan, diagnostics)
        });
        plan.errored = result.is_err();
        plan.repeats = plan.count_repeats(&options.deferred_earlier);
        if plan.errored {
            plan.half_configured_providers = pool.with_unknown_configuration();
        }
        let trial = trial::Trial {
            context,
            graph: &graph,
            pool: &pool,
            options: &options,
            held_back: &held_back,
            reads: RefCell::new(refresh_cache.clone()),
            plan: &plan,
        };
        let mut shifts = None;
        if options.move_search != MoveSearch::Off {
            shifts = index_shift::find_moves(&plan, |it| trial.changes_after(it));
        }
        plan.found_moves = move_search::find(&trial, &state, shifts.as_deref().unwrap_or_default());
        plan.index_shift_moves = shifts;
        return Ok(FinishedPlan {
            plan,
            inspector: Inspector(Arc::new(evaluation)),
            refresh_cache,
        });
    }
}
