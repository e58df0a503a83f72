//! Confirming a change to a protected workspace where no plan is put up for approval.

use planwalk_lang::diag::Diagnostic;
use planwalk_ui::render::terraform::prompts;

use super::{Terminal, ask};

/// A pipeline sets this to the name that a person would type.
const VARIABLE: &str = "PLANWALK_CONFIRM";

impl Terminal {
    /// Whether the environment gives the name of a protected workspace. Both may list several,
    /// with commas between them.
    pub(crate) fn is_confirmed(&self, name: &str) -> bool {
        let given = self.environment.get(VARIABLE).unwrap_or_default();
        let is_given = |name| given.split(',').any(|it| it == name);
        name.split(',').all(is_given)
    }

    /// Whether a command that usually asks nothing may ask. A script would wait for ever.
    pub(crate) fn has_person_to_ask(&self) -> bool {
        self.may_ask() && self.is_interactive()
    }

    /// Takes the name from the environment, or else from a person.
    pub(crate) fn confirm_protected(
        &self,
        name: &str,
        headline: &str,
        explanation: &str,
    ) -> Result<(), Diagnostic> {
        if self.is_confirmed(name) {
            return Ok(());
        }
        if !self.has_person_to_ask() {
            return Err(self.not_confirmed(name));
        }
        match ask(&prompts::protected(headline, explanation, name)) {
            Some(answer) if answer.trim() == name => Ok(()),
            _ => Err(
                Diagnostic::error("The workspace is protected").detail(format!(
                    "The answer was not {name:?}, so nothing was changed."
                )),
            ),
        }
    }

    pub(crate) fn not_confirmed(&self, name: &str) -> Diagnostic {
        let mut detail = format!("planwalk.toml protects {name:?}, and nothing was changed.");
        if let Some(other) = self.environment.get(VARIABLE) {
            detail += &format!(" {VARIABLE} names {other:?}.");
        }
        Diagnostic::error("The workspace is protected")
            .detail(detail)
            .help(format!(
                "Run this on a terminal and type the name. In a pipeline, set {VARIABLE}={name}."
            ))
    }
}
