//! The `lifecycle` block of a resource.

use super::check::rules;
use super::reader::{Reader, not_a_traversal, static_list, unquoted_traversal};
use crate::addr::{LocalResource, Mode, Reference};
use crate::config::{IgnoreChanges, Lifecycle};
use crate::diag::{Diagnostic, Diagnostics, Span};
use crate::eval;
use crate::syntax::{Expr, ExprKind, StaticStep};
use crate::value::{Path, Step};

const MANAGED_ONLY: [&str; 4] = [
    "create_before_destroy",
    "prevent_destroy",
    "ignore_changes",
    "replace_triggered_by",
];

pub(crate) fn lifecycle(resource: &mut Reader<'_>, addr: &LocalResource) -> Lifecycle {
    let Some(block) = resource.block("lifecycle", &[]) else {
        return Lifecycle::default();
    };
    let mut reader = Reader::new(&block, resource.diagnostics);
    reader.refuse_feature("action_trigger", "actions");
    reader.refuse_feature("enabled", "OpenTofu's `enabled` argument");
    reader.refuse_feature("destroy", "`destroy` outside a `removed` block");
    if addr.mode != Mode::Managed {
        for name in MANAGED_ONLY {
            reader.refuse(name, || {
                Diagnostic::error(format!("Only a `resource` block can have `{name}`"))
            });
        }
    }
    let triggers = reader.list("replace_triggered_by");
    let lifecycle = Lifecycle {
        create_before_destroy: reader.bool("create_before_destroy").unwrap_or(false),
        prevent_destroy: reader.bool("prevent_destroy").unwrap_or(false),
        ignore_changes: ignore_changes(&mut reader),
        replace_triggered_by: triggers
            .iter()
            .filter_map(|expr| reader.diagnostics.record(trigger(expr)).ok())
            .collect(),
        preconditions: rules(&mut reader, "precondition"),
        postconditions: rules(&mut reader, "postcondition"),
    };
    reader.finish();
    refuse_own_address(&lifecycle, addr, resource.diagnostics);
    lifecycle
}

fn refuse_own_address(lifecycle: &Lifecycle, addr: &LocalResource, diagnostics: &mut Diagnostics) {
    let rules = lifecycle
        .preconditions
        .iter()
        .chain(&lifecycle.postconditions);
    for reference in rules
        .flat_map(|rule| [&rule.condition, &rule.error_message])
        .flat_map(eval::references)
    {
        if matches!(&reference.subject, Reference::Resource(resource) if resource == addr) {
            diagnostics.push(
                Diagnostic::error("A condition refers to its own resource")
                    .detail(format!(
                        "{addr} has no value until its conditions have passed."
                    ))
                    .at(reference.span)
                    .help("In a postcondition, `self` is the instance being checked."),
            );
        }
    }
}

fn ignore_changes(reader: &mut Reader<'_>) -> IgnoreChanges {
    let Some(expr) = reader.expr("ignore_changes") else {
        return IgnoreChanges::Nothing;
    };
    if expr.as_keyword().as_deref() == Some("all") {
        return IgnoreChanges::All;
    }
    let items = static_list(&expr)
        .map_err(|error| error.help("The keyword `all`, without quotes, ignores everything."));
    let mut paths = Vec::new();
    for item in reader.diagnostics.record(items).unwrap_or_default() {
        let path = ignored_path(&item, reader.diagnostics);
        paths.extend(reader.diagnostics.record(path));
    }
    IgnoreChanges::Paths(paths)
}

fn ignored_path(expr: &Expr, diagnostics: &mut Diagnostics) -> Result<(Path, Span), Diagnostic> {
    let traversal = unquoted_traversal(expr, diagnostics).ok_or_else(|| {
        let error = not_a_traversal(expr.span);
        if expr.as_literal_string() == Some("*") {
            error.help("Write ignore_changes = all.")
        } else {
            error
        }
    })?;
    let steps = traversal.steps.into_iter().map(|step| match step {
        StaticStep::Attribute(name, _) => Step::attr(name),
        StaticStep::Index(key, _) => Step::index(key),
    });
    Ok((
        [Step::attr(traversal.root)]
            .into_iter()
            .chain(steps)
            .collect(),
        expr.span,
    ))
}

fn trigger(written: &Expr) -> Result<Expr, Diagnostic> {
    let invalid = |detail: &str, span| {
        Diagnostic::error("Invalid replace_triggered_by expression")
            .detail(detail)
            .at(span)
    };
    let no_resource = || {
        invalid(
            "Each item is a managed resource, one of its instances, or an attribute of one.",
            written.span,
        )
    };
    let expr = written
        .as_native()
        .map(without_parentheses)
        .filter(|expr| matches!(expr.kind(), ExprKind::Traversal { .. }))
        .ok_or_else(no_resource)?;
    let references = eval::references(&expr);
    let (first, keys) = references.split_first().ok_or_else(no_resource)?;
    if !matches!(&first.subject, Reference::Resource(resource) if resource.mode == Mode::Managed) {
        return Err(no_resource());
    }
    match keys.iter().find(|key| !is_instance_key(&key.subject)) {
        Some(key) => Err(invalid(
            "A key can use only `count.index` or `each.key`.",
            key.span,
        )),
        None => Ok(expr),
    }
}

fn without_parentheses(expr: Expr) -> Expr {
    match expr.kind() {
        ExprKind::Parenthesized(inner) => without_parentheses(inner.clone()),
        _ => expr,
    }
}

/// `count.index` or `each.key`: what an instance's address alone can tell.
pub(crate) fn is_instance_key(reference: &Reference) -> bool {
    match reference {
        Reference::Count(name) => &**name == "index",
        Reference::Each(name) => &**name == "key",
        _ => false,
    }
}
