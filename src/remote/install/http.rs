//! HTTP with bounded retries, service discovery, and tokens that go only to their own host.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use url::Url;

use super::error::{Context, Error, Result, fail};
use super::settings::Settings;

/// Far above any real index, checksum list or signature.
const LARGEST_DOCUMENT: u64 = 64 << 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

/// Which secret a request may carry.
#[derive(Clone, Copy)]
pub(super) enum Login<'a> {
    Anonymous,
    /// This host's token. Only for its own URLs, and the services that it names as its own.
    Token(&'a str),
    /// The `.netrc` login for the URL's host.
    Netrc,
}

pub(super) struct Document {
    /// Where redirects ended: the base for relative URLs in the body.
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Document {
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let url = shown(&self.url);
        serde_json::from_slice(&self.body).context(format_args!("unexpected answer from {url}"))
    }

    pub(super) fn resolve(&self, reference: &str) -> Result<Url> {
        let url = shown(&self.url);
        self.url
            .join(reference)
            .context(format_args!("invalid URL in the answer from {url}"))
    }
}

pub(super) struct Http {
    settings: Arc<Settings>,
    /// Built on first use: loading the system's certificates is wasted on an offline run.
    client: OnceLock<Result<reqwest::blocking::Client>>,
    discovered: Mutex<BTreeMap<String, BTreeMap<String, Url>>>,
}

enum Failure {
    Passing(Error, Option<Duration>),
    Final(Error),
}

impl Http {
    pub(super) fn new(settings: Arc<Settings>) -> Http {
        Http {
            settings,
            client: OnceLock::new(),
            discovered: Mutex::default(),
        }
    }

    /// The base URL of a host's service, such as `providers.v1`.
    pub(super) fn service(&self, host: &str, id: &str) -> Result<Url> {
        let found = match self.settings.hosts.get(host) {
            Some(services) => services.get(id).cloned(),
            None => {
                let mut discovered = self.discovered.lock();
                if !discovered.contains_key(host) {
                    discovered.insert(host.to_owned(), self.discover(host)?);
                }
                discovered[host].get(id).cloned()
            }
        };
        found.ok_or_else(|| Error::new(format!("the host {host} does not offer the service {id}")))
    }

    fn discover(&self, host: &str) -> Result<BTreeMap<String, Url>> {
        let url = Url::parse(&format!("https://{host}/.well-known/terraform.json"));
        let url = url.context(format_args!("invalid host {host:?}"))?;
        let Some(document) = self.find(&url, Login::Token(host))? else {
            return Ok(BTreeMap::new());
        };
        let services: BTreeMap<String, serde_json::Value> = document.json()?;
        let resolve = |(id, location): (String, serde_json::Value)| {
            Some((id, document.resolve(location.as_str()?).ok()?))
        };
        Ok(services.into_iter().filter_map(resolve).collect())
    }

    /// Fetches a small document, or `None` if the server has none.
    pub(super) fn find(&self, url: &Url, login: Login<'_>) -> Result<Option<Document>> {
        self.retrying(url, login, |response| {
            let (url, headers) = (response.url().clone(), response.headers().clone());
            let mut body = Vec::new();
            let read = response.take(LARGEST_DOCUMENT).read_to_end(&mut body);
            read.map_err(|error| interrupted(&url, error))?;
            Ok(Document { url, headers, body })
        })
    }

    pub(super) fn get(&self, url: &Url, login: Login<'_>) -> Result<Document> {
        self.find(url, login)?.ok_or_else(|| not_found(url))
    }

    /// Streams to a file, telling `progress` the bytes so far and the total where it is known.
    pub(super) fn download(
        &self,
        url: &Url,
        login: Login<'_>,
        to: &Path,
        progress: &dyn Fn(u64, Option<u64>),
    ) -> Result<()> {
        let saved = self.retrying(url, login, |mut response| {
            let mut file = File::create(to)
                .cannot("write", to)
                .map_err(Failure::Final)?;
            let (mut received, total) = (0, response.content_length());
            let mut buffer = vec![0; 128 * 1024];
            loop {
                progress(received, total);
                let length = response
                    .read(&mut buffer)
                    .map_err(|e| interrupted(url, e))?;
                if length == 0 {
                    return Ok(());
                }
                file.write_all(&buffer[..length])
                    .cannot("write", to)
                    .map_err(Failure::Final)?;
                received += length as u64;
            }
        });
        saved?.ok_or_else(|| not_found(url))
    }

