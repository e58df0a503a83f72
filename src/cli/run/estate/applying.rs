//! Applying the locked roots, each as soon as those before it are done.

use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_engine::estate::{Recheck, recheck, walk_roots};
use planwalk_engine::plan::{Mode, Plan};
use planwalk_engine::{Context, Hooks};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::estate::Standing;

use super::held_up::held_up_by;
use super::locking::{LockedRoot, LockedRoots};
use super::outputs::{EstateOutputs, KnownOutputs, Source};
use super::root_run::{RootLock, RootRun, Shared};
use super::view::EstateView;
use super::{EstatePlan, PlannedRoot};
use crate::cli::history::Recording;
use crate::cli::project::LoadedProject;
use crate::cli::run::applying::{Applier, result_of};
use crate::cli::run::{Gates, Job};
use crate::cli::term::Terminal;

pub(super) struct EstateApply<'a> {
    pub terminal: &'a Terminal,
    pub job: &'a Job,
    pub shared: &'a Shared,
    pub view: &'a EstateView,
    pub plan: &'a EstatePlan,
}

/// How the apply has left one root.
#[derive(Clone, Default)]
pub(super) struct RootEnd {
    pub standing: Standing,
    /// The objects that a later plan must be told to replace. Absent if the apply did not begin.
    pub replacements: Option<Vec<ResourceInstance>>,
}

impl From<Standing> for RootEnd {
    fn from(standing: Standing) -> Self {
        Self {
            standing,
            replacements: None,
        }
    }
}

