//! Attribute, index and splat steps.

use super::access;
use super::evaluator::Evaluator;
use crate::diag::{Diagnostic, Span};
use crate::syntax::{Expr, ExprKind, Step, StepKind};
use crate::system::with_stack;
use crate::value::{Kind, Refinements, Type, Value};

impl Evaluator<'_> {
    pub(super) fn traversal(&mut self, whole: &Expr, source: &Expr, steps: &[Step]) -> Value {
        let (value, used) = match source.kind() {
            ExprKind::Variable(root) => self.lookup(root, source.span, steps),
            _ => (self.eval(source), 0),
        };
        self.follow(whole, value, &steps[used..])
    }

    fn follow(&mut self, whole: &Expr, start: Value, steps: &[Step]) -> Value {
        steps.iter().fold(start, |value, step| {
            let is_secret = self.in_secret_loop || value.is_marked();
            match &step.kind {
                StepKind::Attribute(name) => {
                    access::attribute(&value, name).unwrap_or_else(|error| {
                        self.fail(whole, || {
                            error.of_attribute(&value, name, is_secret).at(step.span)
                        })
                    })
                }
                StepKind::Index(key) => {
                    let key = self.eval(key);
                    let is_secret = is_secret || key.has_marks_deep();
                    access::index(&value, &key).unwrap_or_else(|error| {
                        self.fail(whole, || {
                            error.of_index(&value, &key, is_secret).at(step.span)
                        })
                    })
                }
                StepKind::Splat(each) => with_stack(|| self.splat(whole, &value, each, step.span))
                    .with_marks(value.marks()),
            }
        })
    }

    fn splat(&mut self, whole: &Expr, source: &Value, each: &[Step], span: Span) -> Value {
        match source.kind() {
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) if !items.is_empty() => {
                self.splat_elements(whole, source, each, span)
            }
            Kind::Null if source.ty().is_sequence() => self.fail(whole, || {
                let detail = format!(
                    "This {} is null, so it has no elements.",
                    source.ty().friendly_name()
                );
                Diagnostic::error("Splat of null").detail(detail).at(span)
            }),
            Kind::Null => Value::empty_tuple(),
            _ if source.is_untyped() => Value::dynamic(),
            _ if source.ty().is_sequence() => match (
                self.splat_type(whole, source.ty(), each),
                source.refinements(),
            ) {
                (ty, Some(known)) => Value::refined(
                    ty,
                    Refinements {
                        not_null: true,
                        ..known.clone()
                    },
                ),
                (Type::List(element), None) => Value::list((*element).clone(), []),
                _ => Value::empty_tuple(),
            },
            // Anything else counts as one element, or as none if it turns out to be null.
            _ => {
                let only = self.follow(whole, source.clone(), each);
                if source.is_definitely_not_null() {
                    Value::tuple([only])
                } else {
                    Value::dynamic()
                }
            }
        }
    }

    fn splat_elements(&mut self, whole: &Expr, source: &Value, each: &[Step], span: Span) -> Value {
        let items = source.elements().unwrap_or_default();
        let failures = self.failures;
        let mut results = Vec::with_capacity(items.len());
        self.repeat(source, span, items, |this, item| {
            results.push(this.follow(whole, item.clone(), each))
        });
        if self.failures > failures {
            return Value::unknown(
                self.quietly(|this| this.splat_type(whole, source.ty(), each))
                    .0,
            );
        }
        let is_tuple = matches!(source.kind(), Kind::Tuple(_));
        if is_tuple || results.windows(2).any(|pair| pair[0].ty() != pair[1].ty()) {
            return Value::tuple(results);
        }
        Value::list(Type::Dynamic, results)
    }

    /// The type of a splat over any sequence of type `source`.
    fn splat_type(&mut self, whole: &Expr, source: &Type, each: &[Step]) -> Type {
        let mut follow = |ty: &Type| {
            self.follow(whole, Value::unknown(ty.clone()), each)
                .ty()
                .clone()
        };
        match source {
            Type::Tuple(elements) => Type::tuple(elements.iter().map(follow)),
            _ => Type::list(follow(source.element().unwrap_or(&Type::Dynamic))),
        }
    }
}
