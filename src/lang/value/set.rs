//! The order of a set's elements.
//!
//! The order shows wherever a set becomes a list, so it has to be Terraform's. Strings, numbers
//! and bools sort by value. Containers sort by a text that spells out their contents. Unknowns
//! come after those, and null comes last.

use std::cmp::Ordering;

use super::display::quote_as_go;
use super::{Kind, Value};
use crate::system::with_stack;

/// Sorts unmarked items and drops duplicates. Items that hold an unknown are never duplicates.
pub(super) fn arrange(mut items: Vec<Value>) -> Vec<Value> {
    if items.len() < 2 {
        return items;
    }
    if items.iter().all(|item| item.count().is_none()) {
        items.sort_by(compare_primitives);
        items.dedup_by(|a, b| a.is_known() && a == b);
        return items;
    }
    // Long numbers are cut short in the sort text, so equal items need not end up side by side.
    let mut seen = rustc_hash::FxHashSet::default();
    items.retain(|item| !item.is_wholly_known() || seen.insert(item.clone()));
    items.sort_by_cached_key(|item| {
        let mut text = String::new();
        write_sort_text(item, &mut text);
        (rank(item), text)
    });
    items
}

fn rank(value: &Value) -> u8 {
    match value.kind() {
        Kind::Bool(_) => 0,
        Kind::Number(_) => 1,
        Kind::String(_) => 2,
        Kind::Unknown(_) => 4,
        Kind::Null => 5,
        _ => 3,
    }
}

fn compare_primitives(a: &Value, b: &Value) -> Ordering {
    match (a.kind(), b.kind()) {
        (Kind::String(a), Kind::String(b)) => a.cmp(b),
        (Kind::Number(a), Kind::Number(b)) => a.compare(b),
        (Kind::Bool(a), Kind::Bool(b)) => a.cmp(&b),
        _ => rank(a).cmp(&rank(b)),
    }
}

fn write_sort_text(value: &Value, out: &mut String) {
    let (open, close) = match value.kind() {
        Kind::Unknown(_) => return out.push('?'),
        Kind::Null => return out.push('~'),
        Kind::Bool(value) => return out.push(if value { 'T' } else { 'F' }),
        Kind::Number(number) => return out.push_str(&number.to_general(10)),
        Kind::String(text) => return out.push_str(&quote_as_go(text)),
        Kind::List(_) | Kind::Set(_) => ('[', ']'),
        Kind::Map(_) => ('{', '}'),
        Kind::Tuple(_) | Kind::Object(_) => ('<', '>'),
    };
    out.push(open);
    let mut keys = match value.kind() {
        Kind::Map(entries) => Some(entries.keys()),
        _ => None,
    };
    for child in value.children() {
        if let Some(key) = keys.as_mut().and_then(Iterator::next) {
            out.push_str(&quote_as_go(key));
            out.push(':');
        }
        with_stack(|| write_sort_text(child, out));
        out.push(';');
    }
    out.push(close);
}
