//! The defaults of optional attributes, which are filled in before a value is converted.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::system::with_stack;
use crate::value::{Entries, Kind, Name, Type, Value, convert};

/// Mirrors a type, but only as far down as there are defaults.
#[derive(Clone, Debug)]
pub(super) enum Defaults {
    None,
    Elements(Arc<Defaults>),
    Positions(Arc<[Defaults]>),
    Attributes {
        values: Arc<Entries>,
        inner: Arc<BTreeMap<Name, Defaults>>,
    },
}

impl Defaults {
    pub(crate) fn of_elements(element: Defaults) -> Defaults {
        if element.is_none() {
            Defaults::None
        } else {
            Defaults::Elements(element.into())
        }
    }

    pub(crate) fn of_positions(positions: Vec<Defaults>) -> Defaults {
        if positions.iter().all(Defaults::is_none) {
            Defaults::None
        } else {
            Defaults::Positions(positions.into())
        }
    }

    pub(crate) fn of_attributes(values: Entries, inner: BTreeMap<Name, Defaults>) -> Defaults {
        if values.is_empty() && inner.values().all(Defaults::is_none) {
            return Defaults::None;
        }
        Defaults::Attributes {
            values: values.into(),
            inner: inner.into(),
        }
    }

    fn is_none(&self) -> bool {
        matches!(self, Defaults::None)
    }

    /// A value of the wrong shape is left for the conversion to refuse.
    pub(crate) fn apply(&self, value: &Value) -> Value {
        with_stack(|| {
            let filled = match (self, value.elements(), value.entries()) {
                (Defaults::Elements(each), Some(items @ [_, ..]), _) => {
                    Value::tuple(items.iter().map(|item| each.apply(item)))
                }
                (Defaults::Elements(each), _, Some(entries)) if !entries.is_empty() => {
                    Value::from_entries(
                        entries
                            .iter()
                            .map(|(key, item)| (key.clone(), each.apply(item)))
                            .collect(),
                    )
                }
                (Defaults::Positions(positions), Some(items), _)
                    if positions.len() == items.len() =>
                {
                    Value::tuple(
                        items
                            .iter()
                            .zip(positions.iter())
                            .map(|(item, defaults)| defaults.apply(item)),
                    )
                }
                (Defaults::Attributes { values, inner }, _, Some(entries)) => {
                    fill_attributes(entries, values, inner)
                }
                _ => return value.clone(),
            };
            // A collection stays one if its elements still have a type in common.
            let collection = match value.kind() {
                Kind::List(_) | Kind::Set(_) | Kind::Map(_) => {
                    convert(&filled, &value.ty().map_element(|_| Type::Dynamic)).ok()
                }
                _ => None,
            };
            collection.unwrap_or(filled).with_marks(value.marks())
        })
    }
}

fn fill_attributes(given: &Entries, values: &Entries, inner: &BTreeMap<Name, Defaults>) -> Value {
    let mut entries = given.clone();
    for (name, default) in values {
        let value = entries
            .entry(name.clone())
            .or_insert_with(|| default.clone());
        if value.is_null() {
            *value = default.clone();
        } else if !default.is_null() {
            // If an unknown turns out null, the default will take its place.
            *value = value.clone().refine_not_null();
        }
    }
    for (name, defaults) in inner {
        if let Some(value) = entries.get_mut(name) {
            *value = defaults.apply(value);
        }
    }
    Value::from_entries(entries)
}
