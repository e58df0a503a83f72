//! Collecting and reporting the ways in which a provider's answer breaks the rules.

use planwalk_lang::addr;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::value::{Path, Step, ValueError};

/// The most problems listed in one diagnostic.
const LISTED: usize = 10;

/// The problems found so far, and the place being looked at. Messages never quote a value,
/// because the values here have lost their marks.
#[derive(Default)]
pub(super) struct Problems {
    path: Path,
    pub list: Vec<ValueError>,
}

impl Problems {
    pub(crate) fn report(&mut self, message: impl Into<String>) {
        self.list.push(ValueError {
            path: self.path.clone(),
            message: message.into(),
        });
    }

    pub(crate) fn within(&mut self, step: Step, check: impl FnOnce(&mut Self)) {
        self.path.push(step);
        check(self);
        self.path.pop();
    }
}

/// One error for all that is wrong with an answer about `subject`.
pub(crate) fn provider_bug(
    summary: &str,
    provider: &addr::Provider,
    subject: &dyn std::fmt::Display,
    problems: &[ValueError],
) -> Diagnostic {
    let mut detail = format!(
        "The answer of provider {} about {subject} breaks the protocol's rules:",
        provider.short()
    );
    for problem in problems.iter().take(LISTED) {
        detail += &format!("\n  - {problem}");
    }
    if problems.len() > LISTED {
        detail += &format!("\n  - and {} more", problems.len() - LISTED);
    }
    Diagnostic::error(summary)
        .detail(detail)
        .help("This is a fault in the provider. Report it to its maintainers.")
}
