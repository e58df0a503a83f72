//! The error of conversions and codecs.

use std::fmt;

use super::limits::Exceeded;
use super::{Path, Step, Value};

/// What is wrong with a value, and where in it. The message never quotes the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError {
    pub path: Path,
    pub message: String,
}

impl ValueError {
    pub fn new(message: impl Into<String>) -> ValueError {
        ValueError {
            path: Path::new(),
            message: message.into(),
        }
    }

    /// The same error as seen from the container one step further out.
    pub fn within(mut self, step: Step) -> ValueError {
        self.path.0.insert(0, step);
        self
    }

    /// The same error as seen from `container`, in whose child at `position` it lies.
    pub(super) fn within_child(self, container: &Value, position: usize) -> ValueError {
        match container.steps().nth(position) {
            Some((step, _)) if !container.is_marked() => self.within(step),
            // The keys of a secret are part of it.
            _ => ValueError::new(self.message),
        }
    }
}

impl From<Exceeded> for ValueError {
    fn from(limit: Exceeded) -> ValueError {
        ValueError::new(limit.to_string())
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            f.write_str(&self.message)
        } else {
            write!(f, "at {}: {}", self.path, self.message)
        }
    }
}

impl std::error::Error for ValueError {}
