//! JSON kept as text until somebody looks inside it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// Any JSON value. As text it takes a tenth of the memory of a tree, keeps numbers exact, and is
/// shared between the parts of a document that repeat it. The default is `null`.
#[derive(Clone, Default)]
pub struct Json(Option<Arc<RawValue>>);

impl Json {
    /// # Panics
    /// If `value` cannot be JSON, as with a map whose keys are not strings.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        serde_json::value::to_raw_value(value)
            .expect("the value has a JSON form")
            .into()
    }

    pub fn text(&self) -> &str {
        self.0.as_deref().map_or("null", RawValue::get)
    }

    /// The text without the white space between its tokens.
    pub(crate) fn without_spacing(&self) -> Vec<u8> {
        let mut kept = Vec::with_capacity(self.text().len());
        let (mut is_in_string, mut is_escaped) = (false, false);
        for byte in self.text().bytes() {
            if byte == b'"' && !is_escaped {
                is_in_string = !is_in_string;
            }
            is_escaped = byte == b'\\' && !is_escaped;
            if is_in_string || !byte.is_ascii_whitespace() {
                kept.push(byte);
            }
        }
        kept
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.text()).ok()
    }
}

impl From<Box<RawValue>> for Json {
    fn from(raw: Box<RawValue>) -> Self {
        match raw.get() {
            "null" => Self(None),
            _ => Self(Some(raw.into())),
        }
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

/// Prints nothing of the value, which may hold a secret.
impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Json({} bytes)", self.text().len())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::Json;

    #[test]
    fn spacing_is_dropped_only_outside_strings() {
        let json: Json = serde_json::from_str(r#"{ "a \" b" : [ "c \\" , " " ] }"#).unwrap();
        assert_eq!(json.without_spacing(), br#"{"a \" b":["c \\"," "]}"#);
    }
}
