//! The syntax of the command line, whatever the commands are.

pub mod go_flags;
pub mod help;
mod unsupported;
