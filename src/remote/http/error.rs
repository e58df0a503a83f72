//! Why a request got no usable response. A response with an error status is not an error here.

use std::io;
use std::time::Duration;

use reqwest::Method;

#[derive(Debug, thiserror::Error)]
#[error("{method} {url}")]
pub struct Error {
    pub method: Method,
    /// Without its login and query.
    pub url: String,
    pub attempts: u64,
    #[source]
    pub failure: Failure,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The proxy or certificate settings cannot be used.
    #[error("{0}")]
    Setup(String),
    #[error("the value for the {0} header has a control character")]
    InvalidHeader(&'static str),
    #[error(transparent)]
    InvalidRequest(reqwest::Error),
    #[error(transparent)]
    Connection(reqwest::Error),
    #[error("tcp timeout: timed out after {} seconds of silence", .0.as_secs())]
    TimedOut(Duration),
    #[error("the response broke off")]
    Interrupted(#[source] reqwest::Error),
    #[error("the response is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the server redirects from HTTPS to plain HTTP")]
    InsecureRedirect,
    #[error("the server redirects to something that is not an HTTP URL")]
    InvalidRedirect,
    #[error("too many redirects")]
    TooManyRedirects,
    /// The download could not be written to its file.
    #[error(transparent)]
    Write(io::Error),
}
