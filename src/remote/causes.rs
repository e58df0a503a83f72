//! An error together with its chain of causes.

use std::error::Error;
use std::io;

/// One line, outermost first. Some libraries repeat a cause in their own message, so a cause that
/// is already there is left out.
pub(crate) fn causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |error| (*error).source()) {
        let cause = words_of(cause);
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// Wrappers tell a passing network failure from others by the words that Go has for it.
fn words_of(cause: &(dyn Error + 'static)) -> String {
    match cause.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(io::ErrorKind::ConnectionReset) => "tcp read: connection reset by peer".to_owned(),
        Some(io::ErrorKind::TimedOut) => format!("tcp timeout: {cause}"),
        _ => cause.to_string(),
    }
}
