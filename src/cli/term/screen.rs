//! Whether the full screen opens, and with which settings.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use planwalk_ui::app::settings::Sources;
use planwalk_ui::app::{self, Settings};

use crate::cli::{Invocation, telemetry};
use planwalk_lang::diag::Diagnostic;

#[derive(clap::Args, Clone, Default)]
pub struct ScreenArgs {
    /// dark, light, high-contrast, colorblind, ascii, or a theme file
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
}

impl ScreenArgs {
    /// The user's settings, or `None` where plain lines are called for. Keys are read from the
    /// terminal itself, so standard input may be a pipe.
    pub fn settings(&self, invocation: &Invocation) -> Result<Option<Settings>, Diagnostic> {
        let env = &invocation.env;
        let is_wanted = !invocation.display.no_tui
            && io::stdout().is_terminal()
            && !telemetry::logs_to_terminal(env)
            && env.get("CI").or(env.get("TF_IN_AUTOMATION")).is_none()
            && env.get("TERM") != Some("dumb");
        if !is_wanted || !app::terminal_is_usable() {
            return Ok(None);
        }
        let sources = Sources {
            file: user_dir(invocation, "XDG_CONFIG_HOME", ".config")
                .map(|dir| dir.join("config.toml")),
            theme: self.theme.clone(),
            dir: PathBuf::new(),
            no_color: !invocation.stdout_colour(),
            editor: env.get("VISUAL").or(env.get("EDITOR")).map(str::to_owned),
        };
        let invalid =
            |error| Diagnostic::error("Invalid screen settings").detail(format!("{error}"));
        Settings::load(&sources).map(Some).map_err(invalid)
    }
}

pub(super) fn history_file(invocation: &Invocation) -> Option<PathBuf> {
    Some(user_dir(invocation, "XDG_CACHE_HOME", ".cache")?.join("timings-v1.json"))
}

/// Our folder under one of the XDG base directories.
fn user_dir(invocation: &Invocation, variable: &str, in_home: &str) -> Option<PathBuf> {
    let base = invocation.env.get(variable).map(PathBuf::from);
    Some(
        base.or_else(|| Some(invocation.home()?.join(in_home)))?
            .join("planwalk"),
    )
}

/// The working directory's name and the workspace, as in `network · prod`.
pub(super) fn title(workspace: &str) -> String {
    format!("{} · {workspace}", directory_name())
}

pub(super) fn directory_name() -> String {
    let directory = std::env::current_dir().unwrap_or_default();
    directory
        .file_name()
        .map_or("/".into(), |name| name.to_string_lossy().into_owned())
}
