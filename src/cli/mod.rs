//! The command line: the only layer that reads the process's arguments, directory and variables.
//!
//! From the bottom up, each folder uses only those before it:
//!
//! | Folder | Job |
//! |---|---|
//! | `syntax` | Go's flag syntax on top of clap, help and usage errors |
//! | `flags` | the flags that several commands take |
//! | `term` | streams, prompts, colour, signals, the Markdown file, and whether the full screen is wanted |
//! | `telemetry` | logs and traces |
//! | `project_file` | finding and reading `planwalk.toml` |
//! | `project` | one directory's configuration, providers and state; it never prints or asks |
//! | `estate` | the root modules below a directory, and the links between them; it never prints or asks |
//! | `user_files` | what is kept for each workspace in the user's own directories |
//! | `history` | keeping applies, and listing them with those that the state remembers |
//! | `run` | the loop of plan, review and apply, with its outputs and interrupts |
//! | `shared` | steps that several commands take, such as offering `init` |
//! | `home` | what a bare `planwalk` opens above several roots |
//! | `commands` | one file for each command; none uses another |

mod commands;
mod entry;
mod estate;
mod failpoint;
mod flags;
mod history;
mod home;
mod project;
mod project_file;
mod run;
mod shared;
mod syntax;
mod telemetry;
mod term;
#[cfg(test)]
mod tests;
mod user_files;

pub use entry::main;
