//! The state of one evaluation, and the dispatch on an expression's form.
//!
//! `try`, untaken branches and the logical operators hide errors, and modules lean on that all the
//! time. So such operands are first tried *quietly*, which only counts failures. If a failure turns
//! out to matter, the operand is evaluated again to describe it.
//!
//! A failed expression still gives a value of the type that Terraform gives it, because the type of
//! an untaken branch decides what the taken one is converted to.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::functions::Guard;
use super::host::Template;
use super::{Memo, Scope};
use crate::diag::{Diagnostic, Span};
use crate::syntax::{Expr, ExprId, ExprKind, ObjectItem, StepKind};
use crate::system::with_stack;
use crate::value::limits::{self, Exceeded};
use crate::value::{Entries, Marks, Name, Type, Value, convert};

/// What an evaluation shares with those of the templates that it renders.
#[derive(Default)]
pub(super) struct EvaluationState {
    /// Errors that nothing hides.
    fatal_errors: RefCell<Vec<Diagnostic>>,
    /// Set once a limit is passed. From then on everything is unknown.
    stopped: Cell<bool>,
    pub turns: Cell<usize>,
}

impl EvaluationState {
    pub(crate) fn into_fatal_errors(self) -> Vec<Diagnostic> {
        self.fatal_errors.into_inner()
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.get()
    }

    pub(crate) fn stop(&self, span: Span, limit: impl std::fmt::Display) {
        if !self.stopped.replace(true) {
            let error = Diagnostic::error("Limit exceeded")
                .detail(sentence(limit))
                .at(span);
            self.fatal_errors.borrow_mut().push(error);
        }
    }
}

/// A loop variable or the iterator of a dynamic block.
pub(super) struct Binding {
    pub name: Name,
    pub value: Value,
}

