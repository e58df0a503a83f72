//! Requests and responses.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use url::Url;

use super::{Error, Failure, shown};

const FORM_TYPE: &str = "application/x-www-form-urlencoded";

/// A request that can be sent more than once.
#[derive(Clone)]
pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub(crate) fn new(method: Method, url: Url) -> Self {
        Request {
            method,
            url,
            headers: HeaderMap::new(),
            body: Bytes::new(),
        }
    }

    /// Converts a request that a library has built.
    pub(crate) fn from_parts(
        parts: ::http::request::Parts,
        body: Bytes,
    ) -> Result<Self, url::ParseError> {
        Ok(Request {
            method: parts.method,
            url: Url::parse(&parts.uri.to_string())?,
            headers: parts.headers,
            body,
        })
    }

    pub(crate) fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Result<Self, Error> {
        let Ok(mut value) = HeaderValue::from_str(value) else {
            return Err(self.failed(Failure::InvalidHeader(name), 0));
        };
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(self)
    }

    pub(crate) fn bearer(self, token: &str) -> Result<Self, Error> {
        self.header("authorization", &format!("Bearer {}", token.trim()))
    }

    pub(crate) fn basic_auth(self, user: &str, password: &str) -> Result<Self, Error> {
        let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.header("authorization", &format!("Basic {login}"))
    }

    pub(crate) fn json(self, body: &[u8]) -> Self {
        self.with_body("application/json", body)
    }

    pub(crate) fn form(self, fields: &[(&str, &str)]) -> Self {
        let text = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        self.with_body(FORM_TYPE, text.as_bytes())
    }

    pub(crate) fn is_form(&self) -> bool {
        self.headers
            .get(CONTENT_TYPE)
            .is_some_and(|value| value.as_bytes().starts_with(FORM_TYPE.as_bytes()))
    }

    fn with_body(mut self, content_type: &'static str, body: &[u8]) -> Self {
        self.headers
            .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        self.body = Bytes::copy_from_slice(body);
        self
    }

    /// Moves a login from the URL to a header, where the redirect policy governs it. A header that
    /// is already set wins.
    pub(super) fn with_login_in_header(mut self) -> Result<Self, Error> {
        if self.url.username().is_empty() && self.url.password().is_none() {
            return Ok(self);
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = decode(self.url.username());
        let password = decode(self.url.password().unwrap_or_default());
        // These fail only for a URL without a host, which has no login.
        let _ = self.url.set_username("");
        let _ = self.url.set_password(None);
        if self.headers.contains_key(AUTHORIZATION) {
            return Ok(self);
        }
        self.basic_auth(&user, &password)
    }

    /// Names the request in messages, without its credentials.
    pub(super) fn description(&self) -> String {
        format!("{} {}", self.method, shown(&self.url))
    }

    pub(super) fn failed(&self, failure: Failure, attempts: u64) -> Error {
        Error {
            method: self.method.clone(),
            url: shown(&self.url),
            attempts,
            failure,
        }
    }
}

pub(crate) struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Empty after a download, whose body goes to a file.
    pub body: Vec<u8>,
    /// Where the redirects ended. Relative URLs in the body start here.
    pub url: Url,
    /// The method and the URL that were asked for, without credentials.
    pub request: String,
    pub attempts: u64,
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
