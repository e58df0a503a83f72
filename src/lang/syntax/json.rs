//! JSON syntax. Values are borrowed from the source as raw text, which gives their places.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::source::{MAX_NESTING, Origin, SyntaxError};
use super::{Attribute, Block, Body, Expr, ExprKind, JsonString, Label, ObjectItem, native};
use crate::diag::{Diagnostic, Diagnostics, Span};
use crate::value::{Number, Type, Value};

/// In a body, a property with this name is a comment.
const COMMENT: &str = "//";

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
            return Err(SyntaxError::too_deep(range.start..range.start + 1));
        }
        let span = self.origin.span(range.clone());
        let kind = match raw.get().as_bytes()[0] {
            b'{' => {
                let Properties(properties) = self.read(raw)?;
                let items = properties.into_iter().map(|(key, value)| {
                    let (key, value) = (self.value(key, depth)?, self.value(value, depth + 1)?);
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
                let items = items.map(|item| self.value(item, depth + 1));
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

/// The properties of an object, or of all the objects in an array.
fn properties<'a>(expr: &'a Expr, purpose: &str) -> Result<Vec<(Label, &'a Expr)>, Diagnostic> {
    let mut found = Vec::new();
    for object in expr.as_list().unwrap_or(std::slice::from_ref(expr)) {
        let items = object.as_object().ok_or_else(|| {
            Diagnostic::error("Wrong kind of JSON value")
                .detail(format!(
                    "Expected an object, or an array of objects, to hold {purpose}."
                ))
                .at(object.span)
        })?;
        for ObjectItem { key, value, .. } in items {
            let text = key.as_literal_string().unwrap_or_default().into();
            found.push((
                Label {
                    text,
                    span: key.span,
                },
                value,
            ));
        }
    }
    Ok(found)
}

pub(super) fn body(expr: &Expr) -> Result<Body, Diagnostic> {
    let properties = if is_null(expr) {
        Vec::new()
    } else {
        properties(expr, "arguments and blocks")?
    };
    let attributes = properties
        .into_iter()
        .filter(|(name, _)| &*name.text != COMMENT)
        .map(|(name, value)| Attribute {
            name: name.text,
            name_span: name.span,
            value: value.clone(),
            span: name.span.to(value.span),
            from_json: true,
        });
    Ok(Body::new(attributes.collect(), Vec::new(), expr.span))
}

fn is_null(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Literal(value) if value.is_null())
}

/// Reads one property as blocks: a level of objects for each label, and then the bodies.
pub(super) struct BlockReader<'a> {
    pub property: &'a Attribute,
    pub label_count: usize,
    pub blocks: &'a mut Vec<Block>,
    pub diagnostics: &'a mut Diagnostics,
}

impl BlockReader<'_> {
    pub fn read(&mut self, value: &Expr, labels: &[Label]) {
        if labels.len() == self.label_count {
            return self.bodies(value, labels);
        }
        let purpose = format!("the labels of `{}` blocks", self.property.name);
        let Ok(properties) = self.diagnostics.record(properties(value, &purpose)) else {
            return;
        };
        if properties.is_empty() {
            let detail = format!("This object needs a property, whose name is one of {purpose}.");
            self.diagnostics.push(
                Diagnostic::error("Missing block label")
                    .detail(detail)
                    .at(value.span),
            );
        }
        for (label, inner) in properties {
            self.read(inner, &[labels, &[label]].concat());
        }
    }

    fn bodies(&mut self, value: &Expr, labels: &[Label]) {
        if is_null(value) {
            return;
        }
        let opening_bracket = Span {
            end: value.span.start + 1,
            ..value.span
        };
        for item in value.as_list().unwrap_or(std::slice::from_ref(value)) {
            let Ok(body) = self.diagnostics.record(body(item)) else {
                continue;
            };
            self.blocks.push(Block {
                name: self.property.name.clone(),
                name_span: self.property.name_span,
                labels: labels.to_vec(),
                body,
                header_span: opening_bracket,
                span: item.span,
            });
        }
    }
}
