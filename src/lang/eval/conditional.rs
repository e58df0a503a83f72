//! `condition ? then : otherwise`

use std::cmp::Ordering;

use super::evaluator::Evaluator;
use crate::diag::Diagnostic;
use crate::syntax::Expr;
use crate::system::with_stack;
use crate::value::{Bound, Refinements, Type, Value, unify};

impl Evaluator<'_> {
    /// Both branches decide the result's type and marks, but only the taken one can fail.
    pub(super) fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Value {
        let choice = self.condition(condition);
        let yes = self.branch(choice.as_bool() == Some(true), |this| this.eval(then));
        let no = self.branch(choice.as_bool() == Some(false), |this| this.eval(otherwise));
        let Some(ty) = result_type(&yes, &no) else {
            let is_secret = self.in_secret_loop || yes.has_marks_deep() || no.has_marks_deep();
            return self.report(|| {
                Diagnostic::error("Branches differ in type")
                    .detail(format!(
                        "The two results must convert to one type, but {}.",
                        difference(yes.ty(), no.ty(), is_secret)
                    ))
                    .at(then.span.to(otherwise.span))
            });
        };
        let result = match choice.as_bool() {
            Some(true) => self.fit(&yes, then, &ty, "The result"),
            Some(false) => self.fit(&no, otherwise, &ty, "The result"),
            None => either(&yes, &no, ty),
        };
        result.with_marks(choice.marks() | yes.marks() | no.marks())
    }

    /// A bool, or an unknown of any type: Terraform judges that only once it is known.
    pub(super) fn condition(&mut self, expr: &Expr) -> Value {
        let failures = self.failures;
        let value = self.eval(expr);
        if value.is_null() {
            self.fail_null(expr, &Type::Bool, "The condition");
        }
        if value.is_unknown() || self.failures > failures {
            return Value::dynamic().with_marks(value.marks());
        }
        self.fit(&value, expr, &Type::Bool, "The condition")
    }

    pub(super) fn branch(
        &mut self,
        is_taken: bool,
        work: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if is_taken {
            work(self)
        } else {
            self.quietly(work).0
        }
    }
}

fn result_type(yes: &Value, no: &Value) -> Option<Type> {
    let is_bare_null = |value: &Value| value.is_null() && value.is_untyped() && !value.is_marked();
    if is_bare_null(yes) {
        Some(no.ty().clone())
    } else if is_bare_null(no) {
        Some(yes.ty().clone())
    } else if yes.is_untyped() || no.is_untyped() {
        Some(Type::Dynamic)
    } else {
        unify([yes.ty(), no.ty()])
    }
}

/// All that can be said of a value that will be one of these two.
fn either(yes: &Value, no: &Value, ty: Type) -> Value {
    if yes.is_null() && no.is_null() {
        return Value::null(ty);
    }
    let a = yes.range();
    let b = no.range();
    let mut known = Refinements {
        not_null: a.not_null && b.not_null,
        ..Refinements::default()
    };
    if yes.ty() == no.ty() {
        let max_length = a.max_length.zip(b.max_length).map(|(a, b)| a.max(b));
        known = known
            .with_length(a.min_length.min(b.min_length), max_length)
            .with_bounds(
                looser(a.lower, b.lower, Ordering::Less),
                looser(a.upper, b.upper, Ordering::Greater),
            );
    }
    Value::refined(ty, known)
}

fn looser(a: Option<Bound>, b: Option<Bound>, outward: Ordering) -> Option<Bound> {
    let (a, b) = a.zip(b)?;
    Some(match a.number.compare(&b.number) {
        Ordering::Equal => Bound {
            inclusive: a.inclusive || b.inclusive,
            ..a
        },
        ordering if ordering == outward => a,
        _ => b,
    })
}

/// Points at the place where two types part ways.
fn difference(yes: &Type, no: &Type, is_secret: bool) -> String {
    let within = |place: String, yes: &Type, no: &Type| {
        format!(
            "in {place}, {}",
            with_stack(|| difference(yes, no, is_secret))
        )
    };
    let clashes = |yes: &Type, no: &Type| unify([yes, no]).is_none();
    let inner = match (yes, no) {
        _ if is_secret => None,
        (Type::Object(a), Type::Object(b)) => {
            let only = |side: &str, name| format!("only the {side} has the attribute {name:?}");
            let first = a
                .attributes
                .iter()
                .find_map(|(name, ty)| match b.attributes.get(name) {
                    Some(other) if clashes(ty, other) => {
                        Some(within(format!("the attribute {name:?}"), ty, other))
                    }
                    Some(_) => None,
                    None => Some(only("first", name)),
                });
            first.or_else(|| {
                b.attributes
                    .keys()
                    .find(|name| !a.attributes.contains_key(*name))
                    .map(|name| only("second", name))
            })
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.len() != b.len() => Some(format!(
            "one tuple has length {} and the other {}, and their elements differ in type",
            a.len(),
            b.len()
        )),
        (Type::Tuple(a), Type::Tuple(b)) => {
            let position = a.iter().zip(b.iter()).position(|(a, b)| clashes(a, b));
            position.map(|at| within(format!("element {at}"), &a[at], &b[at]))
        }
        _ => None,
    };
    inner.unwrap_or_else(|| {
        format!(
            "the first is {} and the second is {}",
            yes.with_article(),
            no.with_article()
        )
    })
}
