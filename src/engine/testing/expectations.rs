//! Judging a run by its `expect_failures` and its `assert` blocks.

use crate::evaluation::secret_message_warning;
use planwalk_lang::config::CheckRule;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Operands, Reported, Severity};
use planwalk_lang::eval::{self, Ref, Scope};
use planwalk_lang::syntax::{Expr, ExprKind, StaticStep};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Type, Value, json};

/// Whether a diagnostic is a failed condition of this object or, without a key, of any of its
/// instances.
fn is_about(diagnostic: &Diagnostic, expected: &Ref) -> bool {
    let Some(rest) = diagnostic
        .failed_check
        .as_ref()
        .and_then(|failed| failed.strip_prefix(&expected.subject.to_string()))
    else {
        return false;
    };
    match expected.rest.first() {
        Some(StaticStep::Index(key, _)) => rest == format!("[{key}]"),
        _ => rest.is_empty() || rest.starts_with('['),
    }
}

pub(crate) fn is_expected(diagnostic: &Diagnostic, expected: &[Ref]) -> bool {
    expected
        .iter()
        .any(|expected| is_about(diagnostic, expected))
}

/// An error for each expected failure that did not come.
pub(crate) fn missing_failures(diagnostics: &Diagnostics, expected: &[Ref]) -> Vec<Diagnostic> {
    let mut missing = Vec::new();
    for expected in expected {
        if !diagnostics
            .iter()
            .any(|diagnostic| is_about(diagnostic, expected))
        {
            let detail = format!(
                "{} was expected to fail a condition, and did not.",
                expected.subject
            );
            missing.push(
                Diagnostic::error("Missing expected failure")
                    .detail(detail)
                    .at(expected.span),
            );
        }
    }
    missing
}

/// Drops the failures that were expected. A failed `check` block, which elsewhere only warns, is an
/// error in a test.
pub(crate) fn without_expected_failures(diagnostics: Diagnostics, expected: &[Ref]) -> Diagnostics {
    diagnostics
        .into_iter()
        .filter(|diagnostic| !is_expected(diagnostic, expected))
        .map(|mut diagnostic| {
            if diagnostic.failed_check.is_some() {
                diagnostic.severity = Severity::Error;
            }
            diagnostic
        })
        .collect()
}

/// Gives the failure of an assertion that does not hold. One that cannot be evaluated is an error.
pub(crate) fn check_assertion(
    rule: &CheckRule,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Option<Diagnostic>, Reported> {
    let condition = eval::evaluate_as(&rule.condition, &Type::Bool, scope, diagnostics);
    let message = message(rule, scope, diagnostics);
    let condition = condition?;
    let at_condition = |summary: &str| Diagnostic {
        values: eval::value_notes(&rule.condition, scope),
        ..Diagnostic::error(summary).at(rule.condition.span)
    };
    match condition.as_bool() {
        Some(true) => return Ok(None),
        Some(false) => {
            let mut failure = at_condition("Test assertion failed")
                .code(Code::AssertionFailed)
                .detail(message);
            failure.operands = operands(&rule.condition, scope).map(Box::new);
            return Ok(Some(failure));
        }
        None => {}
    }
    if condition.is_null() {
        return Err(diagnostics.report(at_condition("The condition is null")));
    }
    Err(diagnostics.report(
        at_condition("Unknown condition value")
            .detail("The condition depends on something that only an apply would decide.")
            .help(
                "Give the run `command = apply`, or mock the value with `override_during = plan`.",
            ),
    ))
}

fn operands(condition: &Expr, scope: &dyn Scope) -> Option<Operands> {
    let ExprKind::Binary(_, left, right) = condition.kind() else {
        return None;
    };
    // The condition as a whole has been evaluated, and has reported what there is to report.
    let evaluate = |side| eval::evaluate(side, scope, &mut Diagnostics::new()).ok();
    let (left, right) = (evaluate(left)?, evaluate(right)?);
    Some(Operands {
        left: format!("{:#}", redacted(&left)),
        right: format!("{:#}", redacted(&right)),
        have_same_type: left.ty() == right.ty(),
    })
}

fn redacted(value: &Value) -> serde_json::Value {
    with_stack(|| match value.entries() {
        _ if value.marks().is_sensitive() => "(sensitive value)".into(),
        _ if value.is_marked() => "(ephemeral value)".into(),
        _ if value.is_unknown() => "(not yet known)".into(),
        Some(entries) => (entries.iter())
            .map(|(name, part)| (name.to_string(), redacted(part)))
            .collect(),
        None if value.elements().is_some() => value.children().map(redacted).collect(),
        None => json::to_json(value),
    })
}

fn message(rule: &CheckRule, scope: &dyn Scope, diagnostics: &mut Diagnostics) -> String {
    let message = eval::evaluate_as(&rule.error_message, &Type::String, scope, diagnostics).ok();
    if message.as_ref().is_some_and(Value::is_marked) {
        diagnostics.push(secret_message_warning(rule));
        return "The message holds a secret, so it is not shown.".to_owned();
    }
    match message.as_ref().and_then(Value::as_str) {
        Some(text) => text.trim().to_owned(),
        None => "The message is not known.".to_owned(),
    }
}
