//! The `http` backend: one state at a URL, with optional lock and unlock URLs.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use planwalk_lang::diag::{Code, Diagnostic};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};
use url::Url;

use super::arguments::Arguments;
use super::rest::{CheckedResponse, parse_url};
use super::settings::Kind;
use super::settings::Shape::{Count, Flag, Text, TextMap};
use super::{Backend, DEFAULT_WORKSPACE, LockError, LockInfo, LockStatus, Result, Store};
use crate::http::{self, Client, ClientSettings, Identity, Request, Response, Retries, Trust};

pub(crate) static KIND: Kind = Kind {
    name: "http",
    arguments: &[
        ("address", Text),
        ("client_ca_certificate_pem", Text),
        ("client_certificate_pem", Text),
        ("client_private_key_pem", Text),
        ("lock_address", Text),
        ("lock_method", Text),
        ("password", Text),
        ("retry_max", Count),
        ("retry_wait_max", Count),
        ("retry_wait_min", Count),
        ("skip_cert_verification", Flag),
        ("unlock_address", Text),
        ("unlock_method", Text),
        ("update_method", Text),
        ("username", Text),
    ],
    opentofu_arguments: &[("headers", TextMap)],
    refused: &[],
    place: |arguments, workspace| {
        check_default(workspace)?;
        let address = arguments.required("address", &["TF_HTTP_ADDRESS"])?;
        Ok(location(&parse_url(address, "address")?))
    },
    placed_by: &["address"],
    open: |arguments| {
        Ok(Box::new(Http {
            server: Arc::new(Server::new(arguments)?),
            lock_id: None,
            is_lock_refused: false,
        }))
    },
};

struct Server {
    client: Client,
    headers: HeaderMap,
    login: Option<(String, String)>,
    update: Request,
    lock: Option<Request>,
    unlock: Option<Request>,
}

#[derive(Clone)]
struct Http {
    server: Arc<Server>,
    lock_id: Option<String>,
    is_lock_refused: bool,
}

impl Server {
    fn new(arguments: &Arguments<'_>) -> Result<Self> {
        let text =
            |name: &str| arguments.text(name, &[&format!("TF_HTTP_{}", name.to_uppercase())]);
        let request = |address: &str, method: &str, default: &str| -> Result<Option<Request>> {
            let Some(url) = text(address) else {
                return Ok(None);
            };
            let method = text(method)
                .unwrap_or(default)
                .parse()
                .map_err(|error| arguments.invalid(method, error))?;
            Ok(Some(Request::new(method, parse_url(url, address)?)))
        };
        let header = |(name, value): (&str, &str)| {
            Some((
                name.parse::<HeaderName>().ok()?,
                HeaderValue::from_str(value).ok()?,
            ))
        };
        let headers = arguments
            .map("headers")
            .into_iter()
            .map(header)
            .collect::<Option<HeaderMap>>();
        Ok(Server {
            client: connect(arguments, &text)?,
            headers: headers
                .ok_or_else(|| arguments.invalid("headers", "one of them is not a valid header"))?,
            login: text("username").map(|name| {
                (
                    name.to_owned(),
                    text("password").unwrap_or_default().to_owned(),
                )
            }),
            update: request("address", "update_method", "POST")?
                .ok_or_else(|| arguments.missing("address", &["TF_HTTP_ADDRESS"]))?,
            lock: request("lock_address", "lock_method", "LOCK")?,
            unlock: request("unlock_address", "unlock_method", "UNLOCK")?,
        })
    }

    fn send(&self, mut request: Request, body: Option<&[u8]>) -> Result<Response> {
        request.headers = self.headers.clone();
        if let Some((name, password)) = &self.login {
            request = request.basic_auth(name, password)?;
        }
        if let Some(body) = body {
            request = request
                .json(body)
                .header("content-md5", &BASE64_STANDARD.encode(Md5::digest(body)))?;
        }
        Ok(self.client.send(request)?)
    }

    fn address(&self) -> &Url {
        &self.update.url
    }
}

fn connect<'a>(
    arguments: &Arguments<'a>,
    text: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Client> {
    let count = |name: &str, default| {
        Ok::<_, Diagnostic>(
            arguments
                .count(name, &[&format!("TF_HTTP_{}", name.to_uppercase())])?
                .unwrap_or(default),
        )
    };
    let retries = Retries {
        count: count("retry_max", 2)?,
        first_pause: Duration::from_secs(count("retry_wait_min", 1)?),
        longest_pause: Duration::from_secs(count("retry_wait_max", 30)?),
    };
    let authorities = text("client_ca_certificate_pem").map(|pem| {
        http::read_certificates(pem.as_bytes())
            .map_err(|reason| arguments.invalid("client_ca_certificate_pem", reason))
    });
    let authorities = authorities.transpose()?;
    let identity = match (
        text("client_certificate_pem"),
        text("client_private_key_pem"),
    ) {
        (None, None) => None,
        (Some(certificate), Some(key)) => Some(
            Identity::from_pem(certificate.as_bytes(), key.as_bytes())
                .map_err(|reason| arguments.invalid("client_certificate_pem", reason))?,
        ),
        _ => {
            return Err(arguments.invalid(
                "client_certificate_pem",
                "it and client_private_key_pem go together",
            ));
        }
    };
    let trust = match authorities {
        _ if arguments.enabled("skip_cert_verification", &[]) => Trust::Anyone,
        Some(authorities) => Trust::Only(authorities),
        None => Trust::System,
    };
    let settings = ClientSettings {
        retries,
        trust,
        identity,
        ..ClientSettings::default()
    };
    Ok(Client::new(arguments.environment, settings))
}

