//! One mistake in a module, or one warning of a provider, comes from every root that uses it.

use rustc_hash::FxHashMap;

use crate::document::Diagnostic;
use crate::estate::list_roots;

/// Keeps a warning that several roots give only for the first of them, and names the others in it.
pub(crate) fn fold(warnings: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut sorted: Vec<_> = warnings.iter().collect();
    // Roots are planned in parallel, and two equal plans must print the same text.
    sorted.sort_by_key(|warning| &warning.root);
    let mut kept: Vec<(&Diagnostic, Vec<&str>)> = Vec::new();
    let mut firsts = FxHashMap::default();
    for warning in sorted {
        let Some(root) = warning.root.as_deref() else {
            kept.push((warning, Vec::new()));
            continue;
        };
        let key = (&warning.summary, &warning.detail);
        let first = *firsts.entry(key).or_insert(kept.len());
        match kept.get_mut(first) {
            Some((first, others)) if first.root != warning.root => {
                if others.last() != Some(&root) {
                    others.push(root);
                }
            }
            _ => kept.push((warning, Vec::new())),
        }
    }
    let note = |(warning, others): (&Diagnostic, Vec<&str>)| {
        let mut warning = warning.clone();
        if !others.is_empty() {
            let gap = if warning.detail.is_empty() {
                ""
            } else {
                "\n\n"
            };
            warning.detail += &format!("{gap}The same in {}.", list_roots(&others));
        }
        warning
    };
    kept.into_iter().map(note).collect()
}
