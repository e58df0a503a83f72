//! Loading configurations from directories and snapshots.

mod environments;
mod modules;
mod static_errors;
