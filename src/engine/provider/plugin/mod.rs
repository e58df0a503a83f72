//! Providers that are programs of their own, reached over gRPC protocol 5 or 6.

mod cache;
mod calls;
mod codec;
mod endpoint;
mod exchange;
mod functions;
mod guard;
mod host;
mod launch;
mod output;
mod process;
mod questions;
mod running;
mod schemas;

pub(super) use calls::Plugin;
pub(super) use host::{Host, Source};
pub(super) use process::Process;
pub use running::RunningProviders;
