//! Modules as declared, and their instances.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{InstanceKey, Name};

/// The names of the calls that lead from the root to a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModulePath(Arc<[Name]>);

impl ModulePath {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> &[Name] {
        &self.0
    }

    pub fn child(&self, name: impl Into<Name>) -> Self {
        self.0.iter().cloned().chain([name.into()]).collect()
    }

    /// The calling module and the call's name; `None` for the root.
    pub(crate) fn split_last(&self) -> Option<(Self, &Name)> {
        let (name, parent) = self.0.split_last()?;
        Some((Self(parent.into()), name))
    }

    pub fn parent(&self) -> Option<Self> {
        self.split_last().map(|(parent, _)| parent)
    }

    /// Whether `other` is this module or lies inside it.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }

    /// The instance that has no key at any level.
    pub fn unkeyed(&self) -> ModuleInstance {
        self.0
            .iter()
            .map(|name| ModuleStep {
                name: name.clone(),
                key: InstanceKey::None,
            })
            .collect()
    }
}

impl FromIterator<Name> for ModulePath {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        Self(names.into_iter().collect())
    }
}

/// Empty for the root.
impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, name) in self.0.iter().enumerate() {
            write!(f, "{}module.{name}", if depth == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModuleStep {
    pub name: Name,
    pub key: InstanceKey,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModuleInstance(Arc<[ModuleStep]>);

impl ModuleInstance {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn steps(&self) -> &[ModuleStep] {
        &self.0
    }

    pub fn child(&self, name: impl Into<Name>, key: InstanceKey) -> Self {
        let step = ModuleStep {
            name: name.into(),
            key,
        };
        self.0.iter().cloned().chain([step]).collect()
    }

    /// The calling instance and the last step; `None` for the root.
    pub fn split_last(&self) -> Option<(Self, &ModuleStep)> {
        let (step, parent) = self.0.split_last()?;
        Some((Self(parent.into()), step))
    }

    pub fn parent(&self) -> Option<Self> {
        self.split_last().map(|(parent, _)| parent)
    }

    pub fn path(&self) -> ModulePath {
        self.0.iter().map(|step| step.name.clone()).collect()
    }

    /// Whether the two lie in different instances of one module call.
    pub fn is_in_sibling_of(&self, other: &Self) -> bool {
        for (step, other_step) in self.steps().iter().zip(other.steps()) {
            if step != other_step {
                return step.name == other_step.name;
            }
        }
        false
    }

    /// `inner`, read as relative to this instance.
    pub fn join(&self, inner: &Self) -> Self {
        self.0.iter().chain(inner.0.iter()).cloned().collect()
    }

    /// Prints as the start of a longer address: with a final dot, or nothing for the root.
    pub fn prefix(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            self.0
                .iter()
                .try_for_each(|step| write!(f, "module.{}{}.", step.name, step.key))
        })
    }
}

impl FromIterator<ModuleStep> for ModuleInstance {
    fn from_iter<I: IntoIterator<Item = ModuleStep>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

/// Shallower modules come first.
impl Ord for ModuleInstance {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        self.0
            .len()
            .cmp(&other.0.len())
            .then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for ModuleInstance {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Empty for the root.
impl fmt::Display for ModuleInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, step) in self.0.iter().enumerate() {
            write!(
                f,
                "{}module.{}{}",
                if depth == 0 { "" } else { "." },
                step.name,
                step.key
            )?;
        }
        Ok(())
    }
}
