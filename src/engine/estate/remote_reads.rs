//! What a root reads of other states, and what it gives to those that read its own.

use crate::plan::{Action, Mode, Plan};
use crate::provider::RemoteOutputs;
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::state::State;
use planwalk_lang::value::Value;

/// One `terraform_remote_state` instance whose arguments are known.
pub struct RemoteRead {
    pub instance: ResourceInstance,
    pub backend: String,
    pub config: Value,
    pub workspace: String,
    pub outputs: Value,
}

impl RemoteRead {
    /// The reads that a state remembers.
    pub fn all_in_state(state: &State) -> Vec<Self> {
        let mut reads = Vec::new();
        for (resource, stored) in &state.resources {
            if !resource.local.is_remote_state() {
                continue;
            }
            for (key, instance) in &stored.instances {
                let Some(object) = &instance.current else {
                    continue;
                };
                let ty = crate::provider::remote_state_type();
                if let Ok(value) = object.decode(&ty) {
                    reads.extend(Self::new(resource.instance(key.clone()), &value));
                }
            }
        }
        reads
    }

    /// Those that were made while planning, and those that wait for the apply.
    pub fn all_in_plan(plan: &Plan) -> Vec<Self> {
        let mut reads = Self::all_in_state(&plan.prior_state);
        for change in &plan.changes {
            let instance = &change.address.instance;
            if instance.resource.local.is_remote_state() {
                reads.retain(|read| read.instance != *instance);
                reads.extend(Self::new(instance.clone(), &change.after.unmark_deep().0));
            }
        }
        reads
    }

    fn new(instance: ResourceInstance, object: &Value) -> Option<Self> {
        let known = |name| object.get(name).filter(|value| value.is_wholly_known());
        let entries = known("config")?.entries().cloned().unwrap_or_default();
        Some(Self {
            instance,
            backend: known("backend")?.as_str()?.to_owned(),
            config: Value::from_entries(entries),
            workspace: known("workspace")?.as_str().unwrap_or("default").to_owned(),
            outputs: object.get("outputs")?.clone(),
        })
    }
}

/// The outputs that the root's state will have once the plan is applied.
pub fn planned_outputs(plan: &Plan) -> RemoteOutputs {
    let mut outputs = RemoteOutputs::from(&*plan.prior_state);
    for (name, output) in &plan.outputs {
        // A state holds no null output.
        if output.action == Action::Delete || output.after.is_null() {
            outputs.values.remove(name);
        } else if plan.mode != Mode::RefreshOnly || output.after.is_wholly_known() {
            outputs.values.insert(name.clone(), output.after.clone());
        }
    }
    outputs.is_deferred = plan.has_deferred();
    outputs
}
