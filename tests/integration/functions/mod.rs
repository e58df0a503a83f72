//! Syntax, the formatter and the built-in functions. What each function
//! returns is checked against recorded results, in `tests/conformance`.

mod calls;
mod formatting;
mod json_syntax;
mod native_syntax;
mod properties;

use planwalk_lang::addr::Reference;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::functions::Environment;
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::{self, Expr};
use planwalk_lang::value::{Type, Value};

/// Has functions, and an unknown string for every reference.
#[derive(Default)]
struct Functions(Environment);

impl Scope for Functions {
    fn resolve(&self, _: &Reference, _: Span) -> Result<Value, Diagnostic> {
        Ok(Value::unknown(Type::String))
    }

    fn environment(&self) -> &Environment {
        &self.0
    }
}

impl Functions {
    fn value_of(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let value = eval::evaluate(expr, self, &mut diagnostics);
        diagnostics.into_result(value)
    }

    fn evaluate(&self, text: &str) -> Result<Value, Diagnostics> {
        self.value_of(&syntax::parse_expression("test", text)?)
    }
}

#[track_caller]
fn value(text: &str) -> Value {
    Functions::default().evaluate(text).unwrap()
}

#[track_caller]
fn error(text: &str) -> String {
    Functions::default().evaluate(text).unwrap_err().to_string()
}

/// The value of the attribute `a` in a file.
#[track_caller]
fn attribute(name: &str, file: impl AsRef<[u8]>) -> Value {
    let body = syntax::parse_file(name, file.as_ref()).unwrap();
    Functions::default()
        .value_of(&body.attribute("a").unwrap().value)
        .unwrap()
}

#[track_caller]
fn refusal(name: &str, file: impl AsRef<[u8]>) -> String {
    syntax::parse_file(name, file.as_ref())
        .unwrap_err()
        .to_string()
}
