//! Arithmetic, comparison and logic.

use std::cmp::Ordering;

use super::evaluator::{Evaluator, sentence};
use crate::diag::Diagnostic;
use crate::syntax::{BinaryOp, Expr, UnaryOp};
use crate::value::{Bound, Number, NumberError, Type, Value};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, whole: &Expr, operator: UnaryOp, operand: &Expr) -> Value {
        let ty = if operator == UnaryOp::Not {
            Type::Bool
        } else {
            Type::Number
        };
        let failures = self.failures;
        let value = self.operand(whole, operand, &ty, "The operand");
        let result = match (value.as_bool(), value.as_number()) {
            _ if self.failures > failures => Value::unknown(ty),
            (Some(flag), _) => Value::bool(!flag),
            (_, Some(number)) => Value::number(number.negate()),
            _ => Value::unknown_not_null(ty),
        };
        result.with_marks(value.marks())
    }

    pub(super) fn binary(
        &mut self,
        whole: &Expr,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
    ) -> Value {
        match operator {
            BinaryOp::Or => self.logical(whole, operator, true, left, right),
            BinaryOp::And => self.logical(whole, operator, false, left, right),
            BinaryOp::Equal => self.equality(true, left, right),
            BinaryOp::NotEqual => self.equality(false, left, right),
            BinaryOp::Less
            | BinaryOp::LessOrEqual
            | BinaryOp::Greater
            | BinaryOp::GreaterOrEqual => {
                self.on_numbers(whole, operator, left, right, Type::Bool, |_, a, b| {
                    compare(operator, a, b).map(Value::bool)
                })
            }
            BinaryOp::Add => self.arithmetic(whole, operator, left, right, Number::add),
            BinaryOp::Subtract => self.arithmetic(whole, operator, left, right, Number::subtract),
            BinaryOp::Multiply => self.arithmetic(whole, operator, left, right, Number::multiply),
            BinaryOp::Divide => self.arithmetic(whole, operator, left, right, Number::divide),
            BinaryOp::Modulo => self.arithmetic(whole, operator, left, right, Number::modulo),
        }
    }

    /// The error for a wrong type points to the operand, and that for a null to the whole operation.
    fn operand(
        &mut self,
        whole: &Expr,
        expr: &Expr,
        ty: &Type,
        subject: impl std::fmt::Display,
    ) -> Value {
        let value = self.eval(expr);
        self.fit_present(
            &value,
            if value.is_null() { whole } else { expr },
            ty,
            subject,
        )
    }

    fn equality(&mut self, when_equal: bool, left: &Expr, right: &Expr) -> Value {
        let failures = self.failures;
        let equal = self.eval(left).equals(&self.eval(right));
        match equal.as_bool() {
            _ if self.failures > failures => Value::unknown(Type::Bool),
            Some(is_equal) => Value::bool(is_equal == when_equal).with_marks(equal.marks()),
            None => equal,
        }
    }

    fn arithmetic(
        &mut self,
        whole: &Expr,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
        operation: fn(&Number, &Number) -> Result<Number, NumberError>,
    ) -> Value {
        self.on_numbers(whole, operator, left, right, Type::Number, |this, a, b| {
            match operation(a.as_number()?, b.as_number()?) {
                Ok(result) => return Some(result.into()),
                Err(error @ NumberError::Magnitude) => this.run.stop(whole.span, error),
                Err(error) => {
                    _ = this.fail(whole, || {
                        Diagnostic::error("Invalid arithmetic").detail(sentence(error))
                    })
                }
            }
            None
        })
    }

    /// Evaluates both operands as numbers. `operation` gives `None` if the result is unknown.
    fn on_numbers(
        &mut self,
        whole: &Expr,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
        result_type: Type,
        operation: impl FnOnce(&mut Self, &Value, &Value) -> Option<Value>,
    ) -> Value {
        let failures = self.failures;
        let a = self.operand(whole, left, &Type::Number, Operand("left", operator));
        let b = self.operand(whole, right, &Type::Number, Operand("right", operator));
        if self.failures > failures {
            return Value::unknown(result_type);
        }
        let result =
            operation(self, &a, &b).unwrap_or_else(|| Value::unknown_not_null(result_type));
        result.with_marks(a.marks() | b.marks())
    }

    /// An operand that is `decisive` settles the result, and hides the errors of the other.
    fn logical(
        &mut self,
        whole: &Expr,
        operator: BinaryOp,
        decisive: bool,
        left: &Expr,
        right: &Expr,
    ) -> Value {
        let failures = self.failures;
        let (a, a_failed) = self.quietly(|this| this.eval(left));
        let (b, b_failed) = self.quietly(|this| this.eval(right));
        let a = self.fit(&a, left, &Type::Bool, Operand("left", operator));
        let b = self.fit(&b, right, &Type::Bool, Operand("right", operator));
        if self.failures > failures {
            return Value::unknown(Type::Bool);
        }
        // Where one operand is enough, Terraform reads null as false.
        let truth = |value: &Value| value.is_known().then(|| value.as_bool() == Some(true));
        let (result, counts_left, counts_right) = match (truth(&a), truth(&b)) {
            (None, None) => (None, true, a_failed),
            (Some(a), _) if a == decisive => (Some(decisive), true, false),
            (_, Some(b)) if b == decisive => (Some(decisive), false, true),
            (None, _) => (None, true, false),
            (_, None) => (None, false, true),
            _ => {
                for (value, side) in [(&a, "left"), (&b, "right")] {
                    if value.is_null() {
                        self.fail_null(whole, &Type::Bool, Operand(side, operator));
                    }
                }
                (Some(!decisive), true, true)
            }
        };
        for (expr, has_failed) in [
            (left, counts_left && a_failed),
            (right, counts_right && b_failed),
        ] {
            if has_failed {
                self.explain_failure(expr);
            }
        }
        result
            .map_or_else(|| Value::unknown_not_null(Type::Bool), Value::bool)
            .with_marks(a.marks() | b.marks())
    }
}

struct Operand(&'static str, BinaryOp);

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "The {} operand of {}", self.0, self.1.symbol())
    }
}

/// `None` if the bounds of unknowns leave the answer open.
fn compare(operator: BinaryOp, a: &Value, b: &Value) -> Option<bool> {
    let wanted = match operator {
        BinaryOp::Less | BinaryOp::LessOrEqual => Ordering::Less,
        _ => Ordering::Greater,
    };
    let strictly = ordering(a, b).map(|ordering| ordering == wanted);
    if matches!(operator, BinaryOp::Less | BinaryOp::Greater) {
        return strictly;
    }
    match (strictly, a.known_equality(b)) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (Some(false), Some(false)) => Some(false),
        _ => None,
    }
}

fn ordering(a: &Value, b: &Value) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (a.as_number(), b.as_number()) {
        return Some(a.compare(b));
    }
    let is_below = |upper: Option<Bound>, lower: Option<Bound>| {
        upper
            .zip(lower)
            .is_some_and(|(upper, lower)| upper.number.compare(&lower.number).is_lt())
    };
    let a = a.range();
    let b = b.range();
    if is_below(a.upper, b.lower) {
        return Some(Ordering::Less);
    }
    if is_below(b.upper, a.lower) {
        Some(Ordering::Greater)
    } else {
        None
    }
}
