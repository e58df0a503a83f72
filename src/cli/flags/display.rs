//! The flags that say how things are shown.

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
