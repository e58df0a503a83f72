//! An address as a row of parts, so that a rename is the same thing at any depth: one beginning
//! takes the place of another.

use planwalk_lang::addr::{
    InstanceKey, LocalResource, ModuleInstance, Name, ResourceInstance, Target,
};

/// Every call and block is followed by a key, even if that is [`InstanceKey::None`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Part {
    Call(Name),
    Block(LocalResource),
    Key(InstanceKey),
}

pub(crate) fn of(address: &ResourceInstance) -> Vec<Part> {
    let mut parts = of_module(address.module());
    parts.push(Part::Block(address.resource.local.clone()));
    parts.push(Part::Key(address.key.clone()));
    parts
}

/// Like [`of`], for an end of a `moved` block.
pub(crate) fn of_target(target: &Target) -> Vec<Part> {
    match target.to_instance() {
        Some(instance) => of(&instance),
        None => of_module(target.module()),
    }
}

fn of_module(module: &ModuleInstance) -> Vec<Part> {
    let mut parts = Vec::new();
    for step in module.steps() {
        parts.extend([Part::Call(step.name.clone()), Part::Key(step.key.clone())]);
    }
    parts
}

/// What a whole address, or the beginning of one, is called in a `moved` block.
pub(crate) fn target(parts: &[Part]) -> Target {
    let mut module = ModuleInstance::root();
    for step in parts.chunks(2) {
        let key = match step.get(1) {
            Some(Part::Key(key)) => key.clone(),
            _ => InstanceKey::None,
        };
        match &step[0] {
            Part::Call(name) => module = module.child(name.clone(), key),
            Part::Block(local) => return Target::from_parts(local.in_instance(&module), key),
            Part::Key(_) => {}
        }
    }
    Target::Module(module)
}

/// How many parts at the end are the same.
pub(crate) fn shared_ending(a: &[Part], b: &[Part]) -> usize {
    let from_the_end = a.iter().rev().zip(b.iter().rev());
    from_the_end.take_while(|(a, b)| a == b).count()
}
