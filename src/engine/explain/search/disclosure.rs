//! Which values a cause may show. An input can be a secret without being marked as one, such as a
//! token that only decides a `count`. So a text is shown only if the plan's diffs show it anyway.

use std::collections::BTreeSet;

use crate::plan::Plan;
use crate::record::{SHORT_NUMBER, found_in};
use planwalk_lang::syntax::{Expr, ExprKind, TemplatePart};
use planwalk_lang::value::{Kind, Value};

/// The texts in a value, with its keys if `with_keys` is set. Marked parts are passed over.
pub(super) fn texts_of_value(value: &Value, with_keys: bool, texts: &mut BTreeSet<String>) {
    value.walk(&mut |_, part| {
        match part.kind() {
            _ if part.is_marked() => return false,
            Kind::String(text) if !text.is_empty() => drop(texts.insert(text.to_owned())),
            Kind::Number(_) if part.to_string().len() > SHORT_NUMBER => {
                texts.insert(part.to_string());
            }
            Kind::Map(entries) | Kind::Object(entries) if with_keys => {
                texts.extend(entries.keys().map(|key| key.to_string()));
            }
            _ => {}
        }
        true
    });
}

/// The texts that an expression spells out, but for the names of attributes.
pub(super) fn texts_of_source(expr: &Expr) -> BTreeSet<String> {
    let mut texts = BTreeSet::new();
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        match expr.kind() {
            ExprKind::Literal(value) => texts_of_value(value, false, &mut texts),
            ExprKind::Object(items) => {
                pending.extend(items.iter().filter(|it| !it.bare_key).map(|it| &it.key));
                pending.extend(items.iter().map(|item| &item.value));
                continue;
            }
            ExprKind::Template(parts) => {
                let mut parts: Vec<_> = parts.iter().collect();
                while let Some(part) = parts.pop() {
                    match part {
                        TemplatePart::Text(text) => drop(texts.insert(text.to_string())),
                        TemplatePart::If {
                            then, otherwise, ..
                        } => parts.extend(then.iter().chain(otherwise)),
                        TemplatePart::For { body, .. } => parts.extend(body),
                        TemplatePart::Interpolation(_) => {}
                    }
                }
            }
            _ => {}
        }
        pending.extend(expr.children());
    }
    texts
}

/// Those of `wanted` that the plan's changes show, in an address or in a value that is no secret.
pub(super) fn shown_by(plan: &Plan, wanted: BTreeSet<String>) -> BTreeSet<String> {
    if wanted.is_empty() {
        return wanted;
    }
    let mut shown = BTreeSet::new();
    let mut secrets = BTreeSet::new();
    for change in plan.changes.iter().filter(|change| change.is_visible()) {
        shown.insert(change.address.to_string());
        for value in [&change.before, &change.after]
            .into_iter()
            .chain(&change.last_read)
        {
            texts_of_value(value, true, &mut shown);
            value.walk(&mut |_, part| {
                if part.is_marked() {
                    texts_of_value(&part.unmark_deep().0, false, &mut secrets);
                }
                !part.is_marked() && part.has_marks_deep()
            });
        }
    }
    // A provider may copy a secret to an attribute that is not marked, which the diff then hides.
    shown.retain(|text| !secrets.contains(text));
    found_in(wanted, shown.iter(), |_, _| true)
}
