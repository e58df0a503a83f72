//! Why a download, a check or a file operation failed.

use std::fmt;
use std::path::Path;

use planwalk_lang::diag::Diagnostic;

/// A failure's causes as one line, outermost first. The caller that knows which provider or module
/// was at stake turns it into a diagnostic.
#[derive(Clone, Debug)]
pub struct Error(String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(super) fn new(message: impl Into<String>) -> Error {
        Error(message.into())
    }

    pub fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic {
        let mut detail = format!("{}.", self.0.trim_end_matches('.'));
        // A host name or a path keeps its spelling.
        let first_word = detail.split(' ').next().unwrap_or_default();
        if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            detail[..1].make_ascii_uppercase();
        }
        Diagnostic::error(summary.into()).detail(detail)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns early with a formatted [`Error`].
macro_rules! fail {
    ($($argument:tt)*) => {
        return Err($crate::install::Error::new(format!($($argument)*)))
    };
}
pub(super) use fail;

pub(super) trait Context<T>: Sized {
    /// Says what was being attempted, in front of the failure and all its causes.
    fn context(self, attempt: impl fmt::Display) -> Result<T>;

    /// `cannot VERB PATH: cause`
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.context(format_args!("cannot {verb} {}", path.display()))
    }
}

impl<T, E: std::error::Error> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl fmt::Display) -> Result<T> {
        self.map_err(|error| {
            let mut message = format!("{attempt}: {error}");
            for cause in std::iter::successors(error.source(), |cause| cause.source()) {
                let cause = cause.to_string();
                if !message.contains(&cause) {
                    message = format!("{message}: {cause}");
                }
            }
            Error(message)
        })
    }
}
