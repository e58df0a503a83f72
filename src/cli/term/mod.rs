//! The person or pipeline that runs a command: streams, prompts, colour, the full screen's
//! settings, signals and the exit status.

mod exit;
pub mod json_messages;
mod prompt;
mod screen;
pub mod signals;
mod streams;
mod terminal;

pub use exit::{CommandResult, Exit, Failure};
pub use prompt::{ask, ask_secret, confirm};
pub use screen::show_screen;
pub use streams::{eprint, print, print_json, println, write_error};
pub use terminal::Terminal;