impl Backend for Http {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn supports_workspaces(&self) -> bool {
        false
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        check_default(workspace)?;
        Ok(Box::new(self.clone()))
    }
}

fn check_default(workspace: &str) -> Result<()> {
    if workspace != DEFAULT_WORKSPACE {
        return Err(Diagnostic::error("The http backend has no workspaces")
            .detail(format!(
                "It holds one state, so {workspace:?} cannot be used."
            ))
            .help("Use the default workspace, and another address for each state."));
    }
    Ok(())
}

fn location(address: &Url) -> String {
    // Some servers tell states apart by the query, which may also hold a token.
    let query = address
        .query()
        .map(|query| format!("?<{:08x}>", crc32fast::hash(query.as_bytes())));
    http::shown(address) + &query.unwrap_or_default()
}

fn is_locked(response: &Response) -> bool {
    matches!(response.status, StatusCode::CONFLICT | StatusCode::LOCKED)
}

impl Http {
    /// It is `Held` if the server says that this run has it already, and `Regained` if it is granted.
    fn ask_for_lock(&mut self, info: &LockInfo) -> Result<LockStatus, LockError> {
        let Some(request) = self.server.lock.clone() else {
            return Ok(LockStatus::Held);
        };
        let response = self
            .server
            .send(request, Some(info.to_json("").as_bytes()))?;
        let status = if is_locked(&response) {
            info.check_is_holder(LockInfo::parse(&response.body))?;
            LockStatus::Held
        } else {
            response.accepted("Error acquiring the state lock")?;
            LockStatus::Regained
        };
        self.lock_id = Some(info.id.clone());
        self.is_lock_refused = false;
        Ok(status)
    }
}

impl Store for Http {
    fn location(&self) -> String {
        location(self.server.address())
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        let response = self.server.send(
            Request::new(Method::GET, self.server.address().clone()),
            None,
        )?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        Ok(Some(response.accepted("Cannot read the state")?.body))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut request = self.server.update.clone();
        if let Some(id) = &self.lock_id {
            request = request.query("ID", id);
        }
        let response = self.server.send(request, Some(bytes))?;
        // The protocol has no way to ask about a lock, so only a refused write tells that it is lost.
        self.is_lock_refused = self.lock_id.is_some() && is_locked(&response);
        match response.accepted("Cannot write the state") {
            Ok(_) => Ok(()),
            Err(error) if self.is_lock_refused => Err(error.code(Code::StateLost)),
            Err(error) => Err(error),
        }
    }

    fn delete(&mut self) -> Result<()> {
        let request = Request::new(Method::DELETE, self.server.address().clone());
        self.server
            .send(request, None)?
            .accepted("Cannot delete the state")
            .map(drop)
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        self.ask_for_lock(info).map(drop)
    }

    fn has_lock(&self) -> bool {
        self.server.lock.is_some()
    }

    fn check_lock(&self, _: &LockInfo) -> Result<LockStatus> {
        if self.is_lock_refused {
            return Ok(LockStatus::Lost);
        }
        Ok(LockStatus::Held)
    }

    /// Asking for the lock again names its holder. A refusal that names nobody tells nothing.
    fn confirm_lock(&mut self, info: &LockInfo) -> Result<LockStatus> {
        match self.ask_for_lock(info) {
            Ok(status) => return Ok(status),
            Err(LockError::Held(Some(_))) => self.is_lock_refused = true,
            Err(_) => {}
        }
        self.check_lock(info)
    }

    fn unlock(&mut self, info: &LockInfo) -> Result<()> {
        self.lock_id = None;
        let Some(request) = self.server.unlock.clone() else {
            return Ok(());
        };
        self.server
            .send(request, Some(info.to_json("").as_bytes()))?
            .accepted("Cannot unlock the state")
            .map(drop)
    }

    fn force_unlock(&mut self, id: &str) -> Result<()> {
        if self.server.unlock.is_none() {
            return Err(Diagnostic::error("Cannot unlock the state")
                .detail("The http backend has no unlock_address."));
        }
        self.unlock(&LockInfo {
            id: id.to_owned(),
            ..LockInfo::new("force-unlock")
        })
    }
}
