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

    /// The text without the white space between its tokens, and with each string escaped in one way.
    pub(crate) fn compact(&self) -> String {
        let text = self.text();
        let mut kept = String::with_capacity(text.len());
        let (mut string_start, mut is_escaped) = (None, false);
        for (at, byte) in text.bytes().enumerate() {
            match string_start {
                None if byte == b'"' => string_start = Some(at),
                None if byte.is_ascii_whitespace() => {}
                None => kept.push(char::from(byte)),
                Some(start) if byte == b'"' && !is_escaped => {
                    push_string(&mut kept, &text[start..=at]);
                    string_start = None;
                }
                Some(_) => is_escaped = byte == b'\\' && !is_escaped,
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

/// Terraform escapes `<`, `>` and `&`, which other encoders leave as they are.
fn push_string(text: &mut String, quoted: &str) {
    if (quoted.contains("\\u") || quoted.contains("\\/"))
        && let Ok(string) = serde_json::from_str::<serde_json::Value>(quoted)
    {
        text.push_str(&string.to_string());
    } else {
        text.push_str(quoted);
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
        assert_eq!(json.compact(), r#"{"a \" b":["c \\"," "]}"#);
    }

    #[test]
    fn escapes_that_mean_the_same_are_written_the_same() {
        let json: Json = serde_json::from_str(r#"["a\u003cb\/é", "\\u003c"]"#).unwrap();
        assert_eq!(json.compact(), r#"["a<b/é","\\u003c"]"#);
    }
}
