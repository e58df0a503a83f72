//! The command line, loading configurations, the commands that only read, and `test`.

mod console;
mod files;
mod flags;
mod formatting;
mod inspect;
mod mocks;
mod modules;
mod options;
mod test_runs;
mod variables;
