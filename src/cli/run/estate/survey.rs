//! Planning every root only to see what is pending, with no lock and nothing shown.

use std::sync::Arc;

use planwalk_engine::plan::Plan;
use planwalk_engine::{Control, PlanOptions};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::estate::Standing;

use super::planning::Planner;
use super::root_run::Shared;
use super::rounds::Rounds;
use crate::cli::estate::{Estate, RootId};
use crate::cli::flags::{DEFAULT_PARALLEL_ROOTS, DEFAULT_PARALLELISM};

/// `tell` is given each selected root's plan, as it may be shown, or the reason that it has none.
pub(crate) fn survey(
    estate: &Estate,
    control: &Arc<Control>,
    tell: &(dyn Fn(RootId, Result<Arc<Plan>, Diagnostics>) + Sync),
) -> Result<(), Diagnostics> {
    let shared = Shared {
        id: String::new(),
        providers: Arc::default(),
        control: control.clone(),
        parallelism: DEFAULT_PARALLELISM,
        parallel_roots: DEFAULT_PARALLEL_ROOTS,
        view: None,
        interrupts: None,
        has_screen: false,
    };
    let planner = Planner {
        shared: &shared,
        options: &PlanOptions {
            allow_deferral: true,
            ..PlanOptions::default()
        },
        rounds: &Rounds::default(),
        job: None,
        on_root: &|root, standing, result| match result {
            Ok(planned) => tell(root, Ok(planned.shown.clone())),
            Err(errors) if errors.has_errors() => tell(root, Err(errors)),
            Err(_) => tell(root, Err(not_planned(standing).into())),
        },
    };
    let result = planner.plan(&mut estate.clone());
    shared.providers.shut_down();
    result.map(drop)
}

fn not_planned(standing: &Standing) -> Diagnostic {
    Diagnostic::error("Not planned").detail(match standing {
        Standing::Blocked { by } => format!("It comes after {by}, which has no plan."),
        Standing::Postponed => "It comes after a root that needs another round.".to_owned(),
        _ => "Planning was stopped.".to_owned(),
    })
}
