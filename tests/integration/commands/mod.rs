//! The command line, loading configurations, the commands that only read, and `test`.

mod files;
mod flags;
mod inspect;
mod mocks;
mod modules;
mod static_errors;
mod test_runs;
mod variables;
