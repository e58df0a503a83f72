//! What every crate needs from the operating system, each written once.

mod duration;
mod environment;
pub mod files;
mod runtime;

pub use duration::parse_duration;
pub use environment::Environment;
pub use runtime::runtime;
