//! A snapshot of everything that one configuration manages in one workspace.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ApplyRecord, CheckResult, Doubts, Object, UnknownFields};
use crate::addr::{self, DeposedKey, InstanceKey, ProviderConfig, Resource, ResourceInstance};
use crate::value::Value;

#[derive(Clone, Debug, Default)]
pub struct State {
    /// Names the series of snapshots that this one belongs to. Empty until first stored.
    pub lineage: String,
    /// Rises with each stored change. The backend session sets it and `lineage`; nobody else does.
    pub serial: u64,
    pub resources: BTreeMap<Resource, ResourceState>,
    /// The root module's outputs.
    pub outputs: BTreeMap<String, Output>,
    pub check_results: Vec<CheckResult>,
    pub doubts: Doubts,
    /// Absent if another tool wrote the state last, or the record is switched off.
    pub record: Option<Arc<ApplyRecord>>,
    pub unknown: UnknownFields,
}

/// The instances of one resource in one module instance. The helpers on [`State`] remove a
/// resource together with its last object.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceState {
    pub provider: ProviderConfig,
    pub instances: BTreeMap<InstanceKey, Instance>,
    pub unknown: UnknownFields,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub current: Option<Arc<Object>>,
    /// Objects that a replacement has superseded and that are yet to be destroyed.
    pub deposed: BTreeMap<DeposedKey, Arc<Object>>,
}

#[derive(Clone, PartialEq)]
pub struct Output {
    /// Wholly known, and without marks.
    pub value: Value,
    pub sensitive: bool,
    pub unknown: UnknownFields,
}

impl std::fmt::Debug for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Output")
            .field("sensitive", &self.sensitive)
            .finish_non_exhaustive()
    }
}

impl ResourceState {
    pub(crate) fn new(provider: ProviderConfig) -> Self {
        ResourceState {
            provider,
            instances: BTreeMap::new(),
            unknown: Vec::new(),
        }
    }
}

impl Instance {
    pub(crate) fn is_empty(&self) -> bool {
        self.current.is_none() && self.deposed.is_empty()
    }

    /// The current object, then the deposed ones.
    pub fn objects(&self) -> impl Iterator<Item = (Option<&DeposedKey>, &Arc<Object>)> {
        let deposed = self.deposed.iter().map(|(key, object)| (Some(key), object));
        self.current
            .iter()
            .map(|object| (None, object))
            .chain(deposed)
    }

    fn set(&mut self, deposed: Option<&DeposedKey>, object: Option<Arc<Object>>) {
        match (deposed, object) {
            (None, object) => self.current = object,
            (Some(key), Some(object)) => drop(self.deposed.insert(key.clone(), object)),
            (Some(key), None) => drop(self.deposed.remove(key)),
        }
    }
}

impl State {
    /// Whether there are no resources, no outputs and no doubts.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.is_empty() && self.doubts.is_empty()
    }

    /// Whether the two would be stored alike, but for the lineage, the serial and the record.
    pub fn same_content(&self, other: &State) -> bool {
        self.doubts == other.doubts && self.same_objects(other)
    }

    /// The content counts too, for doubts and a recovered journal can change under one serial.
    pub fn is_same_snapshot(&self, other: &State) -> bool {
        self.lineage == other.lineage && self.serial == other.serial && self.same_content(other)
    }

    /// Like [`State::same_content`], but for the doubts.
    pub fn same_objects(&self, other: &State) -> bool {
        self.resources == other.resources
            && self.outputs == other.outputs
            && self.unknown == other.unknown
            // Terraform writes check results in no fixed order.
            && sorted_checks(&self.check_results) == sorted_checks(&other.check_results)
    }

    /// Every instance, in address order.
    pub fn instances(&self) -> impl Iterator<Item = (ResourceInstance, &Instance)> {
        self.resources.iter().flat_map(|(resource, state)| {
            state
                .instances
                .iter()
                .map(|(key, instance)| (resource.instance(key.clone()), instance))
        })
    }

    pub fn instance(&self, address: &ResourceInstance) -> Option<&Instance> {
        self.resources
            .get(&address.resource)?
            .instances
            .get(&address.key)
    }

    pub fn current(&self, address: &ResourceInstance) -> Option<&Arc<Object>> {
        self.instance(address)?.current.as_ref()
    }

    pub fn object(&self, address: &addr::Object) -> Option<&Arc<Object>> {
        match &address.deposed {
            None => self.current(&address.instance),
            Some(key) => self.instance(&address.instance)?.deposed.get(key),
        }
    }

    /// Stores an object, or removes it when given `None`. Storing also sets the resource's provider.
    pub fn set_object(
        &mut self,
        address: &addr::Object,
        provider: &ProviderConfig,
        object: Option<Arc<Object>>,
    ) {
        let (address, deposed) = (&address.instance, address.deposed.as_ref());
        if object.is_none() {
            return self.edit_instance(address, |instance| instance.set(deposed, None));
        }
        let instances = self.instances_of(&address.resource, provider);
        instances
            .entry(address.key.clone())
            .or_default()
            .set(deposed, object);
    }

    /// Stores a whole instance in place of any that is there.
    pub fn set_instance(
        &mut self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        instance: Instance,
    ) {
        if instance.is_empty() {
            self.remove_instance(address);
        } else {
            self.instances_of(&address.resource, provider)
                .insert(address.key.clone(), instance);
        }
    }

    pub fn remove_instance(&mut self, address: &ResourceInstance) -> Option<Instance> {
        let mut removed = None;
        self.edit_instance(address, |instance| removed = Some(std::mem::take(instance)));
        removed
    }

    /// Sets the current object aside under `key`, to make room for its replacement.
    pub fn depose(&mut self, address: &ResourceInstance, key: &DeposedKey) {
        self.edit_instance(address, |instance| {
            if let Some(object) = instance.current.take() {
                instance.deposed.insert(key.clone(), object);
            }
        });
    }

    /// Undoes [`State::depose`], unless the instance has a current object again.
    pub(super) fn restore(&mut self, address: &ResourceInstance, key: &DeposedKey) {
        self.edit_instance(address, |instance| {
            if instance.current.is_none() {
                instance.current = instance.deposed.remove(key);
            }
        });
    }

    /// Changes an instance if it exists, then prunes whatever that left empty.
    pub fn edit_instance(&mut self, address: &ResourceInstance, edit: impl FnOnce(&mut Instance)) {
        let Some(resource) = self.resources.get_mut(&address.resource) else {
            return;
        };
        let Some(instance) = resource.instances.get_mut(&address.key) else {
            return;
        };
        edit(instance);
        if instance.is_empty() {
            resource.instances.remove(&address.key);
            if resource.instances.is_empty() {
                self.resources.remove(&address.resource);
            }
        }
    }

    fn instances_of(
        &mut self,
        resource: &Resource,
        provider: &ProviderConfig,
    ) -> &mut BTreeMap<InstanceKey, Instance> {
        let state = self
            .resources
            .entry(resource.clone())
            .or_insert_with(|| ResourceState::new(provider.clone()));
        if state.provider != *provider {
            state.provider = provider.clone();
        }
        &mut state.instances
    }
}

fn sorted_checks(results: &[CheckResult]) -> Vec<CheckResult> {
    let mut results = results.to_vec();
    results.sort_by(|a, b| a.config_addr.cmp(&b.config_addr));
    for objects in results
        .iter_mut()
        .filter_map(|result| result.objects.as_mut())
    {
        objects.sort_by(|a, b| a.object_addr.cmp(&b.object_addr));
    }
    results
}
