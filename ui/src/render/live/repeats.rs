//! An error that several instances of one block have is told in full once.

use rustc_hash::FxHashMap;

use crate::diagnostic::repeats;
use crate::document::{Diagnostic, ExpressionValue};
use crate::text::{escape, plural};

/// Each error that has been told, with the values that were shown beside it.
#[derive(Default)]
pub(super) struct RepeatedErrors(FxHashMap<String, Vec<ExpressionValue>>);

impl RepeatedErrors {
    /// The one line that stands for `error`, if another instance has had it already. It gives the
    /// values in which this instance differs.
    pub(super) fn line(&mut self, error: &Diagnostic) -> Option<String> {
        let range = error.range.as_ref()?;
        let key = format!("{range:?}{}{}", error.summary, error.detail);
        let values = error.snippet.as_ref().map_or(&[][..], |it| &it.values);
        let Some(told) = self.0.get(&key) else {
            self.0.insert(key, values.to_vec());
            return None;
        };
        let mut line = format!(
            "Error: {}, as above, for {}",
            error.summary,
            error.address.as_ref()?
        );
        for value in values.iter().filter(|value| !told.contains(value)) {
            line += &format!("; {} {}", value.traversal, value.statement);
        }
        Some(format!("{}\n", escape(&line)))
    }
}

/// The errors of a plan that have been told, each with its repeats, which wait for the plan's end.
#[derive(Default)]
pub(super) struct HeldRepeats(Vec<(Diagnostic, Vec<Diagnostic>)>);

impl HeldRepeats {
    /// Keeps `error` for later if another instance has had it already, and says whether it did.
    pub(super) fn hold(&mut self, error: &Diagnostic) -> bool {
        let key = repeats::key(error);
        if key.is_none() {
            return false;
        }
        match self.0.iter_mut().find(|told| repeats::key(&told.0) == key) {
            Some((_, held)) => {
                held.push(error.clone());
                true
            }
            None => {
                self.0.push((error.clone(), Vec::new()));
                false
            }
        }
    }

    pub(super) fn release(&mut self) -> String {
        let mut text = String::new();
        for (first, held) in self.0.drain(..).filter(|(_, held)| !held.is_empty()) {
            let place = first.range.as_ref().map_or(String::new(), |range| {
                format!(" at {}:{}", range.filename, range.start.line)
            });
            let times = plural(held.len(), "more time");
            let heading = format!("{}{place}, as above, {times}:", first.summary);
            text += &format!("{}\n", escape(&heading));
            for line in repeats::lines(&first, &held.iter().collect::<Vec<_>>()) {
                text += &format!("  {line}\n");
            }
        }
        text
    }
}
