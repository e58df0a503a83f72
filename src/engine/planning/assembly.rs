//! From a finished walk to a plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::RefreshCache;
use super::selection::LinkIndex;
use super::walk::{Planned, Planning};
use crate::declarations::ROOT;
use crate::evaluation::{Checks, Evaluation, inspect};
use crate::plan::{Action, HeldBack, Mode, OutputChange, Plan};
use crate::{Context, Hooks, moves};
use planwalk_lang::addr::{self, Name, Reference};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::{Output, State};
use planwalk_lang::value::{Type, Value};

impl Planning<'_> {
    fn planned(&self) -> impl Iterator<Item = &Planned> {
        self.results
            .iter()
            .filter_map(|result| result.get())
            .flat_map(|result| &result.planned)
    }

    /// The planned drops of objects that an excluded object stands on.
    pub fn needed_by_what_is_kept(&self) -> Vec<HeldBack> {
        if self.options.excludes.is_empty()
            || self.run.is_stopping()
            || self.run.diagnostics().has_errors()
        {
            return Vec::new();
        }
        let (mut drops, mut handled) =
            (LinkIndex::<Vec<&addr::Object>>::new(), FxHashSet::default());
        for planned in self
            .planned()
            .filter(|planned| planned.change.is_some() || planned.object.is_none())
        {
            handled.insert(&planned.address);
            if planned
                .change
                .as_ref()
                .is_some_and(|change| change.action.destroys())
            {
                drops
                    .entry(&planned.address.instance.resource)
                    .or_default()
                    .push(&planned.address);
            }
        }
        let mut needed = Vec::new();
        for (instance, stored) in self.state.instances() {
            for (deposed, object) in stored.objects() {
                let kept = addr::Object {
                    instance: instance.clone(),
                    deposed: deposed.cloned(),
                };
                if !handled.contains(&kept) {
                    let beneath = object
                        .dependencies
                        .iter()
                        .flat_map(|dependency| drops.take(&instance.resource, dependency))
                        .flatten();
                    needed.extend(beneath.map(|object| HeldBack {
                        object: object.clone(),
                        needed_by: kept.clone(),
                    }));
                }
            }
        }
        needed.sort_by(|a, b| a.object.cmp(&b.object));
        needed
    }

    pub fn finish(mut self) -> (Plan, RefreshCache, Diagnostics) {
        self.report_what_the_whole_shows();
        let evaluation = self.run.evaluation;
        let mut plan = Plan {
            id: format!("{:08x}", rand::random::<u32>()),
            mode: self.options.mode,
            targets: self.options.targets.clone(),
            replace: self.options.replace.clone(),
            checks: match self.options.mode {
                Mode::Destroy => Checks::default().results(self.run.graph),
                _ => self.run.checks.results(self.run.graph),
            },
            modules: evaluation
                .module_instances
                .all()
                .skip(1)
                .map(|frame| frame.address.clone())
                .collect(),
            function_results: evaluation.environment.results.digests(),
            sources: self.run.graph.config.snapshot.clone(),
            ..Plan::default()
        };
        let mut state = self.state.clone();
        self.undo_moves_left_out(&mut state);

        self.record_variables(&mut plan);
        for planned in self
            .results
            .drain(..)
            .filter_map(|result| result.into_inner())
            .flat_map(|result| result.planned)
        {
            state.set_object(&planned.address, &planned.provider, planned.object);
            plan.changes.extend(planned.change);
            plan.drift.extend(planned.drift);
        }
        plan.changes.sort_by(|a, b| a.address.cmp(&b.address));
        plan.drift.sort_by(|a, b| a.address.cmp(&b.address));
        self.refresh_outputs_before_destroy(&mut state);
        plan.outputs = self.outputs(&mut state);
        plan.prior_state = Arc::new(state);
        if let Some(earlier) = &self.options.reuse {
            self.readings.inherit(earlier);
        }
        (plan, self.readings, self.run.diagnostics())
    }

    fn report_what_the_whole_shows(&self) {
        let run = &self.run;
        if run.is_stopping() {
            run.report(run.interruption());
        }
        if run.diagnostics().has_errors() {
            return;
        }
        if self.options.mode == Mode::Normal {
            run.report(self.check_import_targets());
        }
        run.report(moves::check_sources_are_gone(run.evaluation));
        if !self.options.targets.is_empty() {
            run.report(
                Diagnostic::warning("The plan is partial")
                    .detail("-target leaves out changes that the configuration may call for."),
            );
        }
        if !self.replace.is_empty() {
            let planned: FxHashSet<_> = self
                .planned()
                .map(|planned| &planned.address.instance)
                .collect();
            for address in self.replace.iter().filter(|address| {
                !planned.contains(*address) && !self.selection.is_excluded(address)
            }) {
                let warning = Diagnostic::warning("Nothing to replace").detail(format!(
                    "-replace names {address}, and the plan has no such instance."
                ));
                run.report(warning.help("With count or for_each, give the instance's key."));
            }
        }
    }

    /// An excluded object keeps its old address, so that the move is reviewed with it later.
    fn undo_moves_left_out(&self, state: &mut State) {
        if self.moves.is_empty() || self.options.excludes.is_empty() {
            return;
        }
        let visited: FxHashSet<_> = self
            .planned()
            .map(|planned| &planned.address.instance)
            .collect();
        for (address, origin) in self
            .moves
            .iter()
            .filter(|(address, _)| !visited.contains(address))
        {
            if state.instance(&origin.address).is_none()
                && !visited.contains(&origin.address)
                && let Some(instance) = state.remove_instance(address)
            {
                state.set_instance(&origin.address, &origin.provider, instance);
            }
        }
    }

    fn record_variables(&self, plan: &mut Plan) {
        for (name, variable) in &self.run.graph.modules[ROOT].config.variables {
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

    /// A destroy shows the outputs as the refreshed objects give them, where they can be worked out.
    fn refresh_outputs_before_destroy(&self, state: &mut State) {
        let options = self.options;
        let is_whole = options.targets.is_empty() && options.excludes.is_empty();
        if options.mode == Mode::Destroy
            && !options.skip_refresh
            && is_whole
            && !state.resources.is_empty()
        {
            self.store_known_outputs(state);
        }
    }

    /// Stores each root output that can be worked out from the state alone.
    pub fn store_known_outputs(&self, state: &mut State) {
        let evaluation = self.run.evaluation;
        let root = &evaluation.graph.modules[ROOT];
        if root.config.outputs.is_empty() {
            return;
        }
        let quiet = Context {
            hooks: Hooks::default(),
            ..self.run.context.clone()
        };
        let refreshed = Evaluation::new(
            &quiet,
            &evaluation.graph,
            Phase::Plan,
            evaluation.inputs.clone(),
        );
        let node = |name: &Name| root.names[&Reference::Output(name.clone())];
        let mut diagnostics = Diagnostics::new();
        let inspected = inspect(
            &quiet,
            &refreshed,
            state,
            &evaluation
                .graph
                .dag
                .upstream(root.config.outputs.keys().map(node)),
            &mut diagnostics,
        );
        if inspected.is_err() {
            self.run.report(diagnostics);
        }
        for (name, output) in root
            .config
            .outputs
            .iter()
            .filter(|(_, output)| !output.ephemeral)
        {
            if let Some(value) = refreshed
                .module_instances
                .root()
                .value(node(name))
                .filter(|value| value.is_wholly_known())
            {
                store_output(state, name, value.unmark_deep().0, output.sensitive);
            }
        }
    }

    /// The changes to the root's outputs. Those that are known already go into the refreshed state.
    fn outputs(&self, state: &mut State) -> BTreeMap<Name, OutputChange> {
        let (root, frame) = (
            &self.run.graph.modules[ROOT],
            self.run.evaluation.module_instances.root(),
        );
        let nothing = || Value::null(Type::Dynamic);
        let mut changes = BTreeMap::new();
        if self.options.targets.is_empty()
            && (self.options.excludes.is_empty() || self.options.mode != Mode::Destroy)
        {
            let is_dropped = |name: &str| {
                self.options.mode == Mode::Destroy
                    || root
                        .config
                        .outputs
                        .get(name)
                        .is_none_or(|output| output.ephemeral)
            };
            for (name, stored) in state.outputs.iter().filter(|(name, _)| is_dropped(name)) {
                let change = OutputChange {
                    action: Action::Delete,
                    before: stored.value.clone(),
                    after: nothing(),
                    before_sensitive: stored.sensitive,
                    after_sensitive: false,
                };
                changes.insert(name.as_str().into(), change);
            }
        }
        for (name, output) in root
            .config
            .outputs
            .iter()
            .filter(|(_, output)| !output.ephemeral)
        {
            let Some(value) = frame.value(root.names[&Reference::Output(name.clone())]) else {
                continue;
            };
            let (after, stored) = (value.unmark_deep().0, state.outputs.get(&**name));
            let (before, before_sensitive) = stored.map_or_else(
                || (nothing(), false),
                |stored| (stored.value.clone(), stored.sensitive),
            );
            // A state holds no null output, so one that stays null has no type to keep.
            let after = if before.is_null() && after.is_null() {
                nothing()
            } else {
                after
            };
            let action = match stored {
                _ if before.is_null() && after.is_null() => Action::NoOp,
                None => Action::Create,
                Some(_)
                    if after.known_equality(&before) == Some(true)
                        && before_sensitive == output.sensitive =>
                {
                    Action::NoOp
                }
                Some(_) => Action::Update,
            };
            if after.is_wholly_known() {
                store_output(state, name, after.clone(), output.sensitive);
            }
            changes.insert(
                name.clone(),
                OutputChange {
                    action,
                    before,
                    after,
                    before_sensitive,
                    after_sensitive: output.sensitive,
                },
            );
        }
        changes
    }
}

/// A state holds no null output.
pub(crate) fn store_output(state: &mut State, name: &str, value: Value, sensitive: bool) {
    let earlier = state.outputs.remove(name);
    if !value.is_null() {
        state.outputs.insert(
            name.to_owned(),
            Output {
                value,
                sensitive,
                unknown: earlier.map(|earlier| earlier.unknown).unwrap_or_default(),
            },
        );
    }
}
