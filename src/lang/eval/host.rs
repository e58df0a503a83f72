//! Rendering templates for `templatefile` and `templatestring`.

use super::evaluator::Evaluator;
use super::functions::{CallError, Function, FunctionContext, Host};
use super::{Scope, free_traversals};
use crate::diag::Diagnostic;
use crate::syntax::Expr;
use crate::value::{Entries, Value};

/// What a template may use, in place of the scope's names.
#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    pub variables: &'a Entries,
    may_read_files: bool,
}

impl Template<'_> {
    /// Why the template may not call `function`, if it may not.
    pub(crate) fn refuses(&self, function: &Function) -> Option<&'static str> {
        if matches!(function.name, "templatefile" | "templatestring") {
            return Some(
                "a template cannot render another (the template depth limit is 1); pass it the result as a variable",
            );
        }
        if function.reads_files && !self.may_read_files {
            Some("a template from a string cannot read files; pass it the result as a variable")
        } else {
            None
        }
    }
}

/// The evaluator as one function call sees it.
pub(super) struct TemplateHost<'a> {
    pub scope: &'a dyn Scope,
    pub caller: &'a Evaluator<'a>,
    pub function: &'a Function,
    /// Whether the template or its variables came from a marked value.
    pub has_secret: bool,
}

impl TemplateHost<'_> {
    fn refusal(&self, errors: &[Diagnostic]) -> CallError {
        let describe = |error: &Diagnostic| {
            if self.has_secret {
                return Diagnostic::error(&error.summary).at(error.span).to_string();
            }
            let notes = error
                .values
                .iter()
                .map(|note| format!(" Here {} {}.", note.traversal, note.statement));
            let help = error.help.iter().map(|help| format!(" {help}"));
            std::iter::once(error.to_string())
                .chain(notes)
                .chain(help)
                .collect()
        };
        let reasons: Vec<String> = errors.iter().map(describe).collect();
        let message = format!("the template failed at {}", reasons.join("\n"));
        CallError {
            argument: None,
            message: message.trim_end_matches('.').into(),
        }
    }
}

impl Host for TemplateHost<'_> {
    fn function_context(&self) -> &FunctionContext {
        self.scope.function_context()
    }

    fn render(&self, template: &Expr, variables: &Value) -> Result<Value, CallError> {
        let none = Entries::new();
        let variables = variables.entries().unwrap_or(&none);
        let mut evaluator = Evaluator::new(Some(self.scope), self.caller.run);
        evaluator.template = Some(Template {
            variables,
            may_read_files: self.function.reads_files,
        });
        evaluator.loop_product = self.caller.loop_product;
        evaluator.is_quiet = self.caller.is_quiet;
        // A missing variable is an error even in a branch that is not taken.
        let missing = free_traversals(template)
            .into_iter()
            .find(|name| !variables.contains_key(&name.root));
        if let Some(name) = missing {
            let error = self.refusal(&[evaluator.unknown_variable(&name.root).at(name.root_span)]);
            return Err(CallError {
                argument: Some(1),
                ..error
            });
        }
        let value = evaluator.eval(template);
        if evaluator.failures > 0 {
            Err(self.refusal(&evaluator.into_errors()))
        } else {
            Ok(value)
        }
    }
}
