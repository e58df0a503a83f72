//! The state document, and the tree of values that a plan document shares with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Json, Mode, ShapeId, Shapes, is_false};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub format_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub terraform_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub checks: Json,
    /// For drawing the state as text. The JSON has no place for them.
    #[serde(skip)]
    pub shapes: Shapes,
    #[serde(skip)]
    pub output_shapes: BTreeMap<String, ShapeId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Values {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<String, Output>,
    pub root_module: Module,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    pub sensitive: bool,
    /// Absent while any part of the value is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Json>,
    #[serde(rename = "type", skip_serializing_if = "Json::is_null")]
    pub value_type: Json,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Module {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Resource>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub address: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub child_modules: Vec<Module>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Resource {
    pub address: String,
    pub mode: Mode,
    #[serde(rename = "type")]
    pub type_name: Arc<str>,
    pub name: Arc<str>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub index: Json,
    pub provider_name: Arc<str>,
    pub schema_version: u64,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub values: Json,
    /// Shaped like `values`, with `true` at each secret.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub sensitive_values: Json,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub depends_on: Arc<[String]>,
    #[serde(skip_serializing_if = "is_false")]
    pub tainted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity_schema_version: Option<u64>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub identity: Json,
    /// `sensitive_values` may miss secrets, which only the provider's schema knows of.
    #[serde(skip)]
    pub lacks_schema: bool,
}

impl State {
    /// Takes off every sensitive mark, for a person who has asked to see the values.
    pub fn unmark_secrets(&mut self) {
        let Some(values) = &mut self.values else {
            return;
        };
        for output in values.outputs.values_mut() {
            output.sensitive = false;
        }
        let mut pending = vec![&mut values.root_module];
        while let Some(module) = pending.pop() {
            for resource in &mut module.resources {
                resource.sensitive_values = Json::default();
            }
            pending.extend(&mut module.child_modules);
        }
    }
}

impl Module {
    /// The resources of this module, then those of each descendant.
    pub(crate) fn all_resources(&self) -> Vec<&Resource> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(module) = pending.pop() {
            found.extend(&module.resources);
            pending.extend(module.child_modules.iter().rev());
        }
        found
    }
}
