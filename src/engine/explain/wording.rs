//! How a changed value is put into a few words.

use planwalk_lang::value::Value;

/// A longer value is cut to this many characters.
const MAX_VALUE: usize = 60;

/// No more elements than this are named as added or as removed.
const MAX_NAMED: usize = 3;

pub(super) fn short_value(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(MAX_VALUE) {
        Some((end, _)) => cut_short(&text[..end]),
        None => text,
    }
}

/// Ends the start of a longer text with an ellipsis, and not in the middle of a word unless that
/// word is most of it.
pub(super) fn cut_short(start: &str) -> String {
    match start.rfind(' ').filter(|at| *at >= start.len() / 2) {
        Some(at) => format!("{} …", &start[..at]),
        None => format!("{start}…"),
    }
}

/// `prod → stage`, or for a collection `removed "b"`.
pub(super) fn value_change(old: Option<&Value>, new: &Value) -> String {
    let Some(old) = old else {
        if new.count().is_some() {
            return "changed".to_owned();
        }
        return format!("changed to {}", short_value(new));
    };
    if let Some(words) = members_change(old, new) {
        return words;
    }
    let is_word = |text: &&str| {
        let is_plain = |c: char| c.is_alphanumeric() || "-_./:@".contains(c);
        (1..=MAX_VALUE).contains(&text.len()) && text.chars().all(is_plain)
    };
    match (old.as_str().filter(is_word), new.as_str().filter(is_word)) {
        (Some(old), Some(new)) => format!("{old} → {new}"),
        _ => match (short_value(old), short_value(new)) {
            (old, new) if old == new => "changed".to_owned(),
            (old, new) => format!("{old} → {new}"),
        },
    }
}

/// The elements or keys that have joined and left.
pub(super) fn members_change(old: &Value, new: &Value) -> Option<String> {
    let members = |value: &Value| match (value.elements(), value.entries()) {
        (Some(items), _) => Some(items.iter().map(Value::to_string).collect::<Vec<_>>()),
        (_, Some(entries)) => Some(
            entries
                .keys()
                .map(|it| Value::string(it.clone()).to_string())
                .collect(),
        ),
        _ => None,
    };
    let (old, new) = (members(old)?, members(new)?);
    let mut parts = Vec::new();
    for (verb, these, others) in [("removed", &old, &new), ("added", &new, &old)] {
        let others: rustc_hash::FxHashSet<_> = others.iter().collect();
        let only: Vec<_> = these.iter().filter(|it| !others.contains(it)).collect();
        let is_short = only.len() <= MAX_NAMED && only.iter().all(|it| it.len() <= MAX_VALUE);
        match only.len() {
            0 => {}
            _ if is_short => {
                let names: Vec<_> = only.iter().map(|it| it.as_str()).collect();
                parts.push(format!("{verb} {}", names.join(", ")));
            }
            1 => parts.push(format!("{verb} 1 element")),
            count => parts.push(format!("{verb} {count} elements")),
        }
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// Says where a variable's value came from before, if that was somewhere else.
pub(super) fn other_source(then: Option<&str>, now: &str) -> Option<String> {
    fn without_line(source: &str) -> &str {
        source.rsplit_once(':').map_or(source, |(file, _)| file)
    }
    let then = without_line(then?);
    match (then, without_line(now)) {
        ("", "") => Some("its default".to_owned()),
        (then, now) if then == now => None,
        ("", _) => Some("was the default".to_owned()),
        ("prompt", _) => Some("was typed at a prompt".to_owned()),
        (_, "") => Some(format!("now the default, was set by {then}")),
        _ => Some(format!("was set by {then}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_cut_between_its_elements() {
        assert_eq!(cut_short("[prefix, owner, po"), "[prefix, owner, …");
        assert_eq!(cut_short("a very-long-wo"), "a very-long-wo…");
    }
}
