//! Causes that cross from one root of an estate to another.
//!
//! A root explains each output that it changes under the key `outputs.NAME`, and each changed element
//! of it under `outputs.NAME.KEY`. A change that reads one follows its `terraform_remote_state`, with
//! that key for what it reads. The review of the estate joins the two.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::plan::{Action, Plan};
use crate::record::is_different;
use planwalk_lang::addr::{Name, ResourceInstance};

/// An output with more changed elements than this is explained only as a whole.
const MAX_ELEMENTS: usize = 256;

/// By `terraform_remote_state` instance, the explained plan of the root that it reads.
pub type OtherRoots = BTreeMap<ResourceInstance, Arc<Plan>>;

pub(super) struct OutputPart {
    pub name: Name,
    pub element: Option<Name>,
    pub is_sensitive: bool,
    pub is_new: bool,
}

impl OutputPart {
    pub(super) fn key(&self) -> String {
        output_key(&self.name, self.element.as_deref())
    }
}

pub(super) fn output_key(name: &str, element: Option<&str>) -> String {
    match element {
        Some(element) => format!("outputs.{name}.{element}"),
        None => format!("outputs.{name}"),
    }
}

pub(super) fn changed_outputs(plan: &Plan) -> Vec<OutputPart> {
    let mut parts = Vec::new();
    for (name, output) in &plan.outputs {
        if !matches!(output.action, Action::Create | Action::Update) {
            continue;
        }
        let is_sensitive = output.before_sensitive || output.after_sensitive;
        let mut elements = Vec::new();
        for (step, after) in output.after.steps() {
            let before = output.before.get_step(&step);
            if before.is_none_or(|before| is_different(before, after)) {
                let position = || Some(step.position()?.to_string().into());
                elements.extend(step.name().map(Name::from).or_else(position));
            }
        }
        if is_sensitive || elements.len() > MAX_ELEMENTS {
            elements.clear();
        }
        for element in elements.into_iter().map(Some).chain([None]) {
            parts.push(OutputPart {
                name: name.clone(),
                element,
                is_sensitive,
                is_new: output.action == Action::Create,
            });
        }
    }
    parts
}
