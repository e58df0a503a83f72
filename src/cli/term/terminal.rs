//! What may be shown and asked, given the streams, the variables and the flags.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ValueEnum;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::system::Environment;
use planwalk_ui::render::Layout;
use planwalk_ui::render::terraform::diagnostics::{self, WarningOptions};
use planwalk_ui::tty;

use super::exit::Failure;
use super::markdown_file::MarkdownFile;
use super::streams::{eprint, print};
use crate::cli::flags::{Alias, DisplayFlags, LayoutName};
use crate::cli::syntax::go_flags::parse_bool;
use crate::report::{self, diagnostic::Folding};

const LAYOUT_VARIABLE: &str = "PLANWALK_LAYOUT";

/// The other end of the standard streams, which may be a person or a pipeline.
#[derive(Clone)]
pub(crate) struct Terminal {
    pub environment: Environment,
    pub alias: Option<Alias>,
    pub display: DisplayFlags,
    /// The command line has `-json` or `-input=false`.
    pub is_unattended: bool,
    /// `TF_LOG` writes to this terminal, and would draw over the full screen.
    pub has_log_lines: bool,
    pub markdown: MarkdownFile,
    /// Standard output may be read as data, so no warning may go there.
    pub prints_data: bool,
    /// The command line names no command.
    pub is_bare: bool,
}

impl Terminal {
    pub(crate) fn new(environment: Environment, alias: Option<Alias>) -> Self {
        Self {
            environment,
            alias,
            display: DisplayFlags::default(),
            is_unattended: false,
            has_log_lines: false,
            markdown: MarkdownFile::default(),
            prints_data: true,
            is_bare: false,
        }
    }

    /// Takes the command line's flags, and the layout from the environment if they name none.
    pub(crate) fn set_display(&mut self, flags: DisplayFlags) -> Result<(), Diagnostic> {
        self.display = flags;
        if flags.layout.is_none()
            && let Some(name) = self.environment.get(LAYOUT_VARIABLE)
        {
            let layout = LayoutName::from_str(name, false).map_err(|_| {
                Diagnostic::error(format!("Invalid {LAYOUT_VARIABLE}"))
                    .detail(format!("It is {name:?}, and must be review or terraform."))
            })?;
            self.display.layout = Some(layout);
        }
        Ok(())
    }

    pub(crate) fn layout(&self) -> Layout {
        match self.display.layout {
            Some(LayoutName::Review) => Layout::Review,
            Some(LayoutName::Terraform) => Layout::Terraform,
            // Programs that read the text pass `-no-color`.
            None if self.alias.is_some() || self.display.no_color => Layout::Terraform,
            None => Layout::Review,
        }
    }

    /// Whether a person reads standard output, on a capable terminal. A background job has none:
    /// the system would stop it for taking the terminal.
    fn has_viewer(&self) -> bool {
        io::stdout().is_terminal()
            && self.environment.get("CI").is_none()
            && self.environment.get("TF_IN_AUTOMATION").is_none()
            && self.environment.get("TERM") != Some("dumb")
            && tty::is_foreground()
    }

    /// Whether a person both reads standard output and types standard input.
    pub(crate) fn is_interactive(&self) -> bool {
        self.has_viewer() && io::stdin().is_terminal()
    }

    /// Whether the full screen is wanted. It reads keys from the terminal itself, so standard
    /// input may be a pipe.
    pub(crate) fn wants_screen(&self) -> bool {
        self.has_viewer()
            && self.layout() == Layout::Review
            && !self.display.no_tui
            && !self.has_log_lines
    }

    /// Whether questions may be asked: `-json`, `-input=false` and `TF_INPUT=0` forbid them.
    pub(crate) fn may_ask(&self) -> bool {
        !self.is_unattended && self.environment.get("TF_INPUT").and_then(parse_bool) != Some(false)
    }

    /// The same terminal, on which no person is waited for. Answers in a pipe are still read.
    pub(crate) fn without_person(&self) -> Self {
        Self {
            is_unattended: self.is_unattended || io::stdin().is_terminal(),
            ..self.clone()
        }
    }

    /// The name under which the program was run, for commands that it suggests.
    pub(crate) fn program(&self) -> &'static str {
        match self.alias {
            Some(Alias::Terraform) => "terraform",
            Some(Alias::Tofu) => "tofu",
            None => "planwalk",
        }
    }

    pub(crate) fn stdout_colour(&self) -> bool {
        self.colour(io::stdout().is_terminal())
    }

    pub(crate) fn stderr_colour(&self) -> bool {
        self.colour(io::stderr().is_terminal())
    }

    fn colour(&self, is_terminal: bool) -> bool {
        let forced = self
            .environment
            .get("CLICOLOR_FORCE")
            .is_some_and(|value| value != "0");
        let capable = is_terminal && self.environment.get("TERM") != Some("dumb");
        !self.display.no_color && self.environment.get("NO_COLOR").is_none() && (forced || capable)
    }

    /// Prints errors and warnings as text.
    pub(crate) fn report(&self, diagnostics: &[Diagnostic]) {
        if diagnostics.is_empty() {
            return;
        }
        let compact =
            self.display.compact_warnings && !diagnostics.iter().any(Diagnostic::is_error);
        let folding = Folding {
            every_warning: !self.display.consolidate_warnings,
            consolidate_errors: self.display.consolidate_errors,
        };
        match self.layout() {
            Layout::Terraform => self.report_as_terraform(diagnostics, compact, folding),
            Layout::Review if compact => {
                eprint(report::diagnostic::compact_text(diagnostics, folding))
            }
            Layout::Review => eprint(report::diagnostic::text(
                diagnostics,
                self.stderr_colour(),
                folding,
            )),
        }
    }

    fn report_as_terraform(&self, all: &[Diagnostic], compact: bool, folding: Folding) {
        let errors = report::diagnostic::errors(all, folding);
        let warnings = all.iter().filter(|diagnostic| !diagnostic.is_error());
        let warnings: Vec<_> = warnings.map(report::diagnostic::document).collect();
        let warnings = |colour| {
            let options = WarningOptions {
                colour,
                compact,
                verbose: folding.every_warning,
            };
            diagnostics::warnings(&warnings, options)
        };
        if self.prints_data {
            eprint(warnings(self.stderr_colour()));
        } else {
            print(warnings(self.stdout_colour()));
        }
        eprint(diagnostics::errors(&errors, self.stderr_colour()));
    }

    /// Runs `work`, prints all that it reports, and fails if any of that is an error.
    pub(crate) fn reporting<T>(
        &self,
        work: impl FnOnce(&mut Diagnostics) -> Result<T, Reported>,
    ) -> Result<T, Failure> {
        let mut diagnostics = Diagnostics::new();
        let result = diagnostics.attempt(work);
        self.report(&diagnostics);
        result.map_err(|_| Failure::already_shown())
    }

    /// planwalk's folder under one of the XDG base directories.
    pub(crate) fn user_dir(&self, variable: &str, default_in_home: &str) -> Option<PathBuf> {
        let base = match self.environment.get(variable) {
            Some(base) => PathBuf::from(base),
            None => self.environment.home()?.join(default_in_home),
        };
        Some(base.join("planwalk"))
    }
}
