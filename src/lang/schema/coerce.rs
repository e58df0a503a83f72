//! Making a value fit a block.

use super::{Block, NestedBlock, Nesting};
use crate::value::{Entries, Step, Value, ValueError, convert};

impl Block {
    /// Converts an object or map to the block's type, keeping marks. What it leaves out is null or
    /// empty; a missing required attribute or an unexpected one is an error.
    pub fn coerce(&self, value: &Value) -> Result<Value, ValueError> {
        if value.is_null() {
            return Ok(self.null_value().with_marks(value.marks()));
        }
        if value.is_unknown() {
            return Ok(Value::unknown(self.implied_type().clone()).with_marks(value.marks()));
        }
        let given = value
            .entries()
            .ok_or_else(|| ValueError::new("an object is required"))?;
        if let Some(name) = given
            .keys()
            .find(|name| self.implied_type().attribute(name).is_none())
        {
            return Err(ValueError::new(format!(
                "there is no attribute named {name:?}"
            )));
        }
        let mut entries = Entries::new();
        for (name, attribute) in &self.attributes {
            let converted = match given.get(name) {
                Some(value) => convert(value, &attribute.constraint()),
                None if attribute.required => Err(ValueError::new("a value is required")),
                None => Ok(Value::null(attribute.ty.clone())),
            };
            entries.insert(
                name.clone(),
                converted.map_err(|error| error.within(Step::Attr(name.clone())))?,
            );
        }
        for (name, nested) in &self.blocks {
            let converted = given
                .get(name)
                .map_or_else(|| Ok(nested.empty_value()), |value| nested.coerce(value));
            entries.insert(
                name.clone(),
                converted.map_err(|error| error.within(Step::Attr(name.clone())))?,
            );
        }
        Ok(Value::from_entries(entries).with_marks(value.marks()))
    }

    /// Puts the empty value where a collection or group of blocks is null. Providers built on the
    /// legacy SDK return either for "none", and a configuration always gives the empty one.
    pub fn normalize(&self, object: &Value) -> Value {
        let mut entries = match object.entries() {
            Some(entries) if self.needs_normalizing(object) => entries.clone(),
            _ => return object.clone(),
        };
        for (name, nested) in &self.blocks {
            if let Some(value) = entries.get_mut(name) {
                *value = if value.is_null() {
                    nested.empty_value()
                } else {
                    nested
                        .nesting
                        .map_objects(value, |element| nested.block.normalize(element))
                };
            }
        }
        object.with_entries(entries)
    }

    fn needs_normalizing(&self, object: &Value) -> bool {
        self.blocks
            .iter()
            .any(|(name, nested)| match object.get(name) {
                None => false,
                Some(value) if value.is_null() => nested.nesting != Nesting::Single,
                Some(value) if nested.nesting.is_collection() => {
                    value.children().any(|e| nested.block.needs_normalizing(e))
                }
                Some(value) => nested.block.needs_normalizing(value),
            })
    }
}

impl NestedBlock {
    fn coerce(&self, value: &Value) -> Result<Value, ValueError> {
        let element =
            |step: Step, item| self.block.coerce(item).map_err(|error| error.within(step));
        let coerced = match self.nesting {
            _ if value.is_null() => self.empty_value(),
            _ if value.is_unknown() => Value::unknown(self.implied_type()),
            Nesting::Single | Nesting::Group => self.block.coerce(value)?,
            Nesting::List | Nesting::Set => {
                let items = value
                    .elements()
                    .ok_or_else(|| ValueError::new("a list is required"))?;
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| element(Step::index(index), item));
                self.sequence(items.collect::<Result<_, _>>()?)
            }
            Nesting::Map => {
                let items = value
                    .entries()
                    .ok_or_else(|| ValueError::new("a map is required"))?;
                let items = items
                    .iter()
                    .map(|(key, item)| Ok((key.clone(), element(Step::index(key.clone()), item)?)));
                self.mapping(items.collect::<Result<_, ValueError>>()?)
            }
        };
        Ok(coerced.with_marks(value.marks()))
    }
}
