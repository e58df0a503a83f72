//! A backend's arguments, in the JSON form that `.terraform/terraform.tfstate` records.

use planwalk_lang::diag::{Diagnostic, did_you_mean};
use planwalk_lang::system::Environment;
use serde_json::{Map, Value as Json};

use super::arguments::Arguments;
use super::{Backend, Result};

/// A type of backend.
pub struct Kind {
    pub name: &'static str,
    /// Exactly Terraform's arguments, because it refuses a record that has any other.
    pub arguments: &'static [Argument],
    /// Further arguments of OpenTofu's, which are recorded only when they are set.
    pub(super) opentofu_arguments: &'static [Argument],
    /// Arguments that Terraform or OpenTofu has and we cannot honour, each with the reason.
    pub(super) refused: &'static [(&'static str, &'static str)],
    pub(super) open: fn(&Arguments<'_>) -> Result<Box<dyn Backend>>,
    /// Names a workspace's state without opening the backend. See [`Settings::place`].
    pub(super) place: fn(&Arguments<'_>, &str) -> Result<String>,
    /// The arguments that `place` reads.
    pub(super) placed_by: &'static [&'static str],
}

pub type Argument = (&'static str, Shape);

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Flag,
    Count,
    TextList,
    TextSet,
    TextMap,
    Object(&'static [Argument]),
}

#[derive(Clone)]
pub struct Settings {
    pub kind: &'static Kind,
    /// The arguments that are set, converted to their shapes.
    values: Map<String, Json>,
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.kind.name == other.kind.name && self.values == other.values
    }
}

impl Kind {
    pub fn shape(&self, name: &str) -> Result<Shape> {
        shape_of(self.arguments, name)
            .or(shape_of(self.opentofu_arguments, name))
            .ok_or_else(|| {
                self.refusal(name).unwrap_or_else(|| {
                    Diagnostic::error("Unsupported argument")
                        .detail(format!(
                            "The {} backend has no argument {name:?}.",
                            self.name
                        ))
                        .maybe_help(did_you_mean(
                            name,
                            self.arguments.iter().map(|(name, _)| *name),
                        ))
                })
            })
    }

    fn refusal(&self, name: &str) -> Option<Diagnostic> {
        let (_, reason) = self.refused.iter().find(|(refused, _)| *refused == name)?;
        let summary = format!("The {} backend's {name:?} is not supported", self.name);
        Some(Diagnostic::error(summary).detail(*reason))
    }
}

impl Settings {
    pub fn new(kind: &'static Kind) -> Self {
        Settings {
            kind,
            values: Map::new(),
        }
    }

    /// Sets an argument, or with null unsets it.
    pub fn set(&mut self, name: &str, value: Json) -> Result<()> {
        if value.is_null() {
            self.values.remove(name);
            return Ok(());
        }
        let value = convert(value, self.kind.shape(name)?).map_err(|expected| {
            Diagnostic::error("Invalid backend argument")
                .detail(format!("{name:?} must be {expected}."))
        })?;
        self.values.insert(name.to_owned(), value);
        Ok(())
    }

    /// Every argument of the backend, null where it is not set.
    pub fn to_json(&self) -> Map<String, Json> {
        complete(&self.values, self.kind.arguments)
    }

    pub fn open(&self, environment: &Environment) -> Result<Box<dyn Backend>> {
        let in_use = self
            .values
            .iter()
            .filter(|(_, value)| **value != false && **value != "");
        if let Some(refusal) = in_use
            .filter_map(|(name, _)| self.kind.refusal(name))
            .next()
        {
            return Err(refusal);
        }
        (self.kind.open)(&self.arguments(environment))
    }

    /// Where a workspace's state is, in words that are the same however the arguments spell it and
    /// whoever asks. They hold no credentials, and finding them reaches no network.
    pub fn place(&self, workspace: &str, environment: &Environment) -> Result<String> {
        (self.kind.place)(&self.arguments(environment), workspace)
    }

    fn arguments<'a>(&'a self, environment: &'a Environment) -> Arguments<'a> {
        Arguments {
            backend: self.kind.name,
            values: &self.values,
            environment,
        }
    }
}

fn shape_of(arguments: &[Argument], name: &str) -> Option<Shape> {
    arguments
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, shape)| *shape)
}

fn complete(values: &Map<String, Json>, arguments: &[Argument]) -> Map<String, Json> {
    let argument = |(name, shape): &Argument| match (values.get(*name), shape) {
        (Some(Json::Object(inner)), Shape::Object(arguments)) => complete(inner, arguments).into(),
        (value, _) => value.cloned().unwrap_or_default(),
    };
    let known = arguments
        .iter()
        .map(|entry| (entry.0.to_owned(), argument(entry)));
    values.clone().into_iter().chain(known).collect()
}

/// Converts as the language does. The error says what was expected, never the value: it may be a secret.
fn convert(value: Json, shape: Shape) -> Result<Json, String> {
    match (shape, value) {
        (Shape::Text, text @ Json::String(_)) => Ok(text),
        (Shape::Text, other @ (Json::Number(_) | Json::Bool(_))) => Ok(other.to_string().into()),
        (Shape::Text, _) => Err("a string".into()),
        (Shape::Flag, value) if value == true || value == "true" => Ok(true.into()),
        (Shape::Flag, value) if value == false || value == "false" => Ok(false.into()),
        (Shape::Flag, _) => Err("true or false".into()),
        (Shape::Count, value) => {
            let count = value.as_u64().or_else(|| value.as_str()?.parse().ok());
            count.map(Json::from).ok_or_else(|| "a whole number".into())
        }
        (Shape::TextList | Shape::TextSet, Json::Array(items)) => {
            let items: Result<Vec<_>, _> = items
                .into_iter()
                .map(|item| convert(item, Shape::Text))
                .collect();
            let mut items = items.map_err(|_| "a list of strings")?;
            if matches!(shape, Shape::TextSet) {
                items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
                items.dedup();
            }
            Ok(items.into())
        }
        (Shape::TextList | Shape::TextSet, _) => Err("a list of strings".into()),
        (Shape::TextMap, Json::Object(entries)) => entries
            .into_iter()
            .map(|(key, item)| {
                Ok((
                    key,
                    convert(item, Shape::Text).map_err(|_| "a map of strings")?,
                ))
            })
            .collect(),
        (Shape::TextMap, _) => Err("a map of strings".into()),
        (Shape::Object(arguments), Json::Object(entries)) => entries
            .into_iter()
            .filter(|(_, item)| !item.is_null())
            .map(|(key, item)| {
                let shape =
                    shape_of(arguments, &key).ok_or(format!("an object without {key:?}"))?;
                let item = convert(item, shape)
                    .map_err(|expected| format!("an object whose {key:?} is {expected}"))?;
                Ok((key, item))
            })
            .collect(),
        (Shape::Object(_), _) => Err("an object".into()),
    }
}
