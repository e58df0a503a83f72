//! Loading configurations from directories and snapshots.

mod modules;
mod static_errors;
