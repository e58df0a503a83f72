//! Function calls, including those of the functions that take expressions rather than values.

use super::constraint::TypeConstraint;
use super::evaluator::{Evaluator, sentence};
use super::functions::{self, CallError, Function, FunctionContext};
use super::host::TemplateHost;
use super::{ProviderFunction, Scope};
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::syntax::{Call, Expr, ExprKind};
use crate::value::{Marks, Type, Value, convert};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, whole: &Expr, call: &Call) -> Value {
        let Some(scope) = self.scope else {
            return self.report(|| {
                Diagnostic::error("Function calls not allowed")
                    .detail("This value must be a constant, so it cannot call a function.")
                    .at(call.name_span)
            });
        };
        if let Some((provider, name)) = call
            .name
            .strip_prefix("provider::")
            .and_then(|rest| rest.split_once("::"))
        {
            return match scope.provider_function(provider, name) {
                Ok(function) => {
                    self.apply(whole, call, function.parameters.len(), |_, arguments| {
                        call_provider(&function, &call.name, arguments, scope.function_context())
                    })
                }
                Err(error) => self.report(|| error.or_at(call.name_span)),
            };
        }
        let Some(function) = functions::lookup(&call.name) else {
            return self.report(|| unknown_function(call));
        };
        if let Some(reason) = self
            .template
            .and_then(|template| template.refuses(function))
        {
            return self.misuse(whole, call, reason);
        }
        match (function.name, &call.arguments[..]) {
            ("try" | "can", [first @ .., last]) if call.expand_final => {
                let value = self.eval(last);
                let Some(items) = self.expand(last, &value) else {
                    return Value::dynamic();
                };
                let items = items.into_iter().map(|item| Expr::literal(item, last.span));
                let arguments = first.iter().cloned().chain(items).collect();
                self.call(whole, &Call { arguments, expand_final: false, ..call.clone() })
            }
            ("try", [_, ..]) => self.first_success(call),
            ("can", [argument]) => match self.quietly(|this| this.eval(argument)) {
                (_, true) => false.into(),
                (value, _) if value.is_wholly_known() => true.into(),
                _ => Value::unknown(Type::Bool),
            },
            ("convert", [value, ty]) if !call.expand_final => self.convert_to(value, ty),
            ("try", _) => self.misuse(whole, call, "it needs at least one expression"),
            ("can", _) => self.misuse(whole, call, "it takes exactly one expression"),
            ("convert", _) => self.misuse(whole, call, "it takes a value and a type"),
            ("templatestring", [template, ..]) if !is_reference(template) => self.misuse(
                template,
                call,
                "the template must be a reference to a string defined elsewhere, such as a variable; \
                 a template that is written here needs no function",
            ),
            _ => self.apply(whole, call, function.parameters.len(), |this, arguments| this.call_builtin(function, scope, arguments)),
        }
    }

    fn misuse(&mut self, place: &Expr, call: &Call, reason: &str) -> Value {
        self.report(|| invalid_call(call).detail(sentence(reason)).at(place.span))
    }

    fn call_builtin(
        &mut self,
        function: &Function,
        scope: &dyn Scope,
        arguments: Vec<Value>,
    ) -> Result<Value, CallError> {
        let has_secret = self.in_secret_loop || arguments.iter().any(Value::is_marked);
        if !function.pure {
            self.outermost_read = 0;
        }
        function.call(
            arguments,
            &TemplateHost {
                scope,
                caller: self,
                function,
                has_secret,
            },
        )
    }

    /// Evaluates the arguments, calls `function` if none failed, and reports its error.
    fn apply(
        &mut self,
        whole: &Expr,
        call: &Call,
        required: usize,
        function: impl FnOnce(&mut Self, Vec<Value>) -> Result<Value, CallError>,
    ) -> Value {
        let failures = self.failures;
        let mut arguments: Vec<Value> = call
            .arguments
            .iter()
            .map(|argument| self.eval(argument))
            .collect();
        if call.expand_final
            && let Some(expr) = call.arguments.last()
            && let Some(last) = arguments.pop()
        {
            let Some(items) = self.expand(expr, &last) else {
                return Value::dynamic();
            };
            arguments.extend(items);
        }
        if self.failures > failures || self.run.is_stopped() {
            return Value::dynamic();
        }
        let closing = Span {
            start: whole.span.end.saturating_sub(1),
            ..whole.span
        };
        let place = if arguments.len() < required {
            closing
        } else {
            call.name_span
        };
        let error = match function(self, arguments) {
            Ok(value) => return value,
            Err(_) if self.run.is_stopped() => return Value::dynamic(),
            Err(error) => error,
        };
        let detail = if self.in_secret_loop {
            "The reason is hidden, because it could show part of a sensitive collection.".into()
        } else {
            sentence(&error.message)
        };
        let argument = error
            .argument
            .and_then(|position| call.arguments.get(position).or(call.arguments.last()));
        match argument {
            Some(argument) => self.fail(argument, || invalid_call(call).detail(detail)),
            None => self.fail(whole, || invalid_call(call).detail(detail).at(place)),
        }
    }

    /// The arguments that `value...` stands for, if they are known.
    fn expand(&mut self, expr: &Expr, value: &Value) -> Option<Vec<Value>> {
        if let Some(items) = value.elements() {
            return Some(
                items
                    .iter()
                    .map(|item| item.clone().with_marks(value.marks()))
                    .collect(),
            );
        }
        if value.is_null() || !(value.is_untyped() || value.ty().is_sequence()) {
            let found = if value.is_null() {
                "null".into()
            } else {
                value.ty().with_article()
            };
            self.fail(expr, || {
                Diagnostic::error("Invalid expansion").detail(format!(
                    "Only a list, set or tuple can be expanded with ..., but this is {found}."
                ))
            });
        }
        None
    }

    /// `try`. A value that holds an unknown could still fail, so the choice has to wait for it.
    fn first_success(&mut self, call: &Call) -> Value {
        for argument in &call.arguments {
            let (value, has_failed) = self.quietly(|this| this.eval(argument));
            if !has_failed {
                return if value.is_wholly_known() {
                    value
                } else {
                    Value::dynamic()
                };
            }
        }
        let reasons = self.capturing(|this| {
            for argument in call.arguments.iter() {
                this.explain_failure(argument);
            }
        });
        self.report(|| {
            let mut error = Diagnostic::error("No expression succeeded").at(call.name_span);
            error.detail = "Every argument of try failed:".into();
            for reason in reasons {
                error.detail += &format!("\n- {reason}");
                let values: Vec<_> = reason
                    .values
                    .into_iter()
                    .filter(|note| !error.values.contains(note))
                    .collect();
                error.values.extend(values);
                error.help = error.help.or(reason.help);
            }
            error
        })
    }

    /// `convert`, whose second argument is a type.
    fn convert_to(&mut self, expr: &Expr, ty: &Expr) -> Value {
        let value = self.eval(expr);
        match TypeConstraint::parse_strictly(ty) {
            Ok(constraint) if value.is_unknown() => {
                Value::unknown(constraint.ty.without_optional()).with_marks(value.marks())
            }
            Ok(constraint) => {
                let failures = self.failures;
                let (value, marks) = value.unmark_deep();
                // Unlike a variable's value, this one must fit before the defaults are filled in too.
                let fitted = self.fit(&value.with_marks(marks), expr, &constraint.ty, "The value");
                let converted = self.fit(
                    &constraint.with_defaults(&fitted),
                    expr,
                    &constraint.ty,
                    "The value",
                );
                if self.failures > failures {
                    Value::dynamic()
                } else {
                    converted
                }
            }
            Err(errors) => {
                for error in errors {
                    _ = self.report(|| error);
                }
                Value::dynamic()
            }
        }
    }
}

