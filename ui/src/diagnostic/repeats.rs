//! One mistake gives an error for each instance of its block. This tells of it once.

use rustc_hash::FxHashSet;

use crate::address;
use crate::document::Diagnostic;
use crate::text::escape;

/// The instances of one mistake have the same key: its file, its bytes there and its summary.
pub(crate) fn key(diagnostic: &Diagnostic) -> Option<(&str, usize, usize, &str)> {
    let range = diagnostic.range.as_ref()?;
    // With neither of these, errors in one place are different mistakes, such as two missing arguments.
    let has_values = (diagnostic.snippet.as_ref()).is_some_and(|it| !it.values.is_empty());
    if diagnostic.subject().is_none() && !has_values {
        return None;
    }
    let (start, end) = (range.start.byte, range.end.byte);
    Some((&range.filename, start, end, &diagnostic.summary))
}

/// The positions of the diagnostics that repeat no earlier one.
pub(crate) fn firsts(diagnostics: &[Diagnostic]) -> Vec<usize> {
    let mut seen = FxHashSet::default();
    (0..diagnostics.len())
        .filter(|index| key(&diagnostics[*index]).is_none_or(|key| seen.insert(key)))
        .collect()
}

/// The addresses of the repeats, as ranges. One that differs from the first has a line that says how.
pub(crate) fn lines(first: &Diagnostic, repeats: &[&Diagnostic]) -> Vec<String> {
    let mut repeats: Vec<_> = (repeats.iter())
        .map(|repeat| {
            let name = repeat.subject().or(repeat.root.as_deref());
            (name.unwrap_or(""), differences(first, repeat))
        })
        .collect();
    // They arrive in the order of the walk. Sorting by length first puts [10] after [9].
    repeats.sort_by_cached_key(|(address, how)| {
        (
            address::split_key(address).0,
            address.len(),
            *address,
            how.clone(),
        )
    });
    let (alike, unlike): (Vec<_>, Vec<_>) = repeats.iter().partition(|(_, how)| how.is_empty());
    let mut lines = address::compress(alike.iter().map(|(address, _)| *address));
    for (address, how) in unlike {
        let colon = if address.is_empty() { "" } else { ": " };
        lines.push(format!("{address}{colon}{}", how.join("; ")));
    }
    lines.retain(|line| !line.is_empty());
    lines.iter().map(|line| escape(line).into_owned()).collect()
}

fn differences(first: &Diagnostic, repeat: &Diagnostic) -> Vec<String> {
    let mut differences = Vec::new();
    let told = first.snippet.as_ref().map_or(&[][..], |it| &it.values);
    for value in repeat.snippet.iter().flat_map(|snippet| &snippet.values) {
        let is_in_address = repeat.subject().is_some()
            && matches!(value.traversal.as_str(), "count.index" | "each.key");
        if !is_in_address && !told.contains(value) {
            differences.push(format!("{} {}", value.traversal, value.statement));
        }
    }
    // An expression's error often quotes the index. A provider's numbers may matter, and are kept.
    let is_index_quoted =
        repeat.instance.is_some() && has_same_words(&first.detail, &repeat.detail);
    if repeat.detail != first.detail && !is_index_quoted {
        let lines: Vec<_> = repeat.detail.lines().filter(|it| !it.is_empty()).collect();
        differences.push(lines.join(" "));
    }
    differences
}

fn has_same_words(a: &str, b: &str) -> bool {
    let is_letter = |c: &char| !c.is_ascii_digit();
    a.chars().filter(is_letter).eq(b.chars().filter(is_letter))
}
