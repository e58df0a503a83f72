//! What every crate needs from the operating system, each written once.

mod duration;
mod environment;
pub mod files;
mod huge_pages;
mod open_files;
pub mod parallel;
mod read_log;
mod runtime;
mod screen;
mod stack;

pub use duration::parse_duration;
pub(crate) use duration::parse_nanoseconds;
pub use environment::Environment;
pub use huge_pages::avoid_huge_pages;
pub use open_files::raise_open_file_limit;
pub use read_log::{FileAnswer, FileChange, FileChangeKind, Listing, ReadBy, ReadLog};
pub use runtime::{runtime, try_runtime};
pub use screen::{ScreenPause, pause_screen, set_screen_pause};
pub use stack::with_stack;
pub(crate) use stack::with_stack_of;

#[cfg(test)]
mod tests;
