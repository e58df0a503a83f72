//! The flags that say how things are shown.

use std::convert::Infallible;

use clap::ArgAction;
use planwalk_engine::ModuleDeprecations;

/// Accepted by every command.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Display options", about = None, long_about = None)]
pub(crate) struct DisplayFlags {
    /// Lay text out for people, or as Terraform does, for programs that read it
    #[arg(long, global = true, value_name = "NAME")]
    pub layout: Option<LayoutName>,
    /// Print no colours and, unless a layout is chosen, use Terraform's
    #[arg(long, global = true)]
    pub no_color: bool,
    /// Print plain lines, and never open the full screen
    #[arg(long, global = true)]
    pub no_tui: bool,
    /// Shorten warnings to one line each, unless there are errors too
    #[arg(long, global = true)]
    pub compact_warnings: bool,
    /// With =false, print each of several similar warnings
    #[arg(long, global = true, default_value_t = true, action = ArgAction::Set)]
    pub consolidate_warnings: bool,
    /// Print only the first of the errors that have one summary, and the number of the others
    #[arg(long, global = true)]
    pub consolidate_errors: bool,
    /// In plain lines, leave out those that tell of progress
    #[arg(long, global = true)]
    pub concise: bool,
    /// Whose deprecated variables and outputs to warn of: module:all, module:local or module:none
    #[arg(long, global = true, value_name = "MODULES", default_value = "module:all", value_parser = parse_deprecation)]
    pub deprecation: ModuleDeprecations,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub(crate) enum LayoutName {
    Review,
    Terraform,
}

#[derive(clap::Args, Clone, Default)]
pub(crate) struct ScreenFlags {
    /// dark, light, high-contrast, colorblind, ascii, or a theme file
    #[arg(long, value_name = "NAME")]
    pub theme: Option<String>,
}

/// As in OpenTofu, a value that is not understood hides nothing.
fn parse_deprecation(text: &str) -> Result<ModuleDeprecations, Infallible> {
    Ok(match text {
        "module:local" => ModuleDeprecations::Local,
        "module:none" => ModuleDeprecations::None,
        _ => ModuleDeprecations::All,
    })
}
