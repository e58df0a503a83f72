//! Reading an expression for its shape, without evaluating it.

use std::sync::Arc;

use super::source::Origin;
use super::{Call, Expr, ExprKind, ObjectItem, StepKind, native};
use crate::diag::Span;
use crate::value::Value;

/// A name followed only by attributes and literal indexes, such as `aws_instance.web[0].id`.
#[derive(Clone, Debug)]
pub struct StaticTraversal {
    pub root: Arc<str>,
    pub root_span: Span,
    pub steps: Vec<StaticStep>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StaticStep {
    Attribute(Arc<str>, Span),
    Index(Value, Span),
}

impl Expr {
    /// The expression itself or, for a JSON string, its text read as a native expression.
    pub(crate) fn as_native(&self) -> Option<Expr> {
        match self.kind() {
            ExprKind::JsonString(string) => {
                let origin = Origin::json_string(self.span, &string.text);
                native::expression(string.text.as_bytes(), origin).ok()
            }
            _ => Some(self.clone()),
        }
    }

    /// `a.b[0]`, or in JSON `"a.b[0]"`.
    pub fn as_traversal(&self) -> Option<StaticTraversal> {
        let expr = self.as_native()?;
        let (root, steps) = match expr.kind() {
            ExprKind::Traversal { source, steps } => (source, &steps[..]),
            _ => (&expr, &[][..]),
        };
        let name = match root.kind() {
            ExprKind::Variable(name) => name.clone(),
            ExprKind::Literal(value) => keyword_for(value)?.into(),
            _ => return None,
        };
        let steps = steps.iter().map(|step| match &step.kind {
            StepKind::Attribute(name) => Some(StaticStep::Attribute(name.clone(), step.span)),
            StepKind::Index(key) => match key.kind() {
                ExprKind::Literal(key) => Some(StaticStep::Index(key.clone(), step.span)),
                _ => None,
            },
            StepKind::Splat(_) => None,
        });
        Some(StaticTraversal {
            root: name,
            root_span: root.span,
            steps: steps.collect::<Option<_>>()?,
            span: self.span,
        })
    }

    /// A lone name such as `all`, `string` or `true`, or in JSON `"all"`.
    pub(crate) fn as_keyword(&self) -> Option<Arc<str>> {
        let traversal = self.as_traversal()?;
        traversal.steps.is_empty().then_some(traversal.root)
    }

    /// A function call, or in JSON a string that holds one.
    pub(crate) fn as_call(&self) -> Option<Call> {
        match self.as_native()?.kind() {
            ExprKind::Call(call) => Some(call.clone()),
            _ => None,
        }
    }

    /// The items of `[a, b]`.
    pub fn as_list(&self) -> Option<&[Expr]> {
        match self.kind() {
            ExprKind::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The items of `{a = b}`.
    pub fn as_object(&self) -> Option<&[ObjectItem]> {
        match self.kind() {
            ExprKind::Object(items) => Some(items),
            _ => None,
        }
    }

    /// The text of a string with nothing interpolated, or of any JSON string.
    pub fn as_literal_string(&self) -> Option<&str> {
        match self.kind() {
            ExprKind::Literal(value) => value.as_str(),
            ExprKind::JsonString(string) => Some(&string.text),
            _ => None,
        }
    }
}

impl ObjectItem {
    /// The key as a traversal, for `{aws = ..}`, `{aws.west = ..}` and JSON's `{"aws.west": ..}`.
    pub(crate) fn key_traversal(&self) -> Option<StaticTraversal> {
        match self.key.as_literal_string() {
            Some(name) if self.bare_key => Some(StaticTraversal {
                root: name.into(),
                root_span: self.key.span,
                steps: Vec::new(),
                span: self.key.span,
            }),
            _ => self.key.as_traversal(),
        }
    }
}

fn keyword_for(literal: &Value) -> Option<&'static str> {
    if literal.is_null() {
        return Some("null");
    }
    Some(if literal.as_bool()? { "true" } else { "false" })
}
