//! The addresses of `-target`, `-exclude` or a review's choices, as a set.

use rustc_hash::FxHashSet;

use planwalk_lang::addr::{InstanceKey, ModuleInstance, Resource, ResourceInstance, Target};

/// Addresses are looked up, since a review may name thousands.
#[derive(Default)]
pub(crate) struct TargetSet {
    instances: FxHashSet<ResourceInstance>,
    resources: FxHashSet<Resource>,
    /// A last step without a key stands for every instance of that call.
    modules: FxHashSet<ModuleInstance>,
}

impl TargetSet {
    pub(crate) fn new(targets: &[Target]) -> Self {
        let mut set = Self::default();
        for target in targets {
            match target {
                Target::Instance(instance) => set.instances.insert(instance.clone()),
                Target::Resource(resource) => set.resources.insert(resource.clone()),
                Target::Module(module) => set.modules.insert(module.clone()),
            };
        }
        set
    }

    pub(super) fn add_instance(&mut self, instance: ResourceInstance) {
        self.instances.insert(instance);
    }

    pub(crate) fn contains(&self, instance: &ResourceInstance) -> bool {
        self.instances.contains(instance)
            || self.resources.contains(&instance.resource)
            || (!self.modules.is_empty() && self.contains_module(instance.module()))
    }

    pub(super) fn contains_module(&self, module: &ModuleInstance) -> bool {
        if self.modules.contains(module) {
            return true;
        }
        let Some((caller, step)) = module.split_last() else {
            return false;
        };
        let whole_call = caller.child(step.name.clone(), InstanceKey::None);
        self.modules.contains(&whole_call) || self.contains_module(&caller)
    }
}
