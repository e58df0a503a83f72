//! What the network backends share: HTTP with bounded retries, cached tokens, and a runtime.

use std::error::Error;
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::blocking::{Client, ClientBuilder, Request};
use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, StatusCode, redirect};
use serde::de::DeserializeOwned;
use url::Url;

use super::Result;
use planwalk_lang::diag::Diagnostic;

pub const USER_AGENT: &str = concat!("planwalk/", env!("CARGO_PKG_VERSION"));
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// For one attempt at one request, which may carry a state of hundreds of megabytes.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

/// Runs a call of an asynchronous client library to its end.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder
            .worker_threads(1)
            .thread_name("backend")
            .enable_all()
            .build()
            .expect("a runtime can be started")
    });
    RUNTIME.block_on(future)
}

/// An error with its causes, on one line.
pub fn causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |error| (*error).source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// Without the user, password and query, any of which may be a credential.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[derive(Clone, Copy)]
pub struct Retries {
    pub count: u64,
    pub first_pause: Duration,
    pub longest_pause: Duration,
}

impl Default for Retries {
    fn default() -> Self {
        Retries {
            count: 4,
            first_pause: Duration::from_millis(500),
            longest_pause: Duration::from_secs(30),
        }
    }
}

type Configure = Box<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>;

pub struct Web {
    retries: Retries,
    configure: Configure,
    reader: OnceLock<Result<Client>>,
    writer: OnceLock<Result<Client>>,
}

impl Default for Web {
    fn default() -> Self {
        Web::new(Retries::default(), Box::new(|builder| builder))
    }
}

/// A request that can be sent more than once.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: bytes::Bytes,
}

impl Call {
    pub fn new(method: Method, url: Url) -> Self {
        Call {
            method,
            url,
            headers: HeaderMap::new(),
            body: bytes::Bytes::new(),
        }
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Result<Self> {
        let mut value = HeaderValue::from_str(value).map_err(|_| {
            Diagnostic::error("Invalid backend setting").detail(format!(
                "The value for the {name} header has a control character."
            ))
        })?;
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(self)
    }

    pub fn bearer(self, token: &str) -> Result<Self> {
        self.header("authorization", &format!("Bearer {}", token.trim()))
    }

    pub fn json(self, body: &[u8]) -> Self {
        self.body("application/json", body)
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let text = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        self.body("application/x-www-form-urlencoded", text.as_bytes())
    }

    fn body(mut self, content_type: &'static str, body: &[u8]) -> Self {
        self.headers
            .insert("content-type", HeaderValue::from_static(content_type));
        Call {
            body: bytes::Bytes::copy_from_slice(body),
            ..self
        }
    }
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    request: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Fails with `summary` unless the status is a success.
    pub fn accepted(self, summary: &str) -> Result<Self> {
        if self.status.is_success() {
            return Ok(self);
        }
        let detail = match self.explanation() {
            Some(explanation) => format!(
                "{} was answered with {}: {explanation}",
                self.request, self.status
            ),
            None => format!("{} was answered with {}.", self.request, self.status),
        };
        let denied = matches!(
            self.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        );
        let help = denied
            .then(|| "Check the backend's credentials and what they are allowed to do.".to_owned());
        Err(Diagnostic::error(summary).detail(detail).maybe_help(help))
    }

    pub fn json<T: DeserializeOwned>(self, summary: &str) -> Result<T> {
        let answer = self.accepted(summary)?;
        serde_json::from_slice(&answer.body).map_err(|_| {
            Diagnostic::error(summary).detail(format!(
                "The answer to {} has an unexpected form.",
                answer.request
            ))
        })
    }

    /// Only the fields meant for people: a whole body might echo the state.
    fn explanation(&self) -> Option<String> {
        let json: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let fields = ["/error/message", "/error_description", "/message", "/error"];
        let text = fields
            .iter()
            .find_map(|field| json.pointer(field)?.as_str())
            .or_else(|| self.header("x-ms-error-code"))?;
        Some(text.chars().take(500).collect())
    }

    fn is_transient(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 500 | 502..=504)
    }
}

impl Web {
    pub fn new(retries: Retries, configure: Configure) -> Self {
        Web {
            retries,
            configure,
            reader: OnceLock::new(),
            writer: OnceLock::new(),
        }
    }