pub(super) struct Evaluator<'a> {
    /// Absent where only constants are allowed.
    pub scope: Option<&'a dyn Scope>,
    pub run: &'a EvaluationState,
    /// Present inside a template that a function renders.
    pub template: Option<Template<'a>>,
    pub bindings: Vec<Binding>,
    /// The product of the sizes of the loops that are under way.
    pub loop_product: usize,
    /// Whether a loop over a marked collection is under way. Its variables are secret but unmarked.
    pub in_secret_loop: bool,
    /// The position of the outermost binding read, from 1. It is 0 after reading what can differ
    /// between instances or calls.
    pub outermost_read: usize,
    pub failures: usize,
    pub is_quiet: bool,
    errors: Vec<Diagnostic>,
    /// Used where the scope has no memo, so that a loop works out its invariants once.
    invariants: FxHashMap<ExprId, Value>,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(scope: Option<&'a dyn Scope>, run: &'a EvaluationState) -> Self {
        Evaluator {
            scope,
            run,
            template: None,
            bindings: Vec::new(),
            loop_product: 1,
            in_secret_loop: false,
            outermost_read: usize::MAX,
            failures: 0,
            is_quiet: false,
            errors: Vec::new(),
            invariants: FxHashMap::default(),
        }
    }

    pub(crate) fn guard(&self) -> Option<&'a Guard> {
        self.scope?.function_context().guard.as_deref()
    }

    pub(crate) fn into_errors(self) -> Vec<Diagnostic> {
        self.errors
    }

    pub(crate) fn eval(&mut self, expr: &Expr) -> Value {
        if self.run.is_stopped() {
            return Value::dynamic();
        }
        let memo = match self.scope {
            Some(scope) if self.template.is_none() => scope.memo(),
            _ => None,
        };
        if is_worth_remembering(expr) && (memo.is_some() || !self.bindings.is_empty()) {
            with_stack(|| self.eval_remembering(expr, memo))
        } else {
            with_stack(|| self.eval_afresh(expr))
        }
    }

    fn eval_remembering(&mut self, expr: &Expr, memo: Option<&Memo>) -> Value {
        let remembered = match memo {
            Some(memo) => memo.get(expr.id),
            None => self.invariants.get(&expr.id).cloned(),
        };
        if let Some(value) = remembered {
            return value;
        }
        let outer_read = std::mem::replace(&mut self.outermost_read, usize::MAX);
        let failures = self.failures;
        let value = self.eval_afresh(expr);
        if self.outermost_read > self.bindings.len()
            && self.failures == failures
            && !self.run.is_stopped()
        {
            match memo {
                Some(memo) => memo.insert(expr.id, value.clone()),
                None => _ = self.invariants.insert(expr.id, value.clone()),
            }
        }
        self.outermost_read = self.outermost_read.min(outer_read);
        value
    }

    fn eval_afresh(&mut self, expr: &Expr) -> Value {
        let built = match expr.kind() {
            ExprKind::Literal(value) => return value.clone(),
            ExprKind::TemplateWrap(inner) | ExprKind::Parenthesized(inner) => {
                return self.eval(inner);
            }
            ExprKind::Variable(_) => return self.traversal(expr, expr, &[]),
            ExprKind::Traversal { source, steps } => return self.traversal(expr, source, steps),
            ExprKind::Unary(operator, operand) => return self.unary(expr, *operator, operand),
            ExprKind::Binary(operator, left, right) => {
                return self.binary(expr, *operator, left, right);
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => return self.conditional(condition, then, otherwise),
            ExprKind::JsonString(string) => match &string.template {
                _ if self.scope.is_none() => Value::string(string.text.clone()),
                Ok(template) => self.eval(template),
                Err(error) => self.report(|| error.clone()),
            },
            ExprKind::Template(parts) => self.interpolated(parts, expr.span),
            ExprKind::Tuple(items) => Value::tuple(items.iter().map(|item| self.eval(item))),
            ExprKind::Object(items) => self.object(items),
            ExprKind::Call(call) => self.call(expr, call),
            ExprKind::For(each) => self.for_expression(each, expr.span),
        };
        if self.within_limit(expr.span, limits::check(&built)) {
            built
        } else {
            Value::dynamic()
        }
    }

    fn object(&mut self, items: &[ObjectItem]) -> Value {
        let mut entries = Entries::new();
        let mut marks = Marks::NONE;
        let mut is_known = true;
        for item in items {
            let key = match item.key.kind() {
                ExprKind::Traversal { .. }
                    if item.bare_key && item.key.as_traversal().is_some() =>
                {
                    self.report(|| {
                        Diagnostic::error("Ambiguous key")
                            .detail("This could be a reference, or a name with dots in it.")
                            .help("Put a reference in parentheses, or a name in quotes.")
                            .at(item.key.span)
                    })
                }
                _ => self.eval_present(&item.key, &Type::String, "The key"),
            };
            let value = self.eval(&item.value);
            marks |= key.marks();
            is_known &= key.is_known();
            let is_repeat = key
                .as_name()
                .is_some_and(|name| entries.insert(name.clone(), value).is_some());
            if is_repeat && matches!(item.key.kind(), ExprKind::JsonString(_)) {
                self.report(|| {
                    Diagnostic::error("Duplicate key")
                        .detail("This object already has this key.")
                        .at(item.key.span)
                });
            }
        }
        if is_known {
            Value::from_entries(entries).with_marks(marks)
        } else {
            Value::dynamic()
        }
    }

    /// Evaluates and converts. `subject` begins the sentence that reports a misfit.
    pub(crate) fn eval_as(
        &mut self,
        expr: &Expr,
        ty: &Type,
        subject: impl std::fmt::Display,
    ) -> Value {
        let value = self.eval(expr);
        self.fit(&value, expr, ty, subject)
    }

    /// Like [`Evaluator::eval_as`], where null is an error.
    pub(crate) fn eval_present(
        &mut self,
        expr: &Expr,
        ty: &Type,
        subject: impl std::fmt::Display,
    ) -> Value {
        let value = self.eval(expr);
        self.fit_present(&value, expr, ty, subject)
    }

    /// Like [`Evaluator::fit`], where null is an error.
    pub(crate) fn fit_present(
        &mut self,
        value: &Value,
        expr: &Expr,
        ty: &Type,
        subject: impl std::fmt::Display,
    ) -> Value {
        if value.is_null() {
            self.fail_null(expr, ty, subject);
            return Value::unknown(ty.clone());
        }
        self.fit(value, expr, ty, subject)
    }

    /// Converts the value of `expr`, or reports that it does not fit and gives an unknown.
    pub(crate) fn fit(
        &mut self,
        value: &Value,
        expr: &Expr,
        ty: &Type,
        subject: impl std::fmt::Display,
    ) -> Value {
        convert(value, ty).unwrap_or_else(|error| {
            let reason = if self.in_secret_loop {
                error.message
            } else {
                error.to_string()
            };
            self.fail(expr, || {
                Diagnostic::error("Wrong type").detail(format!("{subject} does not fit: {reason}."))
            });
            Value::unknown(ty.without_optional()).with_marks(value.marks_deep())
        })
    }

    pub(crate) fn fail_null(&mut self, expr: &Expr, ty: &Type, subject: impl std::fmt::Display) {
        self.fail(expr, || {
            Diagnostic::error("Unexpected null").detail(format!(
                "{subject} is null, but {} is required.",
                ty.with_article()
            ))
        });
    }

    /// Reports an error along with the values that `expr` reads. Its place is `expr` unless it has one.
    pub(crate) fn fail(&mut self, expr: &Expr, error: impl FnOnce() -> Diagnostic) -> Value {
        let values = if self.is_quiet {
            Vec::new()
        } else {
            self.notes(expr)
        };
        self.report(|| Diagnostic {
            values,
            ..error().or_at(expr.span)
        })
    }

    /// Reports an error that `try` can hide.
    pub(crate) fn report(&mut self, error: impl FnOnce() -> Diagnostic) -> Value {
        self.failures += 1;
        if !self.is_quiet {
            self.errors.push(error());
        }
        Value::dynamic()
    }

    /// Reports an error that nothing hides.
    pub(crate) fn report_fatal(&mut self, error: Diagnostic) -> Value {
        self.outermost_read = 0;
        let mut fatal_errors = self.run.fatal_errors.borrow_mut();
        if !fatal_errors.contains(&error) {
            fatal_errors.push(error);
        }
        Value::dynamic()
    }

    pub(crate) fn within_limit(&mut self, span: Span, check: Result<(), Exceeded>) -> bool {
        check.map_err(|limit| self.run.stop(span, limit)).is_ok()
    }

    /// Does the work with its errors hidden, and says whether there were any.
    pub(crate) fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let failures = self.failures;
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let result = work(self);
        self.is_quiet = was_quiet;
        (
            result,
            std::mem::replace(&mut self.failures, failures) > failures,
        )
    }

    /// Reports the errors of an expression that failed quietly.
    pub(crate) fn explain_failure(&mut self, expr: &Expr) {
        let failures = self.failures;
        if !self.is_quiet {
            self.eval(expr);
        }
        if self.failures == failures && !self.run.is_stopped() {
            self.report(|| {
                Diagnostic::error("Unstable expression")
                    .detail("This failed once, and then did not.")
                    .at(expr.span)
            });
        }
    }

    /// Does the work and takes its errors instead of reporting them.
    pub(crate) fn capturing(&mut self, work: impl FnOnce(&mut Self)) -> Vec<Diagnostic> {
        let reported = self.errors.len();
        work(self);
        self.errors.split_off(reported)
    }
}

fn is_worth_remembering(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Traversal { steps, .. } => steps
            .iter()
            .any(|step| matches!(step.kind, StepKind::Splat(_))),
        ExprKind::Call(_)
        | ExprKind::For(_)
        | ExprKind::Conditional { .. }
        | ExprKind::Binary(..)
        | ExprKind::Template(_)
        | ExprKind::Tuple(_)
        | ExprKind::Object(_) => true,
        _ => false,
    }
}

/// A lower-case phrase as a sentence.
pub(super) fn sentence(phrase: impl std::fmt::Display) -> String {
    let mut text = format!("{phrase}.");
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}
