//! Planning: refresh what is stored, and decide what each object should become.

mod assembly;
mod import_command;
mod imports;
mod instance;
mod leftover;
mod readings;
mod refresh;
mod resource;
mod selection;
mod triggers;
mod walk;

use std::sync::Arc;

pub(super) use assembly::store_output;
pub use import_command::import;
pub use readings::RefreshCache;

use super::declarations::Declarations;
use super::evaluation::{Evaluation, Inspector, ProviderPool};
use super::{Context, EventKind, moves, ordering, validate};
use crate::plan::{Mode, Plan};
use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::State;
use selection::Selection;
use walk::Planning;

#[derive(Clone, Default)]
pub struct PlanOptions {
    pub mode: Mode,
    pub variables: InputValues,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub replace: Vec<ResourceInstance>,
    pub skip_refresh: bool,
    /// What an earlier plan of the same state read, used in place of reading again.
    pub reuse: Option<Arc<RefreshCache>>,
    /// Import targets without a block get `Change::generated_config`; such a plan cannot be applied.
    pub generate_config: bool,
}

pub struct PlanOutcome {
    /// Absent if nothing could be planned; `errored` if only a part could.
    pub plan: Option<Plan>,
    /// Present with the plan.
    pub inspector: Option<Inspector>,
    pub readings: Arc<RefreshCache>,
    pub diagnostics: Diagnostics,
}

/// Validates, then plans.
pub fn plan(context: &Context, state: &State, options: &PlanOptions) -> PlanOutcome {
    let mut outcome = PlanOutcome {
        plan: None,
        inspector: None,
        readings: Arc::default(),
        diagnostics: Diagnostics::new(),
    };
    try_plan(context, state, options, &mut outcome);
    PlanOutcome {
        diagnostics: outcome.diagnostics.sorted(),
        ..outcome
    }
}

fn try_plan(
    context: &Context,
    stored: &State,
    options: &PlanOptions,
    outcome: &mut PlanOutcome,
) -> Option<()> {
    let diagnostics = &mut outcome.diagnostics;
    diagnostics.ok(check_options(options))?;
    let mut state = stored.clone();
    let moves = moves::apply(&context.config, &mut state, diagnostics);
    let graph =
        Arc::new(Declarations::build_despite_errors(&context.config, &state, diagnostics).ok()?);
    context
        .hooks
        .emit(|| EventKind::Outlined(Arc::new(graph.outline())));
    diagnostics.extend(validate::validate_graph(context, &graph));
    diagnostics.extend(selection::check_moves_are_covered(&options.targets, &moves));
    if diagnostics.has_errors() {
        return None;
    }

    let timestamp = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    let pool = ProviderPool::new(context);
    let mut options = std::borrow::Cow::Borrowed(options);
    let (excludes, mut held_back) = (options.excludes.clone(), Vec::new());
    loop {
        let mut evaluation =
            Evaluation::new(context, &graph, Phase::Plan, options.variables.clone());
        evaluation.environment.plan_timestamp = Some(timestamp.clone());
        let selection = Selection::new(&graph, &state, &options);
        let planning = Planning::new(
            context,
            &evaluation,
            &pool,
            &options,
            &state,
            &moves,
            selection,
        );
        let walked = planning.walk();
        let needed = planning.needed_by_what_is_kept();
        if needed.is_empty() || walked.is_err() {
            let (mut plan, readings, mut found) = planning.finish();
            (plan.timestamp, plan.excludes, plan.held_back) = (timestamp, excludes, held_back);
            if !found.has_errors() {
                found.extend(ordering::settle(
                    &graph,
                    &evaluation.module_instances,
                    &mut plan,
                ));
            }
            plan.errored = found.has_errors();
            diagnostics.extend(found);
            (outcome.plan, outcome.readings) = (Some(plan), Arc::new(readings));
            outcome.inspector = Some(Inspector(Arc::new(evaluation)));
            return Some(());
        }
        // Holding back a replacement changes what its dependents see, so planning starts over.
        let (_, readings, _) = planning.finish();
        let options = options.to_mut();
        options.reuse = Some(Arc::new(readings));
        options.excludes.extend(
            needed
                .iter()
                .map(|held| Target::Instance(held.object.instance.clone())),
        );
        held_back.extend(needed);
        context
            .hooks
            .emit(|| EventKind::Outlined(Arc::new(graph.outline())));
    }
}

fn check_options(options: &PlanOptions) -> Result<(), Diagnostic> {
    let detail = if !options.targets.is_empty() && !options.excludes.is_empty() {
        "-target and -exclude cannot be used together."
    } else if !options.replace.is_empty() && options.mode != Mode::Normal {
        "-replace cannot be used in a destroy or a refresh-only plan."
    } else if options.skip_refresh && options.mode == Mode::RefreshOnly {
        "A refresh-only plan with -refresh=false would do nothing."
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("Planning options conflict").detail(detail))
}
