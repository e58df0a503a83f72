//! Locking and checking every root before any is applied.

use std::sync::Arc;
use std::time::Instant;

use planwalk_engine::inputs_for_apply;
use planwalk_engine::provider::Providers;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::estate::Standing;

use super::outputs::EstateOutputs;
use super::root_run::{RootLock, RootRun, Shared};
use super::{EstatePlan, PlannedRoot};
use crate::cli::estate::{Estate, Root};
use crate::cli::flags::LockFlags;
use crate::cli::project::ConfigAndInputs;
use crate::cli::run::saved_plan::check_current;
use crate::cli::run::{Gates, Goal, Job};

/// A root that is ready to be applied.
pub(super) struct LockedRoot {
    pub run: RootRun,
    pub lock: RootLock,
    pub loaded: ConfigAndInputs,
    /// None of their processes has started.
    pub providers: Providers,
    pub gates: Gates,
}

pub(super) struct LockedRoots {
    /// For each root of the plan, itself or else where it stands.
    pub roots: Vec<Result<LockedRoot, Standing>>,
    pub outputs: Arc<EstateOutputs>,
}

/// The errors of the roots whose plans no longer fit, by index in the estate's plan.
pub(super) struct Outdated(pub Vec<(usize, Diagnostics)>);

/// Locks are taken in the order of the states' places, so that two runs never wait for each other,
/// whichever directories they start from. `-lock-timeout` is for all of them together.
pub(super) fn lock_roots(
    shared: &Shared,
    job: &Job,
    estate: &Estate,
    plan: &EstatePlan,
) -> Result<LockedRoots, Outdated> {
    let outputs = Arc::new(EstateOutputs::new(estate));
    let mut roots: Vec<_> = plan
        .roots
        .iter()
        .map(|it| Err(it.standing.clone()))
        .collect();
    let mut order: Vec<_> = plan.roots.iter().enumerate().collect();
    order.sort_by_key(|(_, root)| &estate.roots[root.id].state);
    let began = Instant::now();
    let mut outdated = Vec::new();
    for (index, root_plan) in order {
        let Some(planned) = &root_plan.planned else {
            continue;
        };
        if shared.control.is_stopping() {
            roots[index] = Err(Standing::Stopped);
            continue;
        }
        let root = &estate.roots[root_plan.id];
        let run = RootRun::new(shared, &outputs, (root_plan.id, root), None);
        run.reader.add_secrets(&planned.secrets);
        let mut locking = job.flags.engine.state.locking;
        locking.lock_timeout = locking.lock_timeout.saturating_sub(began.elapsed());
        roots[index] = match lock_root(&run, root, job, locking) {
            Ok(locked) => {
                outdated.extend(check(&locked, planned, job).err().map(|it| (index, it)));
                Ok(locked)
            }
            Err(errors) => Err(run.fail(errors)),
        };
    }
    if !outdated.is_empty() {
        return Err(Outdated(outdated));
    }
    Ok(LockedRoots { roots, outputs })
}

fn lock_root(
    run: &RootRun,
    root: &Root,
    job: &Job,
    locking: LockFlags,
) -> Result<LockedRoot, Diagnostics> {
    let missing = || Diagnostic::internal("A root has a plan and no configuration.");
    let loaded = root.loaded.clone().ok_or_else(missing)?;
    Ok(LockedRoot {
        gates: Gates::load(&run.project, job)?,
        providers: run.providers(&loaded.config)?,
        lock: run.lock(&loaded.config, job.goal.access(), locking)?,
        run: run.clone(),
        loaded,
    })
}

fn check(root: &LockedRoot, planned: &PlannedRoot, job: &Job) -> Result<(), Diagnostics> {
    if let Err(mut error) = check_current(&planned.plan, &root.providers, &root.lock.session) {
        if job.goal != Goal::ApplySaved {
            error.summary = "The plan is stale".to_owned();
        }
        return Err(error.into());
    }
    inputs_for_apply(&planned.config, &planned.plan, &root.loaded.inputs).map(drop)
}

impl Outdated {
    /// Shows each root's errors, and gives the one that ends the run.
    pub(super) fn report(self, shared: &Shared, plan: &EstatePlan) -> Diagnostic {
        let mut names = Vec::new();
        for (index, errors) in self.0 {
            let root = &plan.roots[index];
            if let Some(view) = &shared.view {
                view.report(root.id, errors);
            }
            names.push(root.name.as_str());
        }
        Diagnostic::error("No root was applied").detail(format!(
            "The plan no longer holds for {}.",
            names.join(", ")
        ))
    }
}
