//! The syntax of the command line, whatever the commands are.

pub(crate) mod go_flags;
pub(crate) mod help;
mod ignored;
pub(crate) mod manual;
mod unsupported;
