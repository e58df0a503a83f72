//! The person or pipeline that runs a command: streams, prompts, colour, the full screen's
//! settings, signals and the exit status.

mod exit;
pub(crate) mod json_messages;
mod lender;
mod markdown_file;
mod prompt;
mod protection;
mod screen;
pub(crate) mod signals;
mod streams;
mod terminal;

pub(crate) use exit::Failure;
pub(crate) use exit::{CommandResult, Exit};
pub(crate) use lender::terminal_lender;
pub(crate) use markdown_file::MarkdownFile;
pub(crate) use prompt::{agree, ask, ask_secret, confirm};
pub(crate) use screen::{cannot_use_terminal, show_screen};
pub(crate) use streams::{eprint, print_json, print_json_line, write_error};
pub(crate) use streams::{print, println};
pub(crate) use terminal::Terminal;
