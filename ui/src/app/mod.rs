//! The full-screen app: a shell that owns the terminal, and the screens that it shows.

pub mod chrome;
pub mod keymap;
pub mod review;
pub mod screen;
pub mod settings;
pub mod theme;

pub use keymap::{Action, Keymap};
pub use screen::{Context, Header, Hint, Input, Request, Screen};
pub use settings::Settings;
pub use theme::{Role, Theme};
