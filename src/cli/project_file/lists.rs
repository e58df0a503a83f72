//! Reading the lists that sections are made of.

use std::ops::Range;

use planwalk_lang::diag::{Diagnostics, did_you_mean};
use toml::Spanned;

use super::source::Source;

pub(super) type List = Spanned<Vec<Spanned<String>>>;

/// A key that is left out narrows nothing.
pub(super) fn any_or_absent<T>(patterns: &Option<Vec<T>>, matches: impl Fn(&T) -> bool) -> bool {
    patterns
        .as_ref()
        .is_none_or(|patterns| patterns.iter().any(matches))
}

/// Reads the lists of one section, and reports every mistake in them.
pub(super) struct Reader<'a> {
    pub source: &'a Source<'a>,
    pub diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    pub(super) fn report(&mut self, range: Range<usize>, detail: &str) {
        self.diagnostics.push(self.source.error(range, detail));
    }

    pub(super) fn items<'l>(&mut self, list: &'l List) -> &'l [Spanned<String>] {
        if list.get_ref().is_empty() {
            let detail = "The list is empty, so the section would never hold.";
            self.report(list.span(), detail);
        }
        list.get_ref()
    }

    pub(super) fn names<T: Copy>(
        &mut self,
        list: &List,
        noun: &str,
        known: &[(&str, T)],
    ) -> Vec<T> {
        let mut found = Vec::new();
        for item in self.items(list) {
            let given = item.get_ref().as_str();
            if let Some((_, value)) = known.iter().find(|(name, _)| *name == given) {
                found.push(*value);
                continue;
            }
            let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
            let detail = format!(
                "There is no {noun} named {given:?}. The {noun}s are {}.",
                names.join(", ")
            );
            let error = self.source.error(item.span(), detail);
            self.diagnostics
                .push(error.maybe_help(did_you_mean(given, names)));
        }
        found
    }

    pub(super) fn patterns<T>(
        &mut self,
        list: &Option<List>,
        parse: fn(&str) -> Result<T, String>,
    ) -> Option<Vec<T>> {
        let mut patterns = Vec::new();
        for item in self.items(list.as_ref()?) {
            match parse(item.get_ref()) {
                Ok(pattern) => patterns.push(pattern),
                Err(why) => self.report(item.span(), &why),
            }
        }
        Some(patterns)
    }
}
