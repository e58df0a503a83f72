//! Why a download, a check or a file operation failed.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use planwalk_lang::diag::Diagnostic;
use reqwest::StatusCode;

use crate::causes::causes;
use crate::http;
use crate::project_path::ProjectPath;

/// The caller that knows which provider or module was at stake turns this into a diagnostic.
/// Sources are shared because one failed download fails every module call that uses it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        source: Arc<io::Error>,
    },
    /// A request got no complete response.
    #[error("cannot reach {}: {}{}", .0.url, causes(&.0.failure), attempt_count(.0.attempts))]
    Network(Arc<http::Error>),
    #[error("there is nothing at {url} (404 Not Found)")]
    NotFound { url: String },
    #[error("the request for {url} was answered with {status}; check your credentials")]
    Denied { url: String, status: StatusCode },
    #[error("the request for {url} was answered with {status}{}", attempt_count(*attempts))]
    Status {
        url: String,
        status: StatusCode,
        attempts: u64,
    },
    /// A registry, a mirror or a web page answered in a way that its protocol does not allow.
    #[error(transparent)]
    Protocol(Reason),
    /// The CLI configuration is invalid, or asks for something that planwalk lacks.
    #[error(transparent)]
    Settings(Reason),
    /// A module's address is invalid, or names nothing that can be installed.
    #[error(transparent)]
    ModuleSource(Reason),
    /// No source has a version or a package that fits.
    #[error(transparent)]
    Unavailable(Reason),
    /// A package or its archive is damaged, incomplete or unsafe to unpack.
    #[error(transparent)]
    Package(Reason),
    /// A checksum or a signature does not match, or cannot be checked.
    #[error(transparent)]
    Verification(Reason),
    /// `git` or a credentials helper failed.
    #[error(transparent)]
    Program(Reason),
    #[error(transparent)]
    S3(Reason),
}

/// A failure in words, and the error behind it if there is one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Reason {
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl From<String> for Reason {
    fn from(message: String) -> Self {
        Reason {
            message,
            source: None,
        }
    }
}

fn attempt_count(attempts: u64) -> String {
    if attempts > 1 {
        format!(" (attempts: {attempts})")
    } else {
        String::new()
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic {
        let mut detail = format!("{}.", causes(self).trim_end_matches('.'));
        // A host name or a path keeps its spelling.
        let first_word = detail.split(' ').next().unwrap_or_default();
        if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            detail[..1].make_ascii_uppercase();
        }
        Diagnostic::error(summary.into()).detail(detail)
    }
}

impl From<http::Error> for Error {
    fn from(error: http::Error) -> Self {
        Error::Network(Arc::new(error))
    }
}

/// Returns early with one of the variants that hold a [`Reason`], and a formatted message.
macro_rules! fail {
    ($variant:ident, $($argument:tt)*) => {
        return Err($crate::install::Error::$variant(format!($($argument)*).into()))
    };
}
pub(super) use fail;

pub(super) trait Context<T, E> {
    /// Wraps the error in `variant`, behind a message that says what was being attempted.
    fn context(self, variant: fn(Reason) -> Error, message: impl fmt::Display) -> Result<T>
    where
        E: std::error::Error + Send + Sync + 'static;

    /// `cannot ACTION PATH: cause`
    fn cannot(self, action: &'static str, path: &ProjectPath) -> Result<T>
    where
        E: Into<io::Error>;
}

impl<T, E> Context<T, E> for Result<T, E> {
    fn context(self, variant: fn(Reason) -> Error, message: impl fmt::Display) -> Result<T>
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        self.map_err(|error| {
            variant(Reason {
                message: message.to_string(),
                source: Some(Arc::new(error)),
            })
        })
    }

    fn cannot(self, action: &'static str, path: &ProjectPath) -> Result<T>
    where
        E: Into<io::Error>,
    {
        self.map_err(|error| Error::File {
            action,
            path: path.shown().to_owned(),
            source: Arc::new(error.into()),
        })
    }
}
