//! Paths from a value to something inside it.

use std::fmt;

use super::{Kind, Name, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An object's attribute.
    Attr(Name),
    /// A position in a list or tuple (a number), a key of a map (a string) or an element of a set.
    Index(Value),
}

impl Step {
    pub fn attr(name: impl Into<Name>) -> Step {
        Step::Attr(name.into())
    }

    pub fn index(key: impl Into<Value>) -> Step {
        Step::Index(key.into())
    }

    /// The attribute name or string key. Lookups treat the two alike.
    pub fn name(&self) -> Option<&str> {
        match self {
            Step::Attr(name) => Some(name),
            Step::Index(key) => key.as_str(),
        }
    }

    /// The position in a list or tuple.
    pub fn position(&self) -> Option<usize> {
        match self {
            Step::Attr(_) => None,
            Step::Index(key) => key.as_number()?.to_usize(),
        }
    }

    /// The step as an index key.
    pub fn key(&self) -> Value {
        match self {
            Step::Attr(name) => Value::string(name.clone()),
            Step::Index(key) => key.clone(),
        }
    }
}

/// `Display` writes `name[0].other["key"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    /// The empty path, which leads to the value itself.
    pub fn new() -> Path {
        Path::default()
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.0.pop()
    }

    /// A copy with one more step.
    pub(crate) fn join(&self, step: Step) -> Path {
        self.0.iter().cloned().chain([step]).collect()
    }

    pub fn attr(&self, name: impl Into<Name>) -> Path {
        self.join(Step::attr(name))
    }

    pub fn index(&self, key: impl Into<Value>) -> Path {
        self.join(Step::index(key))
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

impl From<Vec<Step>> for Path {
    fn from(steps: Vec<Step>) -> Path {
        Path(steps)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Attr(name) => write!(f, ".{name}"),
            Step::Index(key) if key.count().is_some() => f.write_str("[...]"),
            Step::Index(key) => write!(f, "[{key}]"),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Attr(name) if position == 0 => f.write_str(name)?,
                _ => write!(f, "{step}")?,
            }
        }
        Ok(())
    }
}

impl Value {
    /// The child that one step leads to, without the marks of `self`.
    pub fn get_step(&self, step: &Step) -> Option<&Value> {
        match (self.kind(), step) {
            (Kind::Map(entries) | Kind::Object(entries), _) => entries.get(step.name()?),
            (Kind::List(items) | Kind::Tuple(items), _) => items.get(step.position()?),
            (Kind::Set(items), Step::Index(key)) => items.iter().find(|item| *item == key),
            _ => None,
        }
    }

    /// What the path leads to, without the marks of the containers on the way.
    /// `None` if the way passes a null, an unknown or an absent key.
    pub fn get_path(&self, path: &Path) -> Option<&Value> {
        path.0.iter().try_fold(self, Value::get_step)
    }
}
