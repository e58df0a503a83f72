//! An error that several instances of one block have is told in full once.

use rustc_hash::FxHashMap;

use crate::document::{Diagnostic, ExpressionValue};
use crate::text::escape;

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
