//! The answers that another tool's plan got from its reads, for a plan that is to be compared with it.

use std::collections::BTreeMap;

use crate::change;
use crate::provider::Object;
use planwalk_lang::addr;
use planwalk_lang::schema::Block;
use planwalk_lang::value::{Marks, Value, convert, json};

/// By instance address, each object as JSON without types.
///
/// The provider is still asked. Its answer supplies the types, marks and private data that such
/// JSON lacks, and stands wherever the given one does not fit.
#[derive(Default)]
pub struct GivenAnswers(pub BTreeMap<String, String>);

impl GivenAnswers {
    /// For a refresh or an import. An object that was not found stays so.
    pub(super) fn object(
        &self,
        address: &addr::Object,
        schema: &Block,
        read: &Object,
    ) -> Option<Object> {
        if read.value.is_null() {
            return None;
        }
        Some(Object {
            value: self.value(address, schema, &read.value)?,
            ..read.clone()
        })
    }

    /// An answer to other arguments than `config` is not taken, since that would hide that the
    /// arguments differ.
    pub(super) fn data_source(
        &self,
        address: &addr::Object,
        schema: &Block,
        config: &Value,
        read: &Value,
    ) -> Option<Value> {
        if !read.is_wholly_known() {
            return None;
        }
        let marked = self.value(address, schema, read)?;
        let given = marked.unmark_deep().0;
        let read = read.unmark_deep().0;
        let entries = given.entries()?;
        let expected = change::proposed_new(schema, &given, &config.unmark_deep().0);
        for (name, value) in entries {
            // A provider may rewrite an argument, and then does so in both answers.
            if expected.get(name) != Some(value) && read.get(name) != Some(value) {
                return None;
            }
        }
        Some(marked)
    }

    fn value(&self, address: &addr::Object, schema: &Block, known: &Value) -> Option<Value> {
        if self.0.is_empty() || address.deposed.is_some() {
            return None;
        }
        let given = json::decode_implied(self.0.get(&address.instance.to_string())?).ok()?;
        let typed = typed_like(&given, &known.unmark_deep().0);
        let value = convert(&typed, schema.implied_type()).ok()?;
        let secrets = known.paths_with(Marks::SENSITIVE);
        Some(schema.mark_sensitive(&value.mark_each(&secrets, Marks::SENSITIVE)))
    }
}

/// Gives `value` the types of `model` where it has the same shape. A schema cannot do that for an
/// attribute of any type.
fn typed_like(value: &Value, model: &Value) -> Value {
    let text = json::encode_plain(value).ok();
    if let Ok(converted) = convert(value, model.ty())
        && json::encode_plain(&converted).ok() == text
    {
        return converted;
    }
    let (Some(entries), Some(_)) = (value.entries(), model.ty().attributes()) else {
        return value.clone();
    };
    Value::object(entries.iter().map(|(name, part)| match model.get(name) {
        Some(model) => (name.clone(), typed_like(part, model)),
        None => (name.clone(), part.clone()),
    }))
}
