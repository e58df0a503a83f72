//! Shorthands for tests of syntax and functions.

use crate::addr::Reference;
use crate::diag::{Diagnostic, Diagnostics, Span};
use crate::eval::functions::FunctionContext;
use crate::eval::{self, Scope};
use crate::syntax::{self, Expr};
use crate::value::{Type, Value};

/// Has functions, and an unknown string for every reference.
pub(crate) struct Functions(pub FunctionContext);

impl Default for Functions {
    fn default() -> Self {
        Self(super::function_context())
    }
}

impl Scope for Functions {
    fn resolve(&self, _: &Reference, _: Span) -> Result<Value, Diagnostic> {
        Ok(Value::unknown(Type::String))
    }

    fn function_context(&self) -> &FunctionContext {
        &self.0
    }
}

impl Functions {
    pub(crate) fn value_of(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        eval::evaluate(expr, self, &mut diagnostics).map_err(|_| diagnostics)
    }

    pub(crate) fn evaluate(&self, text: &str) -> Result<Value, Diagnostics> {
        self.value_of(&syntax::parse_expression("test", text)?)
    }
}

#[track_caller]
pub(crate) fn value(text: &str) -> Value {
    Functions::default().evaluate(text).unwrap()
}

#[track_caller]
pub(crate) fn error(text: &str) -> String {
    Functions::default().evaluate(text).unwrap_err().to_string()
}

/// The value of the attribute `a` in a file.
#[track_caller]
pub(crate) fn attribute(name: &str, file: impl AsRef<[u8]>) -> Value {
    let body = syntax::parse_file(name, file.as_ref()).unwrap();
    Functions::default()
        .value_of(&body.attribute("a").unwrap().value)
        .unwrap()
}

#[track_caller]
pub(crate) fn refusal(name: &str, file: impl AsRef<[u8]>) -> String {
    syntax::parse_file(name, file.as_ref())
        .unwrap_err()
        .to_string()
}
