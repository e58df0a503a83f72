//! An error together with its chain of causes.

use std::error::Error;

/// One line, outermost first. Some libraries repeat a cause in their own message, so a cause that
/// is already there is left out.
pub(crate) fn causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |error| (*error).source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