    /// Any answer is `Ok`, once retrying has not improved it.
    pub fn send(&self, call: Call) -> Result<Answer> {
        let client = self.client(&call.method)?;
        let request = format!("{} {}", call.method, shown(&call.url));
        let mut pause = self.retries.first_pause;
        for _ in 0..self.retries.count {
            let asked = match attempt(client, &call, &request) {
                Ok(answer) if !answer.is_transient() => return Ok(answer),
                Ok(answer) => answer
                    .header(RETRY_AFTER.as_str())
                    .and_then(|seconds| seconds.parse().ok()),
                Err(_) => None,
            };
            tracing::debug!("retrying {request}");
            std::thread::sleep(
                asked
                    .map_or(pause, Duration::from_secs)
                    .min(self.retries.longest_pause),
            );
            pause = pause.saturating_mul(2);
        }
        attempt(client, &call, &request).map_err(|error| {
            Diagnostic::error("Cannot reach the backend")
                .detail(format!("{request}: {}.", causes(&error.without_url())))
        })
    }

    fn client(&self, method: &Method) -> Result<&Client> {
        // Other redirects turn a write into a GET, which would then seem to have succeeded.
        let keeping_method = || {
            redirect::Policy::custom(|next| match next.status().as_u16() {
                307 | 308 if next.previous().len() < 10 => next.follow(),
                _ => next.stop(),
            })
        };
        let (slot, policy) = match *method {
            Method::GET => (&self.reader, redirect::Policy::default()),
            _ => (&self.writer, keeping_method()),
        };
        let build = || {
            let builder = Client::builder()
                .user_agent(USER_AGENT)
                .connect_timeout(CONNECT_TIMEOUT)
                .timeout(REQUEST_TIMEOUT);
            (self.configure)(builder.redirect(policy))
                .build()
                .map_err(|error| {
                    Diagnostic::error("Cannot set up the backend's connection")
                        .detail(causes(&error))
                })
        };
        slot.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

fn attempt(client: &Client, call: &Call, description: &str) -> reqwest::Result<Answer> {
    let mut request = Request::new(call.method.clone(), call.url.clone());
    *request.headers_mut() = call.headers.clone();
    if !matches!(call.method, Method::GET | Method::HEAD | Method::DELETE) || !call.body.is_empty()
    {
        request
            .headers_mut()
            .insert("content-length", call.body.len().into());
        *request.body_mut() = Some(call.body.clone().into());
    }
    let response = client.execute(request)?;
    let (status, headers) = (response.status(), response.headers().clone());
    Ok(Answer {
        status,
        headers,
        body: response.bytes()?.into(),
        request: description.to_owned(),
    })
}

pub fn parse_url(text: &str, what: &str) -> Result<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            Diagnostic::error("Invalid backend argument")
                .detail(format!("{what} must be an http or https URL."))
        })
}

/// `base` with more path segments, each escaped as a whole.
pub fn below<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// An access token, and how long it lasts.
pub struct Token {
    pub text: String,
    pub lifetime: Duration,
}

impl Token {
    /// From an OAuth 2 token response.
    pub fn from_answer(answer: Answer, summary: &str) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Grant {
            access_token: String,
            /// A number, or for Azure's managed identities a string.
            #[serde(default)]
            expires_in: serde_json::Value,
        }
        let grant: Grant = answer.json(summary)?;
        let seconds = grant
            .expires_in
            .as_u64()
            .or_else(|| grant.expires_in.as_str()?.parse().ok());
        Ok(Token {
            text: grant.access_token,
            lifetime: Duration::from_secs(seconds.unwrap_or(300)),
        })
    }
}

/// Keeps a token until shortly before it expires, because an apply can outlast several.
#[derive(Default)]
pub struct TokenCache(Mutex<Option<(Token, Instant)>>);

impl TokenCache {
    pub fn get(&self, fetch: impl FnOnce() -> Result<Token>) -> Result<String> {
        const MARGIN: Duration = Duration::from_secs(120);
        let mut slot = self.0.lock();
        match &*slot {
            Some((token, since)) if since.elapsed() + MARGIN < token.lifetime => {
                Ok(token.text.clone())
            }
            _ => Ok(slot.insert((fetch()?, Instant::now())).0.text.clone()),
        }
    }
}
