//! The plan document.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::{DeferredChange, Json, PlanExtension, ReadError, State, Values};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub format_version: String,
    pub terraform_version: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Variable>,
    /// Repeats what `resource_changes` says, so only [`Plan::read_planned_values`] reads it.
    #[serde(skip_deserializing)]
    pub planned_values: Values,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_drift: Vec<ResourceChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_changes: Vec<ResourceChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deferred_changes: Vec<DeferredChange>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(serialize_with = "serialize_outputs")]
    pub output_changes: BTreeMap<String, Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prior_state: Option<State>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub configuration: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relevant_attributes: Vec<AttributeReference>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub checks: Json,
    pub timestamp: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applyable: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete: Option<bool>,
    pub errored: bool,
    /// Our extension. Other tools' plans lack it.
    #[serde(rename = "planwalk", skip_serializing_if = "Option::is_none")]
    pub extension: Option<PlanExtension>,
}

/// An output that is wholly unknown has no `after`, which tells it from one that is null.
fn serialize_outputs<S: Serializer>(
    outputs: &BTreeMap<String, Change>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(outputs.len()))?;
    for (name, change) in outputs {
        let text = Json::of(change);
        match text.parse::<BTreeMap<&str, Json>>() {
            Some(mut fields) if change.after_unknown.text() == "true" => {
                fields.remove("after");
                map.serialize_entry(name, &fields)?;
            }
            _ => map.serialize_entry(name, &text)?,
        }
    }
    map.end()
}

impl Plan {
    /// Whether targets or exclusions left part of the configuration out. `complete` alone does not
    /// say so, because deferring anything makes it false too.
    pub(crate) fn is_partial(&self, extension: &PlanExtension) -> bool {
        let inferred = self.complete == Some(false) && self.deferred_changes.is_empty();
        extension.partial.unwrap_or(inferred) && !self.errored
    }

    /// `text` is the document that this plan was read from.
    pub fn read_planned_values(&mut self, text: &str) -> Result<(), ReadError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Part {
            planned_values: Values,
        }
        self.planned_values = serde_json::from_str::<Part>(text)?.planned_values;
        Ok(())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Variable {
    pub value: Json,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AttributeReference {
    pub resource: String,
    pub attribute: Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Managed,
    Data,
    Ephemeral,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ResourceChange {
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub module_address: Arc<str>,
    pub mode: Mode,
    #[serde(rename = "type")]
    pub type_name: Arc<str>,
    pub name: Arc<str>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub index: Json,
    pub provider_name: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    pub change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_reason: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    #[serde(rename = "actions")]
    pub action: Action,
    pub before: Json,
    /// Unknown parts are left out of objects, and are `null` in arrays.
    pub after: Json,
    /// Each mask is shaped like its value, with `true` at the parts that it names.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub after_unknown: Json,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub before_sensitive: Json,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub after_sensitive: Json,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub replace_paths: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importing: Option<Box<Importing>>,
    /// Whether `importing` holds a secret. Terraform's documents lack this key.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub importing_sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_config: Option<String>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub before_identity: Json,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub after_identity: Json,
}

/// Whether a mask may name any part of its value. It does not take the mask apart, so it also says
/// yes to one with `true` inside a key.
pub(crate) fn mask_names_any(mask: &str) -> bool {
    mask.contains("true")
}

impl Change {
    /// Whether any part of it is marked sensitive.
    pub(crate) fn has_sensitive(&self) -> bool {
        let masks = [&self.before_sensitive, &self.after_sensitive];
        self.importing_sensitive || masks.iter().any(|mask| mask_names_any(mask.text()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Importing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub identity: Json,
}

/// What happens to one object. The document spells it as a list of [`Verb`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Vec<Verb>", into = "&'static [Verb]")]
pub enum Action {
    #[default]
    NoOp,
    Create,
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    Forget,
    CreateThenForget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    /// OpenTofu also lists the opening of an ephemeral resource, which changes nothing.
    #[serde(alias = "open")]
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    Forget,
}

impl Action {
    pub fn is_replace(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete)
    }
}

impl From<Action> for &'static [Verb] {
    fn from(action: Action) -> Self {
        match action {
            Action::NoOp => &[Verb::NoOp],
            Action::Create => &[Verb::Create],
            Action::Read => &[Verb::Read],
            Action::Update => &[Verb::Update],
            Action::DeleteThenCreate => &[Verb::Delete, Verb::Create],
            Action::CreateThenDelete => &[Verb::Create, Verb::Delete],
            Action::Delete => &[Verb::Delete],
            Action::Forget => &[Verb::Forget],
            Action::CreateThenForget => &[Verb::Create, Verb::Forget],
        }
    }
}

impl TryFrom<Vec<Verb>> for Action {
    type Error = String;

    fn try_from(verbs: Vec<Verb>) -> Result<Self, String> {
        Ok(match verbs[..] {
            [Verb::NoOp] => Self::NoOp,
            [Verb::Create] => Self::Create,
            [Verb::Read] => Self::Read,
            [Verb::Update] => Self::Update,
            [Verb::Delete, Verb::Create] => Self::DeleteThenCreate,
            [Verb::Create, Verb::Delete] => Self::CreateThenDelete,
            [Verb::Delete] => Self::Delete,
            [Verb::Forget] => Self::Forget,
            [Verb::Create, Verb::Forget] | [Verb::Forget, Verb::Create] => Self::CreateThenForget,
            _ => return Err(format!("unknown combination of actions {verbs:?}")),
        })
    }
}
