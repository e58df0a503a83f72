//! One typed expression, as the console and the review both take it.

use planwalk_lang::diag::Diagnostics;
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::{self, Expr, ExprKind};
use planwalk_lang::value::Value;

/// An expression, or `type(EXPRESSION)`, which no configuration may call.
pub struct Entry {
    pub(super) expr: Expr,
    pub asks_for_type: bool,
}

impl Entry {
    /// `name` stands for the file name in diagnostics.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let expr = syntax::parse_expression(name, text)?;
        let inner = match expr.kind() {
            ExprKind::Call(call) if &*call.name == "type" && call.arguments.len() == 1 => {
                Some(call.arguments[0].clone())
            }
            _ => None,
        };
        Ok(Self {
            asks_for_type: inner.is_some(),
            expr: inner.unwrap_or(expr),
        })
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        eval::check_references(&self.expr, &mut diagnostics);
        match eval::evaluate(&self.expr, scope, &mut diagnostics) {
            Ok(value) if !diagnostics.has_errors() => Ok(value),
            _ => Err(diagnostics.sorted()),
        }
    }

    /// Whether it calls `nonsensitive`, and so asks to see a secret.
    pub(super) fn reveals(&self) -> bool {
        let mut pending = vec![&self.expr];
        while let Some(expr) = pending.pop() {
            if matches!(expr.kind(), ExprKind::Call(call) if call.core_name() == "nonsensitive") {
                return true;
            }
            pending.extend(expr.children());
        }
        false
    }
}
