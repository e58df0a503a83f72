//! Reading an expression for its shape, without evaluating it.

use std::sync::Arc;

use super::{Call, Expr, ObjectItem};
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
    pub fn as_native(&self) -> Option<Expr> {
        todo!()
    }

    /// `a.b[0]`, or in JSON `"a.b[0]"`.
    pub fn as_traversal(&self) -> Option<StaticTraversal> {
        todo!()
    }

    /// A lone name such as `all`, `string` or `true`, or in JSON `"all"`.
    pub fn as_keyword(&self) -> Option<Arc<str>> {
        todo!()
    }

    /// A function call, or in JSON a string that holds one.
    pub fn as_call(&self) -> Option<Call> {
        todo!()
    }

    /// The items of `[a, b]`.
    pub fn as_list(&self) -> Option<&[Expr]> {
        todo!()
    }

    /// The items of `{a = b}`.
    pub fn as_object(&self) -> Option<&[ObjectItem]> {
        todo!()
    }

    /// The text of a string with nothing interpolated, or of any JSON string.
    pub fn as_literal_string(&self) -> Option<&str> {
        todo!()
    }
}

impl ObjectItem {
    /// The key as a traversal, for `{aws = ..}`, `{aws.west = ..}` and JSON's `{"aws.west": ..}`.
    pub fn key_traversal(&self) -> Option<StaticTraversal> {
        todo!()
    }
}
