//! Providers: the calls that the engine makes, the plugins that answer them, and the built-in one.

mod builtin;
mod log;
mod options;
mod plugin;
mod pool;
mod protocol;
mod registry;
mod sharing;
#[cfg(test)]
mod tests;

pub(crate) use builtin::remote_state_type;
pub use builtin::{RemoteOutputs, RemoteStateReader};
pub(crate) use log::{LogLine, LogSink};
pub use options::{Connecting, Options, Refusal, StartTls, Stream, TerminalLender, TerminalLoan};
pub use plugin::RunningProviders;
pub use protocol::*;
pub use registry::Providers;
pub use sharing::SharedProviders;