fn call_provider(
    function: &ProviderFunction,
    name: &str,
    arguments: Vec<Value>,
    context: &FunctionContext,
) -> Result<Value, CallError> {
    let wanted = function.parameters.len();
    let given = arguments.len();
    let miscounted = |argument| {
        let least = if function.variadic.is_some() {
            "at least "
        } else {
            ""
        };
        let plural = if wanted == 1 { "" } else { "s" };
        CallError {
            argument,
            message: format!("it takes {least}{wanted} argument{plural}, not {given}"),
        }
    };
    if given < wanted {
        return Err(miscounted(None));
    }
    let mut marks = Marks::NONE;
    let mut must_wait = false;
    let mut converted = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        let parameter = function
            .parameters
            .get(position)
            .or(function.variadic.as_ref());
        let parameter = parameter.ok_or_else(|| miscounted(Some(position)))?;
        let refuse = |reason: String| CallError {
            argument: Some(position),
            message: format!("the argument {:?} does not fit: {reason}", parameter.name),
        };
        if argument.is_null() && !parameter.allow_null {
            return Err(refuse("it is null".into()));
        }
        let (value, value_marks) = convert(argument, &parameter.ty)
            .map_err(|error| refuse(error.to_string()))?
            .unmark_deep();
        marks |= value_marks;
        must_wait |= !parameter.allow_unknown && !value.is_wholly_known();
        converted.push(value);
    }
    let result = if must_wait {
        Ok(Value::unknown(function.return_type.clone()))
    } else {
        (function.call)(&converted)
    };
    match result {
        Ok(value) if marks.is_ephemeral() => Ok(value.with_marks(marks)),
        Ok(value) => context
            .hold_to_plan(name, &converted, &value)
            .map(|()| value.with_marks(marks)),
        Err(error) if marks.is_empty() => Err(error),
        Err(error) => {
            let message = "the provider refused the call; its reason is hidden, because it could show a secret";
            Err(CallError {
                message: message.into(),
                ..error
            })
        }
    }
}

fn is_reference(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Variable(_) => true,
        ExprKind::Traversal { source, .. } => is_reference(source),
        _ => false,
    }
}

fn invalid_call(call: &Call) -> Diagnostic {
    Diagnostic::error(format!("Invalid call to {}", call.name))
}

fn unknown_function(call: &Call) -> Diagnostic {
    let help = match &*call.name {
        "list" => Some("Write tolist([a, b]) instead.".into()),
        "map" => Some("Write tomap({ key = value }) instead.".into()),
        name => did_you_mean(
            name.strip_prefix("core::").unwrap_or(name),
            functions::all().map(|function| function.name),
        )
        .or_else(|| {
            if !name.contains("::") {
                return None;
            }
            Some("A provider's function is called as provider::PROVIDER::NAME.".into())
        }),
    };
    Diagnostic::error("Unknown function")
        .detail(format!("There is no function named {:?}.", call.name))
        .maybe_help(help)
        .at(call.name_span)
}
