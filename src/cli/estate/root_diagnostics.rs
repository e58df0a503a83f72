//! The diagnostics of many roots, in one list.

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use rustc_hash::FxHashMap;

/// Only `-changed-since` can select nothing without an error.
pub(crate) const NONE_SELECTED: &str = "No root is selected, so there is nothing to do.";

const ROOTS_NAMED: usize = 3;

/// Each diagnostic once, with the roots that have it in its summary.
pub(crate) fn named(by_root: &[(String, Diagnostics)]) -> Diagnostics {
    let mut places = FxHashMap::default();
    let mut folded: Vec<(&Diagnostic, Vec<&str>)> = Vec::new();
    for (root, diagnostics) in by_root {
        for diagnostic in diagnostics {
            let place = *places.entry(diagnostic).or_insert(folded.len());
            if place == folded.len() {
                folded.push((diagnostic, Vec::new()));
            }
            folded[place].1.push(root);
        }
    }
    let mut named = Diagnostics::new();
    for (diagnostic, mut roots) in folded {
        roots.dedup();
        let mut names = roots[..roots.len().min(ROOTS_NAMED)].join(", ");
        if roots.len() > ROOTS_NAMED {
            names += &format!(" and {} more", roots.len() - ROOTS_NAMED);
        }
        named.push(Diagnostic {
            summary: format!("{} (in {names})", diagnostic.summary),
            ..diagnostic.clone()
        });
    }
    named
}
