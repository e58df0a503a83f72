//! Values and their masks, written straight to JSON text.

use planwalk_ui::document::Json;
use serde::{Serialize, Serializer};

use planwalk_lang::addr::InstanceKey;
use planwalk_lang::value::{Kind, Path, Value};

/// The known parts of a value, secrets included.
pub(crate) fn known(value: &Value) -> Json {
    Json::of(&Known(value))
}

/// Shaped like the value, with `true` at each unknown part.
pub(crate) fn unknown_mask(value: &Value) -> Json {
    Json::of(&Mask(value, Value::is_unknown))
}

/// Shaped like the value, with `true` at each sensitive part.
pub(crate) fn sensitive_mask(value: &Value) -> Json {
    Json::of(&Mask(value, |value| value.marks().is_sensitive()))
}

pub(crate) fn type_of(value: &Value) -> Json {
    Json::of(&planwalk_lang::value::json::type_to_json(value.ty()))
}

pub(crate) fn key(key: &InstanceKey) -> Json {
    match key {
        InstanceKey::None => Json::default(),
        InstanceKey::Int(index) => Json::of(index),
        InstanceKey::Str(key) => Json::of(key),
    }
}

pub(crate) fn path(path: &Path) -> Vec<Json> {
    path.steps().iter().map(|step| known(&step.key())).collect()
}

struct Known<'a>(&'a Value);

impl Serialize for Known<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.kind() {
            Kind::Null | Kind::Unknown(_) => serializer.serialize_unit(),
            Kind::Bool(value) => serializer.serialize_bool(value),
            Kind::String(text) => serializer.serialize_str(text),
            Kind::Number(number) => match number.to_i64() {
                Some(small) => serializer.serialize_i64(small),
                None => planwalk_lang::value::json::to_json(self.0).serialize(serializer),
            },
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                serializer.collect_seq(items.iter().map(Known))
            }
            Kind::Map(entries) | Kind::Object(entries) => {
                let known = entries.iter().filter(|(_, value)| value.is_known());
                serializer.collect_map(known.map(|(key, value)| (key, Known(value))))
            }
        }
    }
}

/// A value, and the test for the parts of it that are written as `true`.
struct Mask<'a>(&'a Value, fn(&Value) -> bool);

impl Mask<'_> {
    fn is_false(&self) -> bool {
        let Self(value, test) = self;
        !test(value) && (value.is_null() || !(value.ty().is_sequence() || value.ty().is_mapping()))
    }
}

impl Serialize for Mask<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, test) = *self;
        if test(value) || self.is_false() {
            serializer.serialize_bool(test(value))
        } else if value.ty().is_sequence() {
            serializer.collect_seq(value.children().map(|item| Mask(item, test)))
        } else {
            let entries = value.entries().into_iter().flatten();
            let masks = entries.map(|(key, value)| (key, Mask(value, test)));
            serializer.collect_map(masks.filter(|(_, mask)| !mask.is_false()))
        }
    }
}
