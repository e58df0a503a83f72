//! Looking up the name with which a traversal begins.

use std::fmt::Write;

use super::evaluator::Evaluator;
use super::references::{Ref, free_traversals, static_steps, subject};
use super::{Scope, access};
use crate::addr::Reference;
use crate::diag::{Diagnostic, Span, ValueNote, did_you_mean};
use crate::syntax::{Expr, StaticStep, StaticTraversal, Step, StepKind};
use crate::value::{Name, Value};

/// The most values shown beside one error.
const MAX_NOTES: usize = 8;

impl Evaluator<'_> {
    /// The value that `root` and the first of `steps` name, and how many steps that takes.
    pub(super) fn lookup(
        &mut self,
        root: &Name,
        root_span: Span,
        steps: &[Step],
    ) -> (Value, usize) {
        if let Some(value) = self.bound_value(root) {
            return (value, 0);
        }
        let error = match self.scope {
            Some(scope) if self.template.is_none() => {
                match self.resolve(scope, root, root_span, steps) {
                    Ok(found) => return found,
                    Err(error) => return (self.report_fatal(error.or_at(root_span)), steps.len()),
                }
            }
            Some(_) => self.unknown_variable(root),
            None => Diagnostic::error("References not allowed")
                .detail("This value must be a constant, so it cannot refer to anything."),
        };
        (self.report(|| error.at(root_span)), steps.len())
    }

    pub(super) fn unknown_variable(&self, name: &str) -> Diagnostic {
        let names = self
            .template
            .into_iter()
            .flat_map(|template| template.variables.keys());
        Diagnostic::error("Unknown template variable")
            .detail(format!(
                "The template was given no variable named {name:?}."
            ))
            .maybe_help(did_you_mean(name, names))
    }

    fn bound_value(&mut self, name: &Name) -> Option<Value> {
        match self
            .bindings
            .iter()
            .rposition(|binding| binding.name == *name)
        {
            Some(position) => {
                self.outermost_read = self.outermost_read.min(position + 1);
                Some(self.bindings[position].value.clone())
            }
            None => self.template?.variables.get(name).cloned(),
        }
    }

    fn resolve(
        &mut self,
        scope: &dyn Scope,
        root: &Name,
        root_span: Span,
        steps: &[Step],
    ) -> Result<(Value, usize), Diagnostic> {
        let span_with = |count: usize| {
            steps[..count]
                .last()
                .map_or(root_span, |step| root_span.to(step.span))
        };
        let name_at = |position: usize| match &steps.get(position)?.kind {
            StepKind::Attribute(name) => Some(name.clone()),
            _ => None,
        };
        let (reference, used) = subject(root, name_at, scope.is_test_file())
            .map_err(|error| error.at(span_with(static_steps(steps).count())))?;
        match reference {
            Reference::Count(_) | Reference::Each(_) | Reference::SelfObject => {
                self.outermost_read = 0
            }
            Reference::Resource(_) | Reference::ModuleCall(_) if steps.len() > used => {
                let rest: Vec<StaticStep> = static_steps(&steps[used..]).collect();
                let narrow = Ref {
                    subject: reference.clone(),
                    span: span_with(used + rest.len()),
                    computed: Vec::new(),
                    rest,
                };
                if narrow.narrow_len() > 0
                    && let Some(result) = scope.resolve_narrow(&narrow)
                {
                    return Ok((
                        result.map_err(|error| error.or_at(narrow.span))?,
                        used + narrow.narrow_len(),
                    ));
                }
            }
            _ => {}
        }
        let span = span_with(used);
        Ok((
            scope
                .resolve(&reference, span)
                .map_err(|error| error.or_at(span))?,
            used,
        ))
    }

    /// The elements of a sensitive collection are bound to a loop's names without its marks.
    pub(super) fn may_read_secret_element(&self, traversal: &StaticTraversal) -> bool {
        let mut bindings = self.bindings.iter();
        self.in_secret_loop && bindings.any(|binding| binding.name == traversal.root)
    }

    /// Describes the values that `expr` reads.
    pub(super) fn notes(&mut self, expr: &Expr) -> Vec<ValueNote> {
        let mut notes: Vec<ValueNote> = Vec::new();
        for traversal in free_traversals(expr) {
            if self.may_read_secret_element(&traversal) || notes.len() == MAX_NOTES {
                continue;
            }
            notes.extend(self.note(&traversal).filter(|note| !notes.contains(note)));
        }
        notes
    }

    /// Describes the value at the longest start of the traversal that can be followed.
    fn note(&mut self, traversal: &StaticTraversal) -> Option<ValueNote> {
        let (mut value, mut used) = match self.bound_value(&traversal.root) {
            Some(value) => (value, 0),
            None if self.template.is_some() => return None,
            None => self.peek(traversal)?,
        };
        for step in &traversal.steps[used..] {
            let next = match step {
                StaticStep::Attribute(name, _) => access::attribute(&value, name),
                StaticStep::Index(key, _) => access::index(&value, key),
            };
            let Ok(next) = next else { break };
            (value, used) = (next, used + 1);
        }
        let mut text = traversal.root.to_string();
        for step in &traversal.steps[..used] {
            _ = match step {
                StaticStep::Attribute(name, _) => write!(text, ".{name}"),
                StaticStep::Index(key, _) => write!(text, "[{key}]"),
            };
        }
        let says_nothing = value.is_unknown() && value.is_untyped();
        if !says_nothing {
            Some(ValueNote {
                traversal: text,
                statement: format!("is {}", value.describe()),
            })
        } else {
            None
        }
    }

    /// Reads from the scope without reporting anything.
    fn peek(&mut self, traversal: &StaticTraversal) -> Option<(Value, usize)> {
        let step = |step: &StaticStep| match step {
            StaticStep::Attribute(name, span) => Step {
                kind: StepKind::Attribute(name.clone()),
                span: *span,
            },
            StaticStep::Index(key, span) => Step {
                kind: StepKind::Index(Expr::literal(key.clone(), *span)),
                span: *span,
            },
        };
        let steps: Vec<Step> = traversal.steps.iter().map(step).collect();
        self.resolve(self.scope?, &traversal.root, traversal.root_span, &steps)
            .ok()
    }
}
