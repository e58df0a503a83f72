//! What every command knows about the process that it runs in.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::{DisplayFlags, flags, streams};
use crate::report;
use planwalk_lang::diag::Diagnostic;

/// The environment variables at start-up, leaving out any that are not UTF-8.
#[derive(Clone, Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    pub fn capture() -> Self {
        let pairs = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self(pairs.collect())
    }

    /// An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// The variables whose names start with `prefix`, without it.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.as_str())))
    }
}

/// By the time that a command runs, the process is already in the `-chdir` directory.
#[derive(Clone)]
pub struct Invocation {
    pub env: Environment,
    /// The directory before `-chdir`, which is `path.cwd`.
    pub original_dir: PathBuf,
    /// `.terraform`, or `TF_DATA_DIR`.
    pub data_dir: PathBuf,
    pub display: DisplayFlags,
    /// The command line has `-json` or `-input=false`.
    pub unattended: bool,
}

impl Invocation {
    pub fn new(env: Environment) -> Self {
        Self {
            original_dir: std::env::current_dir().unwrap_or_else(|_| ".".into()),
            data_dir: env.get("TF_DATA_DIR").unwrap_or(".terraform").into(),
            display: DisplayFlags::default(),
            unattended: false,
            env,
        }
    }

    pub fn environment(&self) -> planwalk_lang::system::Environment {
        planwalk_lang::system::Environment::new(
            std::env::current_dir().unwrap_or_else(|_| ".".into()),
            std::env::vars_os(),
        )
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.env.get("HOME").map(PathBuf::from)
    }

    /// Whether a person is at a capable terminal, on both standard input and output.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal()
            && io::stdout().is_terminal()
            && self.env.get("CI").is_none()
            && self.env.get("TF_IN_AUTOMATION").is_none()
            && self.env.get("TERM") != Some("dumb")
    }

    /// Whether to open the full screen. A command's own `-json` must rule it out as well.
    pub fn wants_full_screen(&self) -> bool {
        !self.display.no_tui
            && self.is_interactive()
            && !super::telemetry::logs_to_terminal(&self.env)
    }

    /// Whether questions may be asked, given the command's `-input` flag and `TF_INPUT`.
    pub fn may_ask(&self, input_flag: bool) -> bool {
        input_flag
            && !self.unattended
            && self.env.get("TF_INPUT").and_then(flags::parse_bool) != Some(false)
    }

    pub fn stdout_colour(&self) -> bool {
        self.colour(io::stdout().is_terminal())
    }

    pub fn stderr_colour(&self) -> bool {
        self.colour(io::stderr().is_terminal())
    }

    fn colour(&self, is_terminal: bool) -> bool {
        let forced = self
            .env
            .get("CLICOLOR_FORCE")
            .is_some_and(|value| value != "0");
        let capable = is_terminal && self.env.get("TERM") != Some("dumb");
        !self.display.no_color && self.env.get("NO_COLOR").is_none() && (forced || capable)
    }

    /// Prints errors and warnings as text on standard error.
    pub fn report(&self, diagnostics: &[Diagnostic]) {
        if diagnostics.is_empty() {
            return;
        }
        streams::eprint(
            if self.display.compact_warnings && !diagnostics.iter().any(Diagnostic::is_error) {
                report::diagnostic::compact_text(diagnostics)
            } else {
                report::diagnostic::text(diagnostics, self.stderr_colour())
            },
        );
    }
}
