//! The full-screen app: a shell that owns the terminal, and the screens that it shows.

mod abbreviate;
mod browser;
mod full_screen;
mod help;
pub mod keymap;
mod labels;
mod layout;
mod legend;
mod live;
mod panels;
mod panics;
mod request;
pub mod review;
mod screen;
pub mod settings;
mod shell;
mod stages;
mod terminal;
mod text_field;
mod theme;
mod themed;
mod tree;
mod tree_with_detail;

pub use browser::StateBrowser;
pub use full_screen::show;
pub use keymap::Action;
pub(crate) use keymap::Keymap;
pub use live::{Capabilities, Live};
pub use request::{Decision, Interrupt, Request, Response, ShellEffect};
pub use screen::{Header, Input, Screen};
pub(crate) use screen::{Hint, ScreenContext};
pub use settings::Settings;
pub use shell::Shell;
pub use stages::App;
pub use terminal::{TerminalEvent, is_usable as terminal_is_usable, restore as restore_terminal};
pub use theme::Theme;
