//! Every resource attribute that could have a part in a plan's changes, found without evaluating.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::{called, literal_key, outputs_read};
use crate::plan::{Action, Mode, Plan, Shapes};
use crate::record::block_type;
use planwalk_lang::addr::{
    InstanceKey, LocalResource, ModuleInstance, Name, Reference, ResourceInstance,
};
use planwalk_lang::config::{Config, Module};
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::syntax::{Body, Expr, StaticStep};
use planwalk_lang::value::{Path, Step};

/// The result may name one attribute more than once. A path leads into an attribute only as far as
/// `shapes` declare its parts.
pub fn relevant_attributes(
    plan: &Plan,
    config: &Config,
    shapes: &Shapes,
) -> Vec<(ResourceInstance, Path)> {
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
        walk.resource(config, &resource.module, &resource.local, None);
    }
    let changed_outputs = plan
        .outputs
        .iter()
        .filter(|(_, change)| change.action != Action::NoOp);
    for output in changed_outputs.filter_map(|(name, _)| config.root().outputs.get(name)) {
        walk.expression(&ModuleInstance::root(), &output.value);
    }
    // No state holds the outputs of other modules, so each counts as changing.
    if plan.mode != Mode::Destroy {
        for module in &plan.modules {
            let is_planned = plan.is_complete() || plan.module_outputs.contains_key(module);
            if let Some(node) = config.module(&module.path()).filter(|_| is_planned) {
                walk.outputs(module, node, None);
            }
        }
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
                let steps: Vec<_> = steps.iter().map(step).collect();
                let declared = shapes.declared_steps(local, &steps);
                walk.resource(config, &module, local, steps.first().and_then(Step::name));
                relevant.push((
                    local.in_instance(&module).instance(key),
                    steps.into_iter().take(declared.max(1)).collect(),
                ));
            }
            Reference::ModuleCall(call) => {
                let picked = reference.picked_name();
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
                    if let Some(callee) = config.module(&inner.path()) {
                        walk.outputs(&inner, callee, picked.as_ref());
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
                // All the instances of a call share its arguments.
                if let (Some(parent), Some(call)) = (module.parent(), &node.call)
                    && let Some(argument) = call.arguments.attribute(name)
                    && followed_arguments.insert((parent.clone(), argument.value.id))
                {
                    walk.expression(&parent, &argument.value);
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
    seen_arguments: FxHashSet<(ModuleInstance, LocalResource, Option<Name>)>,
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

    fn outputs(&mut self, module: &ModuleInstance, declared: &Module, picked: Option<&Name>) {
        for output in outputs_read(declared, picked) {
            if self.first_visit(module, Reference::Output(output.name.clone())) {
                self.expression(module, &output.value);
            }
        }
    }

    /// Follows one argument of a resource, or all of them.
    fn resource(
        &mut self,
        config: &Config,
        module: &ModuleInstance,
        local: &LocalResource,
        argument: Option<&str>,
    ) {
        let place = (module.clone(), local.clone(), argument.map(Name::from));
        if !self.seen_arguments.insert(place) {
            return;
        }
        let Some(block) = config.resource(&local.in_instance(module).config()) else {
            return;
        };
        let references = match argument {
            Some(name) => argument_references(&block.body, name),
            None => eval::body_references(&block.body),
        };
        let reads_key = |it: &Ref| matches!(it.subject, Reference::Count(_) | Reference::Each(_));
        if let Some(expr) = block.repetition.expr()
            && references.iter().any(reads_key)
        {
            self.expression(module, expr);
        }
        for reference in references {
            self.pending.push((module.clone(), reference));
        }
    }
}

/// What an attribute reads, or all the blocks of one type.
fn argument_references(body: &Body, name: &str) -> Vec<Ref> {
    if let Some(attribute) = body.attribute(name) {
        return eval::references(&attribute.value);
    }
    let blocks = body.blocks.iter().filter(|block| block_type(block) == name);
    eval::body_references(&Body::new(Vec::new(), blocks.cloned().collect(), body.span))
}
