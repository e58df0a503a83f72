//! A function's signature, and the rules that every call shares.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Deref;

use super::FunctionContext;
use crate::syntax::Expr;
use crate::system::ReadBy;
use crate::value::limits::{self, Exceeded};
use crate::value::{Marks, Number, Type, Value, convert};

/// The evaluator, as functions see it.
pub trait Host {
    fn function_context(&self) -> &FunctionContext;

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

impl CallError {
    pub(crate) fn new(message: impl Display) -> CallError {
        CallError {
            argument: None,
            message: message.to_string(),
        }
    }

    pub(crate) fn at(argument: usize, message: impl Display) -> CallError {
        CallError {
            argument: Some(argument),
            message: message.to_string(),
        }
    }
}

impl From<Exceeded> for CallError {
    fn from(limit: Exceeded) -> CallError {
        CallError::new(limit)
    }
}

pub(super) type CallResult<T = Value> = Result<T, CallError>;

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Cow<'static, str>,
    pub ty: Type,
    pub allow_null: bool,
    /// Unless this is set, an unknown argument makes the result unknown, and the function does not run.
    pub allow_unknown: bool,
    /// Unless this is set, all marks in the argument are taken off it and put on the result.
    pub allow_marked: bool,
}

pub(super) fn parameter(name: &'static str, ty: Type) -> Parameter {
    Parameter {
        name: name.into(),
        ty,
        allow_null: false,
        allow_unknown: false,
        allow_marked: false,
    }
}

pub(super) fn string(name: &'static str) -> Parameter {
    parameter(name, Type::String)
}

pub(super) fn number(name: &'static str) -> Parameter {
    parameter(name, Type::Number)
}

pub(super) fn any(name: &'static str) -> Parameter {
    parameter(name, Type::Dynamic)
}

pub(super) fn list(name: &'static str, element: Type) -> Parameter {
    parameter(name, Type::list(element))
}

impl Parameter {
    pub(super) fn nullable(self) -> Parameter {
        Parameter {
            allow_null: true,
            ..self
        }
    }

    pub(super) fn unknown(self) -> Parameter {
        Parameter {
            allow_unknown: true,
            ..self
        }
    }

    pub(super) fn marked(self) -> Parameter {
        Parameter {
            allow_marked: true,
            ..self
        }
    }

    /// The function sees the argument exactly as it is.
    pub(super) fn raw(self) -> Parameter {
        self.nullable().unknown().marked()
    }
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
    body: fn(&Arguments) -> CallResult,
    result_type: Option<fn(&Arguments) -> CallResult<Type>>,
    promises_not_null: bool,
    /// Whether it reads the disk, which a `templatestring` template may not.
    pub reads_files: bool,
}

impl Function {
    pub(super) fn new(
        name: &'static str,
        parameters: impl Into<Vec<Parameter>>,
        return_type: Type,
        body: fn(&Arguments) -> CallResult,
    ) -> Function {
        Function {
            name,
            description: "",
            parameters: parameters.into(),
            variadic: None,
            return_type,
            pure: true,
            body,
            result_type: None,
            promises_not_null: true,
            reads_files: false,
        }
    }

    pub(super) fn about(self, description: &'static str) -> Function {
        Function {
            description,
            ..self
        }
    }

    pub(super) fn and_any_number_of(self, parameter: Parameter) -> Function {
        Function {
            variadic: Some(parameter),
            ..self
        }
    }

    /// Gives the type of the result, and finds what errors it can, when an argument is unknown.
    pub(super) fn typed_by(self, result_type: fn(&Arguments) -> CallResult<Type>) -> Function {
        Function {
            result_type: Some(result_type),
            ..self
        }
    }

    /// An unknown result does not promise to be other than null.
    pub(super) fn maybe_null(self) -> Function {
        Function {
            promises_not_null: false,
            ..self
        }
    }

    pub(super) fn impure(self) -> Function {
        Function {
            pure: false,
            ..self
        }
    }

    /// Its result at apply must be the one that was planned.
    pub(super) fn reading_files(self) -> Function {
        Function {
            reads_files: true,
            ..self
        }
    }

    /// The parameter that takes the argument at `position`.
    pub(crate) fn parameter(&self, position: usize) -> Option<&Parameter> {
        self.parameters.get(position).or(self.variadic.as_ref())
    }

