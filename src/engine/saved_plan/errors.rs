//! The ways in which saving or reading a plan fails.

use planwalk_lang::diag::Diagnostic;

pub(super) fn unsavable(detail: String) -> Diagnostic {
    Diagnostic::error("The plan cannot be saved").detail(detail)
}

pub(super) fn unreadable(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("The saved plan cannot be read").detail(detail.into())
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    unreadable(format!("It is damaged: {cause}."))
}
