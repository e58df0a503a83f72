//! A run for a pull request, within a budget of bytes.

mod account;
mod errors;
mod estate;
mod plan;
mod quoting;
mod report;
mod rounds;

pub use account::Account;
pub use report::{DEFAULT_LIMIT, Outcome, Place, Report, Task};
pub use rounds::AppliedRound;
