//! A function's signature, and the rules that every call shares.

use std::borrow::Cow;

use super::Environment;
use crate::syntax::Expr;
use crate::value::{Type, Value};

/// The evaluator, as functions see it.
pub trait Host {
    fn environment(&self) -> &Environment;

    /// Evaluates a template in which only `variables` (a known, unmarked map or object) and
    /// functions are in scope. The host bounds how deep templates may nest.
    fn render(&self, template: &Expr, variables: &Value) -> Result<Value, CallError>;
}

#[derive(Clone, Debug)]
pub struct CallError {
    /// The position of the argument at fault, after any `...` expansion.
    pub argument: Option<usize>,
    /// A lower-case phrase without a final full stop. It never quotes a sensitive value.
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Cow<'static, str>,
    pub ty: Type,
    pub allow_null: bool,
    pub allow_unknown: bool,
    pub allow_marked: bool,
}

pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    /// Dynamic where it depends on the arguments.
    pub return_type: Type,
    /// Whether equal arguments always give an equal result, so that it may be cached.
    pub pure: bool,
}

pub struct Arguments;

impl Function {
    /// Checks the number of arguments, converts them, and deals with nulls, unknowns and marks.
    pub fn call(&self, arguments: Vec<Value>, host: &dyn Host) -> Result<Value, CallError> {
        todo!("{arguments:?} {:?}", host.environment())
    }
}
