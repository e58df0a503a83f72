//! Every resource attribute that could have a part in a plan's changes, found without evaluating.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::{called, literal_key, outputs_read, picked_name};
use crate::plan::{Action, Plan};
use planwalk_lang::addr::{InstanceKey, ModuleInstance, Name, Reference, ResourceInstance};
use planwalk_lang::config::{Config, Repetition};
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::syntax::{Body, Expr, StaticStep};
use planwalk_lang::value::{Path, Step};

/// The result may name one attribute more than once.
pub fn relevant_attributes(plan: &Plan, config: &Config) -> Vec<(ResourceInstance, Path)> {
    let mut keys: FxHashMap<(ModuleInstance, &Name), Vec<InstanceKey>> = FxHashMap::default();
    for (parent, step) in plan.modules.iter().filter_map(ModuleInstance::split_last) {
        keys.entry((parent, &step.name))
            .or_default()
            .push(step.key.clone());
    }
    let mut walk = Walk::default();
    for change in plan
        .changes
        .iter()
        .filter(|change| change.action != Action::NoOp)
    {
        let resource = &change.address.instance.resource;
        if walk.first_visit(
            &resource.module,
            Reference::Resource(resource.local.clone()),
        ) && let Some(block) = config.resource(&resource.config())
        {
            walk.block(&resource.module, &block.body, &block.repetition);
        }
    }
    let changed_outputs = plan
        .outputs
        .iter()
        .filter(|(_, change)| change.action != Action::NoOp);
    for output in changed_outputs.filter_map(|(name, _)| config.root().outputs.get(name)) {
        walk.expression(&ModuleInstance::root(), &output.value);
    }

    let mut relevant = Vec::new();
    let mut followed_calls = FxHashSet::default();
    let mut followed_arguments = FxHashSet::default();
    while let Some((module, reference)) = walk.pending.pop() {
        let Some(node) = config.module(&module.path()) else {
            continue;
        };
        match &reference.subject {
            Reference::Resource(local) => {
                let (key, steps) = literal_key(&reference);
                relevant.push((
                    local.in_instance(&module).instance(key),
                    steps.iter().map(step).collect(),
                ));
            }
            Reference::ModuleCall(call) => {
                let picked = picked_name(&reference);
                // Each instance of one call may read all the instances of another.
                let key = literal_key(&reference).0;
                if !followed_calls.insert((module.clone(), call.clone(), key, picked.clone())) {
                    continue;
                }
                let all = || {
                    keys.get(&(module.clone(), call))
                        .cloned()
                        .unwrap_or_default()
                };
                for inner in called(&module, call, &reference, all) {
                    let Some(callee) = config.module(&inner.path()) else {
                        continue;
                    };
                    for output in outputs_read(callee, picked.as_ref()) {
                        if walk.first_visit(&inner, Reference::Output(output.name.clone())) {
                            walk.expression(&inner, &output.value);
                        }
                    }
                }
            }
            subject if !walk.first_visit(&module, subject.clone()) => {}
            Reference::Local(name) => {
                if let Some(local) = node.locals.get(name) {
                    walk.expression(&module, &local.value);
                }
            }
            Reference::Variable(name) => {
                if let (Some(parent), Some(call)) = (module.parent(), &node.call) {
                    let passed = call
                        .arguments
                        .attribute(name)
                        .map(|argument| &argument.value);
                    for expr in passed.into_iter().chain(call.repetition.expr()) {
                        // All the instances of a call share its arguments.
                        if followed_arguments.insert((parent.clone(), expr.id)) {
                            walk.expression(&parent, expr);
                        }
                    }
                }
            }
            _ => {}
        }
    }
    relevant
}

fn step(step: &StaticStep) -> Step {
    match step {
        StaticStep::Attribute(name, _) => Step::Attr(name.clone()),
        StaticStep::Index(key, _) => Step::Index(key.clone()),
    }
}

#[derive(Default)]
struct Walk {
    pending: Vec<(ModuleInstance, Ref)>,
    seen: FxHashSet<(ModuleInstance, Reference)>,
}

impl Walk {
    fn first_visit(&mut self, module: &ModuleInstance, subject: Reference) -> bool {
        self.seen.insert((module.clone(), subject))
    }

    fn expression(&mut self, module: &ModuleInstance, expr: &Expr) {
        self.pending.extend(
            eval::references(expr)
                .into_iter()
                .map(|reference| (module.clone(), reference)),
        );
    }

    fn block(&mut self, module: &ModuleInstance, body: &Body, repetition: &Repetition) {
        self.pending.extend(
            eval::body_references(body)
                .into_iter()
                .map(|reference| (module.clone(), reference)),
        );
        if let Some(expr) = repetition.expr() {
            self.expression(module, expr);
        }
    }
}
