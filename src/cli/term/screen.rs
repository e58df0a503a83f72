//! The settings of the full screen, and showing a screen that has no run behind it.

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::set_screen_pause;
use planwalk_ui::app::settings::Sources;
use planwalk_ui::app::{self, Screen, Settings};
use planwalk_ui::tty;

use super::signals;
use super::terminal::Terminal;
use crate::cli::flags::ScreenFlags;

impl Terminal {
    /// The user's settings, or `None` if the full screen is not wanted or does not fit.
    pub(crate) fn screen_settings(
        &self,
        flags: &ScreenFlags,
    ) -> Result<Option<Settings>, Diagnostic> {
        if !self.wants_screen() || !app::terminal_is_usable() {
            return Ok(None);
        }
        set_screen_pause(|| Box::new(tty::try_step_aside()));
        let environment = &self.environment;
        let editor = environment.get("VISUAL").or(environment.get("EDITOR"));
        let config_dir = self.user_dir("XDG_CONFIG_HOME", ".config");
        let sources = Sources {
            file: config_dir.map(|dir| dir.join("config.toml")),
            theme: flags.theme.clone(),
            dir: environment.dir().to_owned(),
            no_color: !self.stdout_colour(),
            editor: editor.map(str::to_owned),
        };
        match Settings::load(&sources) {
            Ok(settings) => Ok(Some(settings)),
            Err(error) => {
                Err(Diagnostic::error("Invalid screen settings").detail(error.to_string()))
            }
        }
    }
}

/// Shows a screen until it is left.
pub(crate) fn show_screen(
    screen: &mut dyn Screen,
    settings: &Settings,
    title: &str,
) -> Result<(), Diagnostic> {
    // The default effect of a signal would leave the terminal in raw mode.
    signals::listen()?;
    app::show(screen, settings, title).map_err(cannot_use_terminal)
}

pub(crate) fn cannot_use_terminal(error: std::io::Error) -> Diagnostic {
    Diagnostic::error("Cannot use the terminal").detail(format!("{error}."))
}
