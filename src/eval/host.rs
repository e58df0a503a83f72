//! Rendering templates for `templatefile` and `templatestring`.

use std::cell::Cell;

use super::evaluator::{Evaluator, Run};
use super::functions::{CallError, Environment, Host};
use super::{Scope, free_traversals};
use crate::diag::{Diagnostic, Span};
use crate::syntax::Expr;
use crate::value::limits::MAX_TEMPLATE_DEPTH;
use crate::value::{Entries, Value};

/// Parsing and evaluating one template can take about this much stack.
const STACK_PER_TEMPLATE: usize = 2 << 20;

/// The evaluator as one function call sees it.
pub(super) struct TemplateHost<'a> {
    scope: &'a dyn Scope,
    run: &'a Run,
    call: Span,
    depth: usize,
    loop_product: usize,
    is_quiet: bool,
    /// Whether the template or its variables came from a marked value.
    has_secret: bool,
    was_impure: Cell<bool>,
}

impl<'a> TemplateHost<'a> {
    pub fn new(caller: &Evaluator<'a>, scope: &'a dyn Scope, call: Span, has_secret: bool) -> Self {
        TemplateHost {
            scope,
            run: caller.run,
            call,
            depth: caller.template_depth,
            loop_product: caller.loop_product,
            is_quiet: caller.is_quiet,
            has_secret,
            was_impure: Cell::new(false),
        }
    }

    /// Whether a template called a function whose result can differ between calls.
    pub fn was_impure(&self) -> bool {
        self.was_impure.get()
    }

    fn evaluate(&self, template: &Expr, variables: &Entries) -> Result<Value, CallError> {
        let mut evaluator = Evaluator::new(Some(self.scope), self.run);
        evaluator.variables = Some(variables);
        evaluator.template_depth = self.depth + 1;
        evaluator.loop_product = self.loop_product;
        evaluator.is_quiet = self.is_quiet;
        // A missing variable is an error even in a branch that is not taken.
        let missing = free_traversals(template).into_iter().find(|name| !variables.contains_key(&name.root));
        if let Some(name) = missing {
            return Err(self.refusal(&[evaluator.unknown_variable(&name.root).at(name.root_span)]));
        }
        let value = evaluator.eval(template);
        self.was_impure.update(|was| was || evaluator.outermost_read == 0);
        if evaluator.failures > 0 { Err(self.refusal(&evaluator.into_errors())) } else { Ok(value) }
    }

    fn refusal(&self, errors: &[Diagnostic]) -> CallError {
        let describe = |error: &Diagnostic| {
            if self.has_secret {
                return Diagnostic::error(&error.summary).at(error.span).to_string();
            }
            let notes = error.values.iter().map(|note| format!(" Here {} {}.", note.traversal, note.statement));
            let help = error.help.iter().map(|help| format!(" {help}"));
            std::iter::once(error.to_string()).chain(notes).chain(help).collect()
        };
        let reasons: Vec<String> = errors.iter().map(describe).collect();
        let message = format!("the template failed at {}", reasons.join("\n"));
        CallError { argument: None, message: message.trim_end_matches('.').into() }
    }
}

impl Host for TemplateHost<'_> {
    fn environment(&self) -> &Environment {
        self.scope.environment()
    }

    fn render(&self, template: &Expr, variables: &Value) -> Result<Value, CallError> {
        let none = Entries::new();
        let evaluate = || self.evaluate(template, variables.entries().unwrap_or(&none));
        match self.depth {
            0 => evaluate(),
            MAX_TEMPLATE_DEPTH.. => {
                let limit = format!("templates render templates beyond the template depth limit of {MAX_TEMPLATE_DEPTH}");
                self.run.stop(self.call, limit);
                Ok(Value::dynamic())
            }
            _ => stacker::maybe_grow(STACK_PER_TEMPLATE, 4 * STACK_PER_TEMPLATE, evaluate),
        }
    }
}
