//! From a finished walk to a plan.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::held_back::HeldBack;
use super::walk::Planning;
use crate::declarations::ROOT;
use crate::evaluation::Checks;
use crate::graph::NodeStatus;
use crate::moves::{self, Origin};
use crate::plan::{Action, Mode, Plan};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;

impl<'a> Planning<'a> {
    /// Moves the walk's results into a plan. Errors go to the walk's diagnostics.
    pub(crate) fn assemble(&mut self, statuses: &[NodeStatus], held_back: &HeldBack) -> Plan {
        let left_out = self.account_for_everything(statuses, held_back);
        self.check_whole_plan(held_back);
        let evaluation = self.walk.evaluation;
        let mut plan = Plan {
            id: Plan::new_id(),
            mode: self.options.mode,
            targets: self.options.narrowest_targets().to_vec(),
            replace: self.options.replace.clone(),
            checks: match self.options.mode {
                Mode::Destroy => Checks::default().results(self.walk.graph),
                _ => self.walk.checks.results(self.walk.graph),
            },
            modules: evaluation
                .module_instances
                .all()
                .skip(1)
                .map(|module_instance| module_instance.address.clone())
                .collect(),
            function_results: evaluation.function_context.results.digests(),
            sources: self.walk.graph.config.snapshot.clone(),
            left_out,
            ..Plan::default()
        };
        let mut state = self.state.clone();
        let moves_left_out = self.moves_left_out();
        self.update_doubts(
            &mut state,
            moves_left_out.iter().map(|(address, _)| *address),
        );

        self.record_variables(&mut plan);
        for planned in self
            .results
            .drain(..)
            .filter_map(|result| result.into_inner())
            .flat_map(|result| result.planned)
        {
            state.set_object(&planned.address, &planned.provider, planned.object);
            state.keep_doubt_beside(&planned.address);
            plan.changes.extend(planned.change);
            plan.drift.extend(planned.drift);
        }
        moves::undo(&mut state, &moves_left_out);
        plan.changes.sort_by(|a, b| a.address.cmp(&b.address));
        plan.drift.sort_by(|a, b| a.address.cmp(&b.address));
        self.refresh_outputs_before_destroy(&mut state);
        plan.outputs = self.plan_outputs(&mut state);
        plan.deferred_outputs = self.deferred_outputs(&plan.outputs);
        self.list_kept_replacements();
        self.deferrals.finish(&mut plan);
        plan.module_outputs = self.module_outputs();
        plan.prior_state = Arc::new(state);
        plan
    }

    /// Reports what can be known only once every node has been walked.
    fn check_whole_plan(&self, held_back: &HeldBack) {
        let walk = &self.walk;
        if walk.is_stopping() {
            walk.report(walk.interruption());
        }
        if walk.check_no_errors().is_err() {
            return;
        }
        if self.options.mode == Mode::Normal {
            walk.report(self.check_import_targets());
        }
        walk.report(moves::check_sources_are_gone(walk.evaluation));
        if !self.options.targets.is_empty() {
            walk.report(
                Diagnostic::warning("The plan is partial")
                    .detail("-target leaves out changes that the configuration may call for."),
            );
        }
        walk.report(self.warn_of_dependents(held_back));
        self.warn_of_forgotten_objects();
        if !self.replace.is_empty() && self.options.choices.kept.is_empty() {
            let planned: FxHashSet<_> = self
                .planned()
                .map(|planned| &planned.address.instance)
                .collect();
            for address in self.replace.iter().filter(|address| {
                !planned.contains(*address)
                    && !self.selection.is_excluded(address)
                    && !self.deferrals.covers(&address.current())
            }) {
                let warning = Diagnostic::warning("Nothing to replace").detail(format!(
                    "-replace names {address}, and the plan has no such instance."
                ));
                walk.report(warning.help("With count or for_each, give the instance's key."));
            }
        }
    }

    fn warn_of_forgotten_objects(&self) {
        let changes = self.planned().filter_map(|planned| planned.change.as_ref());
        let mut forgotten: Vec<_> = changes
            .filter(|change| change.action == Action::Forget)
            .map(|change| &change.address)
            .collect();
        if forgotten.is_empty() {
            return;
        }
        forgotten.sort();
        let mut detail =
            "Applying removes these from the state, and does not destroy them:".to_owned();
        for address in forgotten {
            detail += &format!("\n - {address}");
        }
        self.walk.report(
            Diagnostic::warning("Some objects will no longer be managed by Terraform")
                .detail(detail)
                .help("To manage one of them again, import it."),
        );
    }

    /// An object that is left out keeps its old address, so that the move is reviewed with it later.
    fn moves_left_out(&self) -> Vec<(&'a ResourceInstance, &'a Origin)> {
        let options = self.options;
        let is_narrowed = !options.excludes.is_empty() || !options.choices.kept.is_empty();
        if self.moves.is_empty() || (!is_narrowed && self.deferrals.is_empty()) {
            return Vec::new();
        }
        let visited: FxHashSet<_> = self
            .planned()
            .map(|planned| &planned.address.instance)
            .collect();
        let left_out = self.moves.iter().filter(|(address, origin)| {
            !visited.contains(address)
                && !visited.contains(&origin.address)
                && self.state.instance(&origin.address).is_none()
        });
        left_out.collect()
    }

    fn record_variables(&self, plan: &mut Plan) {
        for (name, variable) in &self.walk.graph.modules[ROOT].config.variables {
            let given = self.options.variables.get(name).map(|input| &input.value);
            if !variable.ephemeral {
                plan.variables.extend(
                    given
                        .or(variable.default.as_ref())
                        .map(|value| (name.clone(), value.unmark_deep().0)),
                );
            } else if given.is_some_and(|value| !value.is_null()) {
                plan.ephemeral_variables.insert(name.clone());
            }
        }
    }
}
