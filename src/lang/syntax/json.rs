//! JSON syntax. Values are borrowed from the source as raw text, which gives their places.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::source::{MAX_NESTING, Origin, SyntaxError};
use super::{Expr, ExprKind, JsonString, ObjectItem, native};
use crate::diag::Span;
use crate::system::with_stack;
use crate::value::{Number, Type, Value};

pub(super) fn expression(source: &[u8], origin: Origin) -> Result<Expr, SyntaxError> {
    let text =
        str::from_utf8(source).map_err(|error| SyntaxError::not_utf8(error.valid_up_to()))?;
    let root = serde_json::from_str(text).map_err(|error| explain(&error, text))?;
    Reader { text, origin }.value(root, 0)
}

fn explain(error: &serde_json::Error, text: &str) -> SyntaxError {
    let earlier_lines = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    if after.starts_with(['}', ']'])
        && let Some(comma) = before.trim_end().strip_suffix(',').map(str::len)
    {
        let detail = "JSON allows no comma after the last item.";
        return SyntaxError::new("Invalid JSON", detail, comma..comma + 1);
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let range = before.len()..text.ceil_char_boundary(before.len() + 1);
    SyntaxError::new(
        "Invalid JSON",
        format!("Reading stopped here: {cause}."),
        range,
    )
}

/// An object's properties in order, with repeats.
struct Properties<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Properties<'a> {
    fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Properties(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Properties<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

struct Reader<'a> {
    text: &'a str,
    origin: Origin,
}

impl<'a> Reader<'a> {
    fn range(&self, raw: &RawValue) -> Range<usize> {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }

    fn read<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T, SyntaxError> {
        serde_json::from_str(raw.get())
            .map_err(|error| explain(&error, raw.get()).shifted(self.range(raw).start))
    }

    fn value(&self, raw: &'a RawValue, depth: usize) -> Result<Expr, SyntaxError> {
        let range = self.range(raw);
        if depth > MAX_NESTING {
            return Err(SyntaxError::too_deep(
                "Arrays and objects",
                MAX_NESTING,
                range.start..range.start + 1,
            ));
        }
        let span = self.origin.span(range.clone());
        let kind = match raw.get().as_bytes()[0] {
            b'{' => {
                let Properties(properties) = self.read(raw)?;
                let items = properties.into_iter().map(|(key, value)| {
                    let key = self.value(key, depth)?;
                    let value = with_stack(|| self.value(value, depth + 1))?;
                    Ok(ObjectItem {
                        key,
                        value,
                        bare_key: false,
                    })
                });
                ExprKind::Object(items.collect::<Result<_, _>>()?)
            }
            b'[' => {
                let items = self.read::<Vec<&RawValue>>(raw)?.into_iter();
                let items = items.map(|item| with_stack(|| self.value(item, depth + 1)));
                ExprKind::Tuple(items.collect::<Result<_, _>>()?)
            }
            b'"' => ExprKind::JsonString(string(self.read::<String>(raw)?.into(), span)),
            b'n' => ExprKind::Literal(Value::null(Type::Dynamic)),
            b't' | b'f' => ExprKind::Literal(Value::bool(raw.get() == "true")),
            _ => ExprKind::Literal(Value::number(Number::parse(raw.get()).map_err(|_| {
                SyntaxError::new(
                    "Invalid number",
                    "This is outside the range of numbers.",
                    range,
                )
            })?)),
        };
        Ok(Expr::new(kind, span))
    }
}

fn string(text: Arc<str>, span: Span) -> JsonString {
    let template = if text.contains("${") || text.contains("%{") {
        let origin = Origin::json_string(span, &text);
        native::template(text.as_bytes(), origin).map_err(|error| origin.diagnose(error))
    } else {
        Ok(Expr::literal(Value::string(&*text), span))
    };
    JsonString { text, template }
}
