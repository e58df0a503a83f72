//! How a backend reads its arguments, and the variables that stand in for them.

use std::collections::BTreeMap;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use serde_json::{Map, Value as Json};

use super::Result;
use crate::project_path::ProjectPath;

/// An empty string counts as not set.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub backend: &'static str,
    pub values: &'a Map<String, Json>,
    pub environment: &'a Environment,
}

impl<'a> Arguments<'a> {
    /// The first of these environment variables that is set.
    pub(crate) fn variable(&self, variables: &[&str]) -> Option<&'a str> {
        variables.iter().find_map(|name| self.environment.get(name))
    }

    pub(crate) fn text(&self, name: &str, variables: &[&str]) -> Option<&'a str> {
        let own = self
            .values
            .get(name)
            .and_then(Json::as_str)
            .filter(|text| !text.is_empty());
        own.or_else(|| self.variable(variables))
    }

    /// For the few arguments where an empty string differs from the default.
    pub(crate) fn text_or_empty(&self, name: &str) -> Option<&'a str> {
        self.values.get(name)?.as_str()
    }

    pub(crate) fn required(&self, name: &str, variables: &[&str]) -> Result<&'a str> {
        self.text(name, variables)
            .ok_or_else(|| self.missing(name, variables))
    }

    pub(crate) fn missing(&self, name: &str, variables: &[&str]) -> Diagnostic {
        let variable = variables
            .first()
            .map(|name| format!(", or in {name}"))
            .unwrap_or_default();
        Diagnostic::error("Missing backend argument")
                .detail(format!("The {} backend needs {name:?}.", self.backend))
                .help(format!("Set it in the backend block, with `planwalk init -backend-config={name}=...`{variable}."))
    }

    pub(crate) fn path(&self, name: &str, variables: &[&str]) -> Option<ProjectPath> {
        self.text(name, variables)
            .map(|text| self.expand_home(text))
    }

    pub(crate) fn expand_home(&self, path: &str) -> ProjectPath {
        ProjectPath::expanding_home(self.environment, path)
    }

    /// For arguments that take either a secret or the path of a file that holds it.
    pub(crate) fn file_or_text(&self, given: &str) -> String {
        std::fs::read_to_string(self.expand_home(given)).unwrap_or_else(|_| given.to_owned())
    }

    pub(crate) fn flag(&self, name: &str, variables: &[&str]) -> Option<bool> {
        let from_variable = || {
            Some(matches!(
                &*self.variable(variables)?.to_lowercase(),
                "1" | "t" | "true"
            ))
        };
        self.values
            .get(name)
            .and_then(Json::as_bool)
            .or_else(from_variable)
    }

    pub(crate) fn enabled(&self, name: &str, variables: &[&str]) -> bool {
        self.flag(name, variables).unwrap_or(false)
    }

    pub(crate) fn count(&self, name: &str, variables: &[&str]) -> Result<Option<u64>> {
        match (self.values.get(name), self.variable(variables)) {
            (Some(count), _) => Ok(count.as_u64()),
            (None, Some(text)) => text
                .parse()
                .map(Some)
                .map_err(|_| self.invalid(variables[0], "it must be a whole number")),
            (None, None) => Ok(None),
        }
    }

    pub(crate) fn texts(&self, name: &str) -> Vec<&'a str> {
        self.values
            .get(name)
            .and_then(Json::as_array)
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .collect()
    }

    pub(crate) fn map(&self, name: &str) -> BTreeMap<&'a str, &'a str> {
        let entries = self
            .values
            .get(name)
            .and_then(Json::as_object)
            .into_iter()
            .flatten();
        entries
            .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
            .collect()
    }

    pub(crate) fn object(&self, name: &str) -> Option<Self> {
        Some(Arguments {
            values: self.values.get(name)?.as_object()?,
            ..*self
        })
    }

    pub(crate) fn invalid(&self, name: &str, reason: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error("Invalid backend argument").detail(format!(
            "The {} backend cannot use {name:?}: {reason}.",
            self.backend
        ))
    }
}
