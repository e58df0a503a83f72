//! Planning outputs.

use std::collections::{BTreeMap, BTreeSet};

use super::walk::Planning;
use crate::declarations::ROOT;
use crate::evaluation::{Evaluation, known_outputs};
use crate::plan::{Action, Mode, OutputChange};
use planwalk_lang::addr::{ModuleInstance, Name, Reference};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::{Output, State};
use planwalk_lang::value::{Type, Value};

impl Planning<'_> {
    /// A destroy shows the outputs as the refreshed objects give them, where they can be worked out.
    pub(crate) fn refresh_outputs_before_destroy(&self, state: &mut State) {
        let options = self.options;
        let is_whole = options.narrowest_targets().is_empty() && options.excludes.is_empty();
        if options.mode == Mode::Destroy
            && !options.skip_refresh
            && is_whole
            && !state.resources.is_empty()
        {
            self.store_known_outputs(state);
        }
    }

    /// Stores each root output that can be worked out from the state alone.
    pub(crate) fn store_known_outputs(&self, state: &mut State) {
        let evaluation = self.walk.evaluation;
        let outputs = &evaluation.graph.modules[ROOT].config.outputs;
        let names: Vec<_> = (outputs.keys())
            .filter(|name| !outputs[*name].ephemeral)
            .collect();
        if names.is_empty() {
            return;
        }
        let (context, inputs) = (self.walk.context, evaluation.inputs.clone());
        let refreshed = Evaluation::new(context, &evaluation.graph, Phase::Plan, inputs);
        match known_outputs(context, &refreshed, state, &names) {
            Ok(known) => {
                for (name, value) in known {
                    store_output(state, name, value, outputs[name].sensitive);
                }
            }
            Err(errors) => self.walk.report(errors),
        }
    }

    /// The changes to the root's outputs. Those that are known already go into the refreshed state.
    pub(crate) fn plan_outputs(&self, state: &mut State) -> BTreeMap<Name, OutputChange> {
        let root = &self.walk.graph.modules[ROOT];
        let module_instance = self.walk.evaluation.module_instances.root();
        let nothing = || Value::null(Type::Dynamic);
        let mut changes = BTreeMap::new();
        if !self.options.keep_outputs
            && self.options.narrowest_targets().is_empty()
            && (self.options.excludes.is_empty() || self.options.mode != Mode::Destroy)
        {
            let is_removed = |name: &str| {
                self.options.mode == Mode::Destroy
                    || root
                        .config
                        .outputs
                        .get(name)
                        .is_none_or(|output| output.ephemeral)
            };
            for (name, stored) in state.outputs.iter().filter(|(name, _)| is_removed(name)) {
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
            let Some(value) = module_instance.value(root.names[&Reference::Output(name.clone())])
            else {
                continue;
            };
            if self.options.keep_outputs && !value.is_wholly_known() {
                continue;
            }
            let after = value.unmark_deep().0;
            let stored = state.outputs.get(&**name);
            let before = stored.map_or_else(nothing, |stored| stored.value.clone());
            let before_sensitive = stored.is_some_and(|stored| stored.sensitive);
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
            if self.is_output_deferred(name) {
                // The state keeps the old value until the round that builds what the new one names.
            } else if after.is_wholly_known() {
                store_output(state, name, after.clone(), output.sensitive);
            } else if self.options.mode == Mode::RefreshOnly {
                // Terraform stores what belongs to a missing object as null, even where that is the
                // whole output. The apply fills in an output that only waits for a function.
                insert_output(state, name, after.unknown_as_null(), output.sensitive);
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

    fn is_output_deferred(&self, name: &Name) -> bool {
        let node = (self.walk.graph.modules[ROOT].names).get(&Reference::Output(name.clone()));
        let root = self.walk.evaluation.module_instances.root();
        node.is_some_and(|node| root.deferral(*node).is_some())
    }

    /// Those of the changes that wait for a later round.
    pub(crate) fn deferred_outputs(
        &self,
        changes: &BTreeMap<Name, OutputChange>,
    ) -> BTreeSet<Name> {
        let waits = |(name, change): &(&Name, &OutputChange)| {
            matches!(change.action, Action::Create | Action::Update)
                && self.is_output_deferred(name)
        };
        let waiting = changes.iter().filter(waits);
        waiting.map(|(name, _)| name.clone()).collect()
    }

    /// The known outputs of called modules, which the apply must keep.
    pub(crate) fn module_outputs(&self) -> BTreeMap<ModuleInstance, BTreeMap<Name, Value>> {
        let mut by_module = BTreeMap::new();
        for module_instance in self.walk.evaluation.module_instances.all().skip(1) {
            let module = &self.walk.graph.modules[module_instance.module];
            let mut values = BTreeMap::new();
            for (name, output) in &module.config.outputs {
                let node = module.names[&Reference::Output(name.clone())];
                if let Some(value) = module_instance.value(node)
                    && value.is_wholly_known()
                    && !output.ephemeral
                {
                    values.insert(name.clone(), value.clone());
                }
            }
            if !values.is_empty() {
                by_module.insert(module_instance.address.clone(), values);
            }
        }
        by_module
    }
}

/// Stores an output, or removes it if it is null.
pub(crate) fn store_output(state: &mut State, name: &str, value: Value, sensitive: bool) {
    if value.is_null() {
        state.outputs.remove(name);
    } else {
        insert_output(state, name, value, sensitive);
    }
}

fn insert_output(state: &mut State, name: &str, value: Value, sensitive: bool) {
    let earlier = state.outputs.remove(name);
    let output = Output {
        value,
        sensitive,
        unknown: earlier.map(|earlier| earlier.unknown).unwrap_or_default(),
    };
    state.outputs.insert(name.to_owned(), output);
}
