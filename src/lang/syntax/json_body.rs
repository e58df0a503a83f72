//! JSON values read as bodies and blocks.

use super::{Attribute, Block, Body, Expr, ExprKind, Label, ObjectItem};
use crate::diag::{Diagnostic, Diagnostics, Span};

/// In a body, a property with this name is a comment.
const COMMENT: &str = "//";

/// The properties of an object, or of all the objects in an array.
fn properties<'a>(expr: &'a Expr, purpose: &str) -> Result<Vec<(Label, &'a Expr)>, Diagnostic> {
    let mut properties = Vec::new();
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
            properties.push((
                Label {
                    text,
                    span: key.span,
                },
                value,
            ));
        }
    }
    Ok(properties)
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
    pub(crate) fn read(&mut self, value: &Expr, labels: &[Label]) {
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
