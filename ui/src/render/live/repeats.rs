//! An error that several instances of one block have is told in full once.

use rustc_hash::FxHashSet;

use crate::document::Diagnostic;
use crate::text::escape;

#[derive(Default)]
pub(super) struct RepeatedErrors(FxHashSet<String>);

impl RepeatedErrors {
    /// The one line that stands for `error`, if another instance has had it already.
    pub(super) fn line(&mut self, error: &Diagnostic) -> Option<String> {
        let range = error.range.as_ref()?;
        let key = format!("{range:?}{}{}", error.summary, error.detail);
        if self.0.insert(key) {
            return None;
        }
        Some(format!(
            "Error: {}, as above, for {}\n",
            escape(&error.summary),
            escape(error.address.as_ref()?)
        ))
    }
}