impl EstateApply<'_> {
    /// Says where each root of the plan stands afterwards. Every lock is released by then.
    pub(super) fn run(&self, locked: LockedRoots) -> Result<Vec<RootEnd>, Diagnostic> {
        let roots = &self.plan.roots;
        let mut follows_changes: Vec<bool> = Vec::new();
        for (root, lock) in roots.iter().zip(&locked.roots) {
            let changes = |need: &usize| follows_changes[*need] || roots[*need].has_changes();
            let follows = root.needs.iter().any(changes);
            let is_destroy =
                (root.planned.as_ref()).is_some_and(|it| it.plan.mode == Mode::Destroy);
            if (follows || root.has_changes() || lock.is_err()) && !is_destroy {
                locked.outputs.set(root.id, Source::Pending);
            }
            follows_changes.push(follows);
        }
        let waiting: Vec<_> = (locked.roots.into_iter().map(Some).map(Mutex::new)).collect();
        let ends = Mutex::new(vec![RootEnd::default(); roots.len()]);
        let end = |index: usize, end: RootEnd| {
            self.view
                .set_standing(roots[index].id, end.standing.clone());
            ends.lock()[index] = end;
        };
        let visit = |index: usize| {
            let needs = roots[index].needs.iter();
            let needs =
                needs.map(|it| (roots[*it].name.as_str(), ends.lock()[*it].standing.clone()));
            let is_stopping = self.shared.control.is_stopping();
            let held_up = held_up_by(needs).or(is_stopping.then_some(Standing::Stopped));
            let root = waiting[index].lock().take();
            let standing = match (root, &roots[index].planned, held_up) {
                (Some(Ok(root)), Some(planned), None) => {
                    let follows = follows_changes[index];
                    return end(
                        index,
                        self.apply_root(root, planned, follows, &locked.outputs),
                    );
                }
                (Some(Ok(mut root)), _, Some(standing)) => {
                    leave(&root.run, &mut root.lock, standing)
                }
                (Some(Err(Standing::Postponed)), _, Some(standing)) => standing,
                (Some(Err(standing)), _, _) => standing,
                _ => Standing::Failed,
            };
            end(index, standing.into());
        };
        let crashed = |index: usize, error: Diagnostic| {
            self.view.report(roots[index].id, error.into());
            end(index, Standing::Failed.into());
        };
        let needs: Vec<_> = roots.iter().map(|root| root.needs.clone()).collect();
        self.view.begin_apply(self.plan);
        let walked = walk_roots(&needs, self.shared.parallel_roots.get(), &visit, &crashed);
        drop(waiting);
        self.view.end_apply();
        walked.map(|()| ends.into_inner())
    }

    fn apply_root(
        &self,
        root: LockedRoot,
        planned: &PlannedRoot,
        follows_changes: bool,
        outputs: &EstateOutputs,
    ) -> RootEnd {
        let LockedRoot {
            run,
            mut lock,
            loaded,
            providers,
            gates,
        } = root;
        self.view.set_standing(run.id, Standing::Applying);
        let loaded = LoadedProject::new(loaded, providers, None);
        let context = run.context(&loaded, &lock.session);
        let mut plan = planned.plan.clone();
        if follows_changes && plan.mode == Mode::Normal {
            plan = match self.plan_again(&run, &context, &loaded, planned, &gates) {
                Ok(plan) => plan,
                Err(standing) => return leave(&run, &mut lock, standing).into(),
            };
            loaded.prestart_providers();
        }
        let shown = run.reader.secrets().shown(&plan);
        let mut recording = None;
        if gates.keeps_record {
            match Recording::begin(self.terminal, &run.project, &shown, &loaded.config) {
                Ok(begun) => recording = begun,
                Err(warning) => run.report(warning),
            }
        }
        (self.view).begin_root(run.id, shown, lock.session.clone(), recording);
        let applier = Applier {
            terminal: self.terminal,
            project: &run.project,
            keeps_record: gates.keeps_record,
        };
        let mut outcome = applier.apply(&context, &plan, &lock.session, &loaded.inputs);
        _ = outcome.diagnostics.record(lock.release());
        let known = KnownOutputs::after_apply(&plan, &outcome.state, run.reader.secrets());
        run.reader.secrets().hide_in_state(&mut outcome.state);
        let result = result_of(self.job, &plan, &outcome, &lock.session);
        let mut standing = self.shared.standing_after(&outcome.diagnostics);
        if result.succeeded {
            outputs.set(run.id, Source::Known(Arc::new(known)));
            standing = Standing::Applied;
        }
        run.report(outcome.diagnostics);
        self.view.end_root(run.id, result);
        RootEnd {
            standing,
            replacements: Some(plan.replacements_left(&outcome.outcomes)),
        }
    }

    /// The plan to apply now that the roots before it are done, or why there is none.
    fn plan_again(
        &self,
        run: &RootRun,
        context: &Context,
        loaded: &LoadedProject,
        planned: &PlannedRoot,
        gates: &Gates,
    ) -> Result<Arc<Plan>, Standing> {
        let unseen = Context {
            hooks: Hooks::default(),
            ..context.clone()
        };
        let postpone = |reason: String| {
            let detail = format!("Now that the roots before it are applied, {reason}.");
            run.report(Diagnostic::warning("The root needs another review").detail(detail));
            Err(Standing::Postponed)
        };
        match recheck(&unseen, &planned.plan, &loaded.inputs) {
            Ok(Recheck::Same) => Ok(planned.plan.clone()),
            Ok(Recheck::Narrower(plan)) => {
                // A gate may allow the replacement that was shown, and forbid an update.
                let (config, secrets) = (loaded.config.clone(), run.reader.secrets());
                let mut narrower = PlannedRoot::new(*plan, config, secrets);
                narrower.judge(gates, &planned.plan.prior_state);
                if narrower.denials.is_empty() {
                    Ok(narrower.plan)
                } else {
                    postpone("a gate denies what is left of its plan".to_owned())
                }
            }
            Ok(Recheck::Beyond(address)) => postpone(format!(
                "the plan for {address} is not the one that was shown"
            )),
            Err(_) if run.reader.was_too_early() => {
                postpone("it turns out to read another that is not".to_owned())
            }
            Err(errors) => Err(run.fail(errors)),
        }
    }
}

/// Unlocks a root that is not applied.
fn leave(run: &RootRun, lock: &mut RootLock, standing: Standing) -> Standing {
    match lock.release() {
        Ok(()) => standing,
        Err(errors) => {
            run.report(errors);
            Standing::Failed
        }
    }
}
