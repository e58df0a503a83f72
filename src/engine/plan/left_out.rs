//! What a plan does not cover, and why.

use std::fmt;

use planwalk_lang::addr::{
    self, ConfigResource, InstanceKey, ModuleInstance, Resource, ResourceInstance,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub what: LeftOutSubject,
    pub reason: LeftOutReason,
}

/// A group stands for those of its objects that were not planned and that no narrower entry names.
/// That keeps the list short when one instance in thousands is targeted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOutSubject {
    Object(addr::Object),
    /// A resource in one module instance, whose own instances were never worked out.
    Resource(Resource),
    /// A module call whose instances were never worked out. Its last step has no key.
    ModuleCall(ModuleInstance),
    /// A resource block, in every instance of its module.
    Block(ConfigResource),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LeftOutReason {
    /// No target names it or depends on it.
    NotTargeted,
    Excluded,
    /// It depends, perhaps indirectly, on this instance, which is excluded or is needed by an
    /// object that is.
    DependsOnExcluded(ResourceInstance),
    /// It would have been destroyed or replaced, and this object, which stays, depends on it.
    NeededBy(addr::Object),
    /// It waits for a later round. [`Plan::deferred`](super::Plan::deferred) says why.
    Deferred,
    /// A test replaces its module with fixed outputs.
    Overridden,
    /// Planning it failed.
    Failed,
    /// Planning something that it depends on failed.
    DependencyFailed,
    /// Planning was stopped first.
    Interrupted,
}

/// The narrowest entry that covers an object. `left_out` is sorted by subject.
pub(super) fn entry_for<'a>(left_out: &'a [LeftOut], object: &addr::Object) -> Option<&'a LeftOut> {
    subjects_covering(object).iter().find_map(|subject| {
        let index = left_out.binary_search_by(|entry| entry.what.cmp(subject));
        Some(&left_out[index.ok()?])
    })
}

/// Every subject that can stand for an object, the narrowest first.
pub(crate) fn subjects_covering(object: &addr::Object) -> Vec<LeftOutSubject> {
    let resource = &object.instance.resource;
    let mut subjects = vec![
        LeftOutSubject::Object(object.clone()),
        LeftOutSubject::Resource(resource.clone()),
    ];
    let mut module = resource.module.clone();
    while let Some((caller, step)) = module.split_last() {
        let call = caller.child(step.name.clone(), InstanceKey::None);
        subjects.push(LeftOutSubject::ModuleCall(call));
        module = caller;
    }
    subjects.push(LeftOutSubject::Block(resource.config()));
    subjects
}

impl fmt::Display for LeftOutSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(object) => object.fmt(f),
            Self::Resource(resource) => resource.fmt(f),
            Self::ModuleCall(call) => call.fmt(f),
            Self::Block(block) => block.fmt(f),
        }
    }
}