    /// Checks the number of arguments, converts them, and deals with nulls, unknowns and marks.
    pub(crate) fn call(&self, mut values: Vec<Value>, host: &dyn Host) -> Result<Value, CallError> {
        if let Some(missing) = self.parameters.get(values.len()) {
            return Err(CallError::new(format!(
                "the argument `{}` is missing",
                missing.name
            )));
        }
        // A template's variables do not choose its file.
        let mut paths = values
            .iter()
            .take(if self.name == "templatefile" { 1 } else { 2 });
        let is_path_marked = self.reads_files && paths.any(Value::has_marks_deep);
        let mut lifted_marks = Marks::NONE;
        let mut all_marks = Marks::NONE;
        let mut is_unknown = false;
        let mut is_untyped = false;
        for (position, value) in values.iter_mut().enumerate() {
            let parameter = self.parameter(position).ok_or_else(|| {
                CallError::at(position, format!("too many arguments: it takes {position}"))
            })?;
            if !parameter.ty.is_dynamic() {
                *value = convert(value, &parameter.ty).map_err(|e| CallError::at(position, e))?;
            }
            if value.is_null() && !parameter.allow_null {
                return Err(CallError::at(position, "it must not be null"));
            }
            all_marks |= value.marks_deep();
            if !parameter.allow_marked && value.has_marks_deep() {
                lifted_marks |= value.marks_deep();
                *value = value.unmark_deep().0;
            }
            if value.is_unknown() {
                is_unknown |= !parameter.allow_unknown;
                is_untyped |= !parameter.allow_unknown && value.is_untyped();
            }
        }
        let arguments = Arguments {
            values,
            host,
            marks: all_marks,
            is_path_marked,
        };
        let result = if is_untyped || is_unknown {
            // Marks that the function places itself reach its result once that is known.
            lifted_marks = arguments
                .iter()
                .fold(lifted_marks, |marks, value| marks | withheld_marks(value));
            Value::unknown(match self.result_type {
                _ if is_untyped => Type::Dynamic,
                Some(result_type) => result_type(&arguments)?,
                None => self.return_type.clone(),
            })
        } else {
            self.run(&arguments)?
        };
        let result = if self.promises_not_null && !result.is_untyped() {
            result.refine_not_null()
        } else {
            result
        };
        Ok(result.with_marks(lifted_marks))
    }

    fn run(&self, arguments: &Arguments) -> CallResult {
        let result = (self.body)(arguments)?;
        limits::check(&result)?;
        if self.reads_files && !arguments.marks.is_ephemeral() {
            arguments
                .function_context()
                .hold_to_plan(self.name, arguments, &result)?;
        }
        Ok(result)
    }
}

/// The marks that a value passes to a result that is unknown, or to which it adds nothing.
/// Terraform passes none, and an extra sensitive mark would make it a refused `for_each`.
pub(super) fn withheld_marks(value: &Value) -> Marks {
    value.marks().without(Marks::SENSITIVE)
}

/// Converted arguments. The typed accessors suit parameters that allow neither null nor unknown.
pub(super) struct Arguments<'a> {
    values: Vec<Value>,
    pub host: &'a dyn Host,
    /// All the marks that were on or in any argument.
    marks: Marks,
    /// For a function that reads files, whether a secret names them.
    is_path_marked: bool,
}

impl Deref for Arguments<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.values
    }
}

impl Arguments<'_> {
    pub(crate) fn function_context(&self) -> &FunctionContext {
        self.host.function_context()
    }

    pub(crate) fn text(&self, position: usize) -> &str {
        self[position].as_str().unwrap_or_default()
    }

    pub(crate) fn number(&self, position: usize) -> &Number {
        static ZERO: Number = Number::ZERO;
        self[position].as_number().unwrap_or(&ZERO)
    }

    pub(crate) fn integer(&self, position: usize) -> CallResult<i64> {
        let integer = self[position].as_i64();
        integer.ok_or_else(|| {
            CallError::at(position, "it must be a whole number that fits in 64 bits")
        })
    }

    pub(crate) fn count(&self, position: usize) -> CallResult<usize> {
        usize::try_from(self.integer(position)?)
            .map_err(|_| CallError::at(position, "it must not be negative"))
    }

    pub(crate) fn elements(&self, position: usize) -> &[Value] {
        self[position].elements().unwrap_or_default()
    }

    /// How a file that these arguments name is noted as read.
    pub(crate) fn read_by(&self) -> ReadBy {
        if self.is_path_marked {
            ReadBy::WalkWithSecret
        } else {
            ReadBy::Walk
        }
    }

    /// An error with a `cause` that may quote the arguments, and is left out if any is a secret.
    pub(crate) fn invalid(&self, position: usize, message: &str, cause: impl Display) -> CallError {
        if self.marks.is_empty() {
            CallError::at(position, format!("{message}: {cause}"))
        } else {
            CallError::at(
                position,
                format!("{message} (the details are hidden, as they may show a secret)"),
            )
        }
    }

    /// Hides an error that was worded without knowing which arguments are secrets.
    pub(crate) fn conceal(&self, error: CallError) -> CallError {
        if self.marks.is_empty() {
            error
        } else {
            self.invalid(0, "it cannot be evaluated", "")
        }
    }

    pub(crate) fn wrong_type(&self, position: usize, expected: &str) -> CallError {
        let actual = self[position].ty().with_article();
        CallError::at(position, format!("it must be {expected}, not {actual}"))
    }
}
