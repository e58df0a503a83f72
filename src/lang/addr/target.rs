//! Addresses that stand for a group of instances, as `-target` and `moved` use them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{InstanceKey, ModuleInstance, ModulePath, Resource, ResourceInstance};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Target {
    /// A last step without a key stands for every instance of that call.
    Module(ModuleInstance),
    Resource(Resource),
    Instance(ResourceInstance),
}

impl Target {
    /// A resource where `key` is none, otherwise one instance of it.
    pub fn from_parts(resource: Resource, key: InstanceKey) -> Self {
        if key.is_none() {
            Self::Resource(resource)
        } else {
            Self::Instance(ResourceInstance { resource, key })
        }
    }

    pub fn module(&self) -> &ModuleInstance {
        match self {
            Self::Module(module) => module,
            Self::Resource(resource) => &resource.module,
            Self::Instance(instance) => instance.module(),
        }
    }

    /// The resource that it names, whole or in part.
    pub fn resource(&self) -> Option<&Resource> {
        match self {
            Self::Module(_) => None,
            Self::Resource(resource) => Some(resource),
            Self::Instance(instance) => Some(&instance.resource),
        }
    }

    /// The single instance that it names; a bare resource names its keyless instance.
    pub fn to_instance(&self) -> Option<ResourceInstance> {
        match self {
            Self::Module(_) => None,
            Self::Resource(resource) => Some(resource.instance(InstanceKey::None)),
            Self::Instance(instance) => Some(instance.clone()),
        }
    }

    pub fn contains(&self, instance: &ResourceInstance) -> bool {
        match self {
            Self::Module(_) => self.contains_module(instance.module()),
            Self::Resource(resource) => *resource == instance.resource,
            Self::Instance(own) => own == instance,
        }
    }

    pub fn contains_module(&self, other: &ModuleInstance) -> bool {
        let Self::Module(module) = self else {
            return false;
        };
        let Some((last, outer)) = module.steps().split_last() else {
            return true;
        };
        other.steps().starts_with(outer)
            && other.steps().get(outer.len()).is_some_and(|step| {
                step.name == last.name && (last.key.is_none() || step.key == last.key)
            })
    }

    /// Whether it can hold a whole instance of this module.
    pub fn touches_module(&self, path: &ModulePath) -> bool {
        matches!(self, Self::Module(module) if module.path().contains(path))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(module) => module.fmt(f),
            Self::Resource(resource) => resource.fmt(f),
            Self::Instance(instance) => instance.fmt(f),
        }
    }
}
