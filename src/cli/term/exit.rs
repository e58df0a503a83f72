//! How a command ends.

use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(crate) type CommandResult = Result<Exit, Failure>;

/// The exit status of a command that did its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    /// `plan -detailed-exitcode` found changes, or `compare` found differences.
    Changes = 2,
    /// `fmt -check` found a file that is not formatted.
    Unformatted = 3,
}

/// The one way in which a command fails.
#[derive(Debug)]
pub(crate) struct Failure {
    /// What is still to be shown.
    pub diagnostics: Diagnostics,
    pub status: u8,
}

impl Failure {
    /// For a command whose own output, such as its JSON, has already said what went wrong.
    pub(crate) fn already_shown() -> Self {
        Diagnostics::new().into()
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self {
            diagnostics,
            status: 1,
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Diagnostics::from(error).into()
    }
}
