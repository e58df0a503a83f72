//! Providers: the calls that the engine makes, the plugins that answer them, and the built-in one.

mod protocol;

pub use protocol::*;
