//! How providers are run.

use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};

use super::RemoteStateReader;
use planwalk_lang::addr;
use planwalk_lang::system::Environment;

#[derive(Clone)]
pub struct Options {
    /// Schemas are kept in a folder under it.
    pub cache_dir: Option<PathBuf>,
    pub is_cache_read_only: bool,
    /// Plugins start in this directory with these variables. The paths of their executables and of
    /// the cache may be relative to it.
    pub environment: Environment,
    /// Serves `terraform_remote_state`, which is an error without it.
    pub remote_states: Option<Arc<dyn RemoteStateReader>>,
    /// Without it, a plugin that answers only with TLS cannot be used.
    pub tls: Option<StartTls>,
    /// Present if there is a terminal on which a plugin's programs could ask a question.
    pub terminal: Option<Arc<dyn TerminalLender>>,
}

impl Options {
    /// Options with no schema cache, remote states, TLS or terminal.
    pub fn new(environment: Environment) -> Self {
        Self {
            cache_dir: None,
            is_cache_read_only: false,
            environment,
            remote_states: None,
            tls: None,
            terminal: None,
        }
    }
}

/// A connection to a plugin.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Starts TLS on a connection, and accepts only the server that has this DER certificate.
pub type StartTls = fn(Box<dyn Stream>, Vec<u8>) -> Connecting;

pub type Connecting = Pin<Box<dyn Future<Output = io::Result<Box<dyn Stream>>> + Send>>;

pub trait TerminalLender: Send + Sync {
    /// Gives the terminal to a provider's process group, which is stopped, and continues it.
    fn lend(&self, provider: &addr::Provider, group: i32)
    -> Result<Box<dyn TerminalLoan>, Refusal>;
}

/// When a terminal that was not lent may be had.
pub enum Refusal {
    NotYet,
    Never,
}

/// Dropping it takes the terminal back.
pub trait TerminalLoan: Send {
    /// Called several times a second, to keep the terminal usable.
    fn tend(&self);

    /// Whether the person at the terminal has asked for it back.
    fn is_recalled(&mut self) -> bool;
}
