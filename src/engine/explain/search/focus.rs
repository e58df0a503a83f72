//! The part of a value that a search is about.

use crate::record::{self, is_different};
use planwalk_lang::addr::{InstanceKey, Name};
use planwalk_lang::value::{Kind, Value};

/// An attribute that changes in more places than this is searched whole.
const MAX_CHANGED_PARTS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Focus {
    pub steps: Vec<Step>,
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// A key, an attribute or a position.
    At(Name),
    Any,
}

/// How much matters of the value that the steps lead to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Extent {
    #[default]
    Whole,
    /// Its keys or its length.
    Size,
    /// Only whether it is there.
    Presence,
}

impl Step {
    pub(super) fn position(position: usize) -> Self {
        Self::At(position.to_string().into())
    }

    /// A secret key picks any element, so that no cause can name it.
    pub(super) fn of_key(key: &Value) -> Self {
        match (key.as_name(), key.as_i64()) {
            _ if key.is_marked() => Self::Any,
            (Some(name), _) => Self::At(name.clone()),
            (_, Some(number)) => Self::At(number.to_string().into()),
            _ => Self::Any,
        }
    }

    pub(crate) fn of_instance(key: &InstanceKey) -> Self {
        match key {
            InstanceKey::Str(name) => Self::At(name.clone()),
            InstanceKey::Int(number) => Self::At(number.to_string().into()),
            InstanceKey::None => Self::Any,
        }
    }

    pub(super) fn as_position(&self) -> Option<usize> {
        match self {
            Self::At(name) => name.parse().ok(),
            Self::Any => None,
        }
    }
}

impl Focus {
    pub(crate) fn whole() -> Self {
        Self::default()
    }

    pub(super) fn size() -> Self {
        Self {
            steps: Vec::new(),
            extent: Extent::Size,
        }
    }

    pub(super) fn presence() -> Self {
        Self {
            steps: Vec::new(),
            extent: Extent::Presence,
        }
    }

    pub(crate) fn presence_of(step: Step) -> Self {
        Self::presence().within(step)
    }

    /// The same part, as seen from the collection that holds the value at `step`.
    pub(crate) fn within(&self, step: Step) -> Self {
        Self {
            steps: [&[step][..], &self.steps].concat(),
            extent: self.extent,
        }
    }

    /// Whether nothing about the value itself matters.
    pub(super) fn is_only_presence(&self) -> bool {
        self.steps.is_empty() && self.extent == Extent::Presence
    }

    /// Which elements of a collection matter, and what of them.
    pub(super) fn split(&self) -> (Step, Focus) {
        let (step, steps, extent) = match (self.steps.split_first(), self.extent) {
            (Some((first, rest)), extent) => (first.clone(), rest.to_vec(), extent),
            (None, Extent::Whole) => (Step::Any, Vec::new(), Extent::Whole),
            (None, _) => (Step::Any, Vec::new(), Extent::Presence),
        };
        (step, Focus { steps, extent })
    }

    /// The same, cut short at the first set in `value`. A set may have been written as a list, whose
    /// positions say nothing of it.
    pub(super) fn up_to_set(&self, value: &Value) -> Focus {
        let mut part = Some(value);
        for at in 0..=self.steps.len() {
            let is_beyond = at == self.steps.len() && self.extent == Extent::Presence;
            if !is_beyond && matches!(part.map(Value::kind), Some(Kind::Set(_))) {
                let steps = self.steps[..at].to_vec();
                return Focus {
                    steps,
                    extent: Extent::Whole,
                };
            }
            part = part.and_then(|part| match self.steps.get(at)? {
                Step::At(name) => child(part, name),
                Step::Any => part.children().next(),
            });
        }
        self.clone()
    }

    /// Whether two values differ in this part. One that is not yet known does.
    pub(crate) fn differs(&self, before: &Value, after: &Value) -> bool {
        if self.is_only_presence() {
            return false;
        }
        if after.is_unknown() {
            return true;
        }
        if self.steps.is_empty() && (self.extent == Extent::Whole || after.count().is_none()) {
            return is_different(before, after);
        }
        let (step, rest) = self.split();
        let differs = |name: &str| match (child(before, name), child(after, name)) {
            (Some(before), Some(after)) => rest.differs(before, after),
            (before, after) => before.is_some() != after.is_some(),
        };
        match step {
            _ if matches!(after.kind(), Kind::Set(_)) => is_different(before, after),
            Step::At(name) => differs(&name),
            Step::Any => {
                let mut names = after.pairs().map(|(key, _)| Step::of_key(&key));
                before.count() != after.count()
                    || names.any(|step| matches!(step, Step::At(name) if differs(&name)))
            }
        }
    }
}

/// The element of a list or an object, by the name that a step has for it.
pub(super) fn child<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match value.kind() {
        Kind::List(items) | Kind::Tuple(items) => items.get(name.parse::<usize>().ok()?),
        _ => value.get(name),
    }
}

/// The smallest parts in which an attribute changes, and whether any of them holds a secret.
pub(crate) fn changed_parts(before: &Value, after: &Value) -> (Vec<Focus>, bool) {
    let parts = record::changed_parts(before, after);
    let is_secret = parts
        .iter()
        .any(|it| it.before.has_marks_deep() || it.after.has_marks_deep());
    if parts.len() > MAX_CHANGED_PARTS {
        return (vec![Focus::whole()], is_secret);
    }
    let focus = |part: record::ChangedPart| Focus {
        steps: part.path.into_iter().map(Step::At).collect(),
        extent: Extent::Whole,
    };
    (parts.into_iter().map(focus).collect(), is_secret)
}
