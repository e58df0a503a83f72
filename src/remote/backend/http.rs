//! The `http` backend: one state at a URL, with optional lock and unlock URLs.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Identity, Method, StatusCode};
use url::Url;

use super::settings::Shape::{Count, Flag, Text, TextMap};
use super::settings::{Arguments, Kind};
use super::web::{self, Answer, Call, Retries, Web};
use super::{Backend, DEFAULT_WORKSPACE, LockError, LockInfo, Result, Store};
use planwalk_lang::diag::Diagnostic;

pub static KIND: Kind = Kind {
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
    open: |arguments| {
        Ok(Box::new(Http {
            server: Arc::new(Server::new(arguments)?),
            lock_id: None,
        }))
    },
};

struct Server {
    web: Web,
    headers: HeaderMap,
    login: Option<(String, String)>,
    update: Call,
    lock: Option<Call>,
    unlock: Option<Call>,
}

#[derive(Clone)]
struct Http {
    server: Arc<Server>,
    lock_id: Option<String>,
}

impl Server {
    fn new(arguments: &Arguments<'_>) -> Result<Self> {
        let text =
            |name: &str| arguments.text(name, &[&format!("TF_HTTP_{}", name.to_uppercase())]);
        let call = |address: &str, method: &str, default: &str| -> Result<Option<Call>> {
            let Some(url) = text(address) else {
                return Ok(None);
            };
            let method = text(method)
                .unwrap_or(default)
                .parse()
                .map_err(|error| arguments.invalid(method, error))?;
            Ok(Some(Call::new(method, web::parse_url(url, address)?)))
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
            web: connect(arguments, &text)?,
            headers: headers
                .ok_or_else(|| arguments.invalid("headers", "one of them is not a valid header"))?,
            login: text("username").map(|name| {
                (
                    name.to_owned(),
                    text("password").unwrap_or_default().to_owned(),
                )
            }),
            update: call("address", "update_method", "POST")?
                .ok_or_else(|| arguments.missing("address", &["TF_HTTP_ADDRESS"]))?,
            lock: call("lock_address", "lock_method", "LOCK")?,
            unlock: call("unlock_address", "unlock_method", "UNLOCK")?,
        })
    }

    fn send(&self, mut call: Call, body: Option<&[u8]>) -> Result<Answer> {
        call.headers = self.headers.clone();
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let in_url = Some(&call.url).filter(|url| !url.username().is_empty());
        let in_url = in_url.map(|url| {
            (
                decode(url.username()),
                decode(url.password().unwrap_or_default()),
            )
        });
        if let Some((name, password)) = self.login.clone().or(in_url) {
            call = call.header(
                "authorization",
                &format!(
                    "Basic {}",
                    BASE64_STANDARD.encode(format!("{name}:{password}"))
                ),
            )?;
            let _ = (call.url.set_username(""), call.url.set_password(None));
        }
        if let Some(body) = body {
            call = call
                .json(body)
                .header("content-md5", &BASE64_STANDARD.encode(Md5::digest(body)))?;
        }
        self.web.send(call)
    }

    fn address(&self) -> &Url {
        &self.update.url
    }
}

fn connect<'a>(arguments: &Arguments<'a>, text: &dyn Fn(&str) -> Option<&'a str>) -> Result<Web> {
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
        let found = Certificate::from_pem_bundle(pem.as_bytes())
            .ok()
            .filter(|all| !all.is_empty());
        found.ok_or_else(|| {
            arguments.invalid(
                "client_ca_certificate_pem",
                "it holds no certificate in PEM form",
            )
        })
    });
    let authorities = authorities.transpose()?;
    let identity = match (
        text("client_certificate_pem"),
        text("client_private_key_pem"),
    ) {
        (None, None) => None,
        (Some(certificate), Some(key)) => Some(
            Identity::from_pem(format!("{certificate}\n{key}").as_bytes()).map_err(|error| {
                arguments.invalid("client_certificate_pem", web::causes(&error))
            })?,
        ),
        _ => {
            return Err(arguments.invalid(
                "client_certificate_pem",
                "it and client_private_key_pem go together",
            ));
        }
    };
    let trusting = arguments.enabled("skip_cert_verification", &[]);
    Ok(Web::new(
        retries,
        Box::new(move |mut builder| {
            if let Some(authorities) = authorities.clone() {
                builder = builder.tls_certs_only(authorities);
            }
            if let Some(identity) = identity.clone() {
                builder = builder.identity(identity);
            }
            builder.tls_danger_accept_invalid_certs(trusting)
        }),
    ))
}

impl Backend for Http {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn supports_workspaces(&self) -> bool {
        false
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        if workspace != DEFAULT_WORKSPACE {
            return Err(Diagnostic::error("The http backend has no workspaces")
                .detail(format!(
                    "It holds one state, so {workspace:?} cannot be used."
                ))
                .help("Use the default workspace, and another address for each state."));
        }
        Ok(Box::new(self.clone()))
    }
}

impl Store for Http {
    fn location(&self) -> String {
        // Some servers tell states apart by the query, which may also hold a token.
        let query = self
            .server
            .address()
            .query()
            .map(|query| format!("?<{:08x}>", crc32fast::hash(query.as_bytes())));
        web::shown(self.server.address()) + &query.unwrap_or_default()
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let answer = self
            .server
            .send(Call::new(Method::GET, self.server.address().clone()), None)?;
        if answer.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        Ok(Some(answer.accepted("Cannot read the state")?.body))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut call = self.server.update.clone();
        if let Some(id) = &self.lock_id {
            call = call.query("ID", id);
        }
        self.server
            .send(call, Some(bytes))?
            .accepted("Cannot write the state")
            .map(drop)
    }

    fn delete(&mut self) -> Result<()> {
        let call = Call::new(Method::DELETE, self.server.address().clone());
        self.server
            .send(call, None)?
            .accepted("Cannot delete the state")
            .map(drop)
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let Some(call) = self.server.lock.clone() else {
            return Ok(());
        };
        let answer = self.server.send(call, Some(info.to_json("").as_bytes()))?;
        if matches!(answer.status, StatusCode::CONFLICT | StatusCode::LOCKED) {
            info.is_holder(LockInfo::parse(&answer.body))?;
        } else {
            answer.accepted("Error acquiring the state lock")?;
        }
        self.lock_id = Some(info.id.clone());
        Ok(())
    }

    fn unlock(&mut self, info: &LockInfo) -> Result<()> {
        self.lock_id = None;
        let Some(call) = self.server.unlock.clone() else {
            return Ok(());
        };
        self.server
            .send(call, Some(info.to_json("").as_bytes()))?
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
