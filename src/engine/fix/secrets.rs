//! The check that no fix writes a secret into a file, and that its diff and notes show none.

use std::collections::BTreeMap;
use std::path::Path;

use super::secret_texts::SecretTexts;
use super::{Fix, Planned};
use crate::phrases::text_of;
use crate::record::{Declaration, Reach};
use planwalk_lang::addr::Name;
use planwalk_lang::config::files;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::syntax::{Body, Expr, ExprKind, TemplatePart, is_identifier};

/// A text or a number that a file spells out.
struct Literal {
    text: String,
    span: Span,
    /// The variable whose value or default it is part of.
    variable: Option<Name>,
    /// A key that could be the name of an attribute.
    is_name: bool,
}

/// Fails if the patch writes a secret. One that only stands on a changed line is hidden in the diff.
pub(super) fn guard(planned: Planned, mut fix: Fix) -> Result<Fix, Diagnostics> {
    if fix.edits.patch.is_empty() && fix.notes.is_empty() {
        return Ok(fix);
    }
    let secrets = SecretTexts::of(planned, fix.plan.as_ref());
    let unquoted = Reach::of_unquoted(&Reach::of_secrets(planned.context));
    let mut hidden = secrets.spellings();
    for (path, file) in &fix.edits.patch.files {
        let old = literals(path, file.before.as_deref())?;
        let mut counts = BTreeMap::<_, isize>::new();
        for literal in &old {
            *counts.entry(literal.text.clone()).or_default() -= 1;
        }
        for literal in literals(path, file.after.as_deref())? {
            *counts.entry(literal.text).or_default() += 1;
        }
        if counts
            .iter()
            .any(|(text, count)| *count > 0 && secrets.is_in(text))
        {
            let detail = format!(
                "A value for {} holds one that is sensitive or ephemeral in this plan.",
                path.display()
            );
            let error = Diagnostic::error("The fix would write a secret");
            return Err(error.detail(detail).into());
        }
        for literal in old {
            if is_hidden(planned, &secrets, &unquoted, path, &literal) {
                hidden.extend(literal.span.text().lines().map(|it| it.trim().to_owned()));
            }
        }
    }
    for note in &mut fix.notes {
        *note = secrets.hidden_in(note);
    }
    fix.edits.patch.hide(hidden);
    Ok(fix)
}

/// What feeds a secret need not be marked itself, so it is shown only if the plan shows it anyway.
fn is_hidden(
    planned: Planned,
    secrets: &SecretTexts,
    unquoted: &Reach,
    path: &Path,
    literal: &Literal,
) -> bool {
    if literal.is_name {
        return secrets.is_in(&literal.text);
    }
    let mut may_be_secret = unquoted.covers(literal.span);
    if let Some(name) = &literal.variable {
        let mut is_declared = false;
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        for node in planned.context.config.modules.values() {
            let is_for_module = if files::is_configuration(&file_name) {
                files::shown_path(&node.dir, &file_name) == path
            } else {
                node.path.is_root()
            };
            let Some(variable) = node.variables.get(name).filter(|_| is_for_module) else {
                continue;
            };
            if variable.sensitive || variable.ephemeral {
                return true;
            }
            is_declared = true;
            may_be_secret |= unquoted.contains(&node.path, &Declaration::Variable(name.clone()));
        }
        // A variables file may be shared with a configuration in which this one is a secret.
        may_be_secret |= !is_declared;
    }
    secrets.is_in(&literal.text) || (may_be_secret && !secrets.is_shown(&literal.text))
}

/// Addresses are left out, since no key of an instance is a secret.
fn literals(path: &Path, content: Option<&[u8]>) -> Result<Vec<Literal>, Diagnostics> {
    let mut found = Vec::new();
    let Some(content) = content else {
        return Ok(found);
    };
    let body = files::parse_file(&path.to_string_lossy(), content)?;
    if !files::is_configuration(&path.file_name().unwrap_or_default().to_string_lossy()) {
        for attribute in body.attributes.iter() {
            in_expression(&attribute.value, Some(&attribute.name), &mut found);
        }
        return Ok(found);
    }
    let label_count = |name: &str| (name == "variable").then_some(1);
    let body = body.with_blocks(label_count, &mut Diagnostics::new());
    for attribute in body.attributes.iter() {
        in_expression(&attribute.value, None, &mut found);
    }
    for block in body.blocks.iter() {
        match &*block.name {
            "moved" | "removed" => {}
            "import" => {
                for attribute in block.body.attributes.iter().filter(|it| &*it.name != "to") {
                    in_expression(&attribute.value, None, &mut found);
                }
            }
            "variable" => {
                let name = block.labels.first().map(|label| &label.text);
                if let Some(default) = block.body.attribute("default") {
                    in_expression(&default.value, name, &mut found);
                }
            }
            _ => in_body(&block.body, &mut found),
        }
    }
    Ok(found)
}

fn in_body(body: &Body, found: &mut Vec<Literal>) {
    for attribute in body.attributes.iter() {
        in_expression(&attribute.value, None, found);
    }
    for block in body.blocks.iter() {
        in_body(&block.body, found);
    }
}

fn in_expression(expr: &Expr, variable: Option<&Name>, found: &mut Vec<Literal>) {
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        let text = match expr.kind() {
            ExprKind::Literal(value) => text_of(value),
            ExprKind::JsonString(_) => expr.as_literal_string().map(str::to_owned),
            ExprKind::Template(parts) => Some(parts.iter().map(fixed_text).collect()),
            ExprKind::Object(items) => {
                for key in items.iter().map(|item| &item.key) {
                    match key.as_literal_string().filter(|it| is_identifier(it)) {
                        Some(name) => found.push(Literal {
                            text: name.to_owned(),
                            span: key.span,
                            variable: None,
                            is_name: true,
                        }),
                        None => pending.push(key),
                    }
                }
                pending.extend(items.iter().map(|item| &item.value));
                continue;
            }
            _ => None,
        };
        match text {
            Some(text) => found.push(Literal {
                text,
                span: expr.span,
                variable: variable.cloned(),
                is_name: false,
            }),
            None => pending.extend(expr.children()),
        }
    }
}

fn fixed_text(part: &TemplatePart) -> &str {
    match part {
        TemplatePart::Text(text) => text,
        _ => " ",
    }
}