    fn retrying<T>(
        &self,
        url: &Url,
        login: Login<'_>,
        read: impl Fn(Response) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        let mut retries = 0;
        loop {
            tracing::debug!("GET {}", shown(url));
            let sent = send(url, self.request(url, login)?);
            match sent.and_then(|response| response.map(&read).transpose()) {
                Ok(result) => return Ok(result),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing(error, _)) if retries >= self.settings.retries => {
                    fail!("{error} (attempts: {})", retries + 1)
                }
                Err(Failure::Passing(error, asked)) => {
                    tracing::warn!("{error}; trying again");
                    let backoff = Duration::from_millis(250 << retries.min(8));
                    std::thread::sleep(asked.unwrap_or(backoff).min(LONGEST_PAUSE));
                    retries += 1;
                }
            }
        }
    }

    fn request(&self, url: &Url, login: Login<'_>) -> Result<RequestBuilder> {
        let client = self
            .client
            .get_or_init(|| build_client(&self.settings))
            .clone()?;
        let request = client.get(url.clone());
        let credentials = &self.settings.credentials;
        // The client drops the header when a redirect leaves the host.
        Ok(match login {
            Login::Token(host) if is_private(url) => match credentials.token(host)? {
                Some(token) => request.bearer_auth(token),
                None => request,
            },
            Login::Netrc if url.username().is_empty() => {
                let by_name = || credentials.netrc_login(url.host_str()?);
                match credentials.netrc_login(authority(url)).or_else(by_name) {
                    Some((user, password)) => request.basic_auth(user, Some(password)),
                    None => request,
                }
            }
            _ => request,
        })
    }
}

fn build_client(settings: &Settings) -> Result<reqwest::blocking::Client> {
    let redirects = reqwest::redirect::Policy::custom(|attempt| {
        let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
        if was_secure && attempt.url().scheme() != "https" {
            attempt.error("the server redirects from HTTPS to plain HTTP")
        } else if attempt.previous().len() > 10 {
            attempt.error("too many redirects")
        } else {
            attempt.follow()
        }
    });
    let mut builder = reqwest::blocking::Client::builder()
        .user_agent(concat!("planwalk/", env!("CARGO_PKG_VERSION")))
        .timeout(settings.timeout)
        .referer(false)
        .redirect(redirects);
    // Only on Linux does the system's verifier read this variable itself.
    if let Some(path) = settings
        .certificate_file
        .as_ref()
        .filter(|_| !cfg!(target_os = "linux"))
    {
        let bundle = std::fs::read(path).cannot("read", path)?;
        let certificates = reqwest::Certificate::from_pem_bundle(&bundle).cannot("read", path)?;
        builder = builder.tls_certs_merge(certificates);
    }
    builder.build().context("cannot set up HTTPS")
}

fn send(url: &Url, request: RequestBuilder) -> Result<Option<Response>, Failure> {
    let sent = request.send().map_err(reqwest::Error::without_url);
    let lasting = sent
        .as_ref()
        .is_err_and(|error| error.is_redirect() || error.is_builder());
    let response = sent
        .context(format_args!("cannot reach {}", shown(url)))
        .map_err(|error| {
            if lasting {
                Failure::Final(error)
            } else {
                Failure::Passing(error, None)
            }
        })?;
    let status = response.status();
    let answered = || format!("the request for {} was answered with {status}", shown(url));
    match status {
        _ if status.is_success() => Ok(Some(response)),
        StatusCode::NOT_FOUND => Ok(None),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Failure::Final(Error::new(
            format!("{}; check your credentials", answered()),
        ))),
        _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            let asked = response.headers().get("retry-after");
            let seconds = asked.and_then(|value| value.to_str().ok()?.parse().ok());
            Err(Failure::Passing(
                Error::new(answered()),
                seconds.map(Duration::from_secs),
            ))
        }
        _ => Err(Failure::Final(Error::new(answered()))),
    }
}

fn interrupted(url: &Url, error: std::io::Error) -> Failure {
    Failure::Passing(
        Error::new(format!("the download of {} broke off: {error}", shown(url))),
        None,
    )
}

fn not_found(url: &Url) -> Error {
    Error::new(format!(
        "there is nothing at {} (404 Not Found)",
        shown(url)
    ))
}

/// Whether nobody else can read a request to this URL.
fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// `HOST` or `HOST:PORT`.
pub(super) fn authority(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

/// A URL without its login and query, either of which may be a secret.
pub(super) fn shown(url: &Url) -> String {
    format!("{}://{}{}", url.scheme(), authority(url), url.path())
}

/// `base` with more path segments, each escaped.
pub(super) fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
