//! Google access tokens. `object_store` supplies those of keys, users and the metadata server;
//! workload identity federation and impersonation, which it lacks, are here.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use object_store::gcp::{GcpCredentialProvider, GoogleCloudStorageBuilder};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::backend::Result;
use crate::backend::settings::Arguments;
use crate::backend::web::{self, Call, Token, TokenCache, Web, block_on, causes};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::files::failed;

const SUMMARY: &str = "Cannot get a Google access token";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

pub enum Credentials {
    Fixed(String),
    Library(GcpCredentialProvider),
    Federated(Box<ExternalAccount>, TokenCache),
    Impersonated {
        source: Box<Credentials>,
        url: String,
        delegates: Vec<String>,
        cache: TokenCache,
    },
}

#[derive(Deserialize)]
pub struct ExternalAccount {
    audience: String,
    subject_token_type: String,
    token_url: String,
    credential_source: SubjectSource,
}

#[derive(Deserialize)]
struct SubjectSource {
    file: Option<String>,
    url: Option<String>,
    /// Present for AWS, whose `url` gives no subject token.
    environment_id: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    format: Json,
}

fn unusable(reason: impl Into<String>) -> Diagnostic {
    Diagnostic::error(SUMMARY).detail(reason)
}

impl Credentials {
    pub fn new(arguments: &Arguments<'_>) -> Result<Self> {
        let own = Self::own(arguments)?;
        let variables = [
            "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
        ];
        let Some(account) = arguments.text("impersonate_service_account", &variables) else {
            return Ok(own);
        };
        let name = |account: &str| {
            format!(
                "projects/-/serviceAccounts/{}",
                account.rsplit('/').next().unwrap_or(account)
            )
        };
        let delegates = arguments
            .texts("impersonate_service_account_delegates")
            .into_iter()
            .map(name)
            .collect();
        Ok(own.impersonating(
            format!(
                "https://iamcredentials.googleapis.com/v1/{}:generateAccessToken",
                name(account)
            ),
            delegates,
        ))
    }

    fn own(arguments: &Arguments<'_>) -> Result<Self> {
        if let Some(token) = arguments.text("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]) {
            return Ok(Credentials::Fixed(token.to_owned()));
        }
        let variables = [
            "GOOGLE_BACKEND_CREDENTIALS",
            "GOOGLE_CREDENTIALS",
            "GOOGLE_APPLICATION_CREDENTIALS",
        ];
        let text = match arguments.text("credentials", &variables) {
            Some(given) => arguments.file_or_text(given),
            None => match std::fs::read_to_string(
                arguments.expand_home("~/.config/gcloud/application_default_credentials.json"),
            ) {
                Ok(text) => text,
                Err(_) => return Self::from_library(GoogleCloudStorageBuilder::new()),
            },
        };
        Self::from_file(&serde_json::from_str(&text).map_err(|_| {
            arguments.invalid(
                "credentials",
                "it is neither JSON nor a readable file of JSON",
            )
        })?)
    }

    fn from_file(file: &Json) -> Result<Self> {
        let own = match file["type"].as_str().unwrap_or_default() {
            "service_account" | "authorized_user" => {
                // The library reads a user's credentials from a path only. The file is private.
                let mut copy =
                    tempfile::NamedTempFile::new().map_err(|error| unusable(error.to_string()))?;
                copy.write_all(file.to_string().as_bytes())
                    .map_err(failed(SUMMARY, copy.path()))?;
                return Self::from_library(
                    GoogleCloudStorageBuilder::new()
                        .with_application_credentials(copy.path().to_string_lossy()),
                );
            }
            "external_account" => {
                let account = serde_json::from_value(file.clone()).map_err(|error| {
                    unusable(format!("The credentials are incomplete: {error}."))
                })?;
                Credentials::Federated(account, TokenCache::default())
            }
            "impersonated_service_account" => Self::from_file(&file["source_credentials"])?,
            other => {
                return Err(unusable(format!(
                    "Credentials of the type {other:?} are not supported."
                )));
            }
        };
        Ok(match file["service_account_impersonation_url"].as_str() {
            Some(url) => own.impersonating(
                url.to_owned(),
                serde_json::from_value(file["delegates"].clone()).unwrap_or_default(),
            ),
            None => own,
        })
    }

    fn from_library(builder: GoogleCloudStorageBuilder) -> Result<Self> {
        let retries = object_store::RetryConfig {
            max_retries: 3,
            ..Default::default()
        };
        let store = builder
            .with_bucket_name("unused")
            .with_retry(retries)
            .build()
            .map_err(|error| unusable(causes(&error)))?;
        Ok(Credentials::Library(store.credentials().clone()))
    }

    fn impersonating(self, url: String, delegates: Vec<String>) -> Self {
        Credentials::Impersonated {
            source: Box::new(self),
            url,
            delegates,
            cache: TokenCache::default(),
        }
    }

    pub fn token(&self, web: &Web) -> Result<String> {
        match self {
            Credentials::Fixed(token) => Ok(token.clone()),
            Credentials::Library(provider) => block_on(provider.get_credential())
                .map(|token| token.bearer.clone())
                .map_err(|error| {
                    unusable(causes(&error)).help(
                        "Run `gcloud auth application-default login`, or set GOOGLE_CREDENTIALS.",
                    )
                }),
            Credentials::Federated(account, cache) => cache.get(|| account.exchange(web)),
            Credentials::Impersonated {
                source,
                url,
                delegates,
                cache,
            } => cache.get(|| {
                #[derive(Deserialize)]
                #[serde(rename_all = "camelCase")]
                struct Grant {
                    access_token: String,
                }
                let body = json!({ "scope": [SCOPE], "delegates": delegates, "lifetime": "3600s" })
                    .to_string();
                let call = Call::new(Method::POST, web::parse_url(url, "The impersonation URL")?)
                    .json(body.as_bytes());
                let grant: Grant = web.send(call.bearer(&source.token(web)?)?)?.json(SUMMARY)?;
                Ok(Token {
                    text: grant.access_token,
                    lifetime: Duration::from_secs(3600),
                })
            }),
        }
    }
}

impl ExternalAccount {
    /// RFC 8693's token exchange, as Google's AIP-4117 uses it.
    fn exchange(&self, web: &Web) -> Result<Token> {
        let call = Call::new(Method::POST, web::parse_url(&self.token_url, "token_url")?).form(&[
            (
                "grant_type",
                "urn:ietf:params:oauth:grant-type:token-exchange",
            ),
            (
                "requested_token_type",
                "urn:ietf:params:oauth:token-type:access_token",
            ),
            ("audience", &self.audience),
            ("scope", SCOPE),
            ("subject_token_type", &self.subject_token_type),
            ("subject_token", self.credential_source.read(web)?.trim()),
        ]);
        Token::from_answer(web.send(call)?, SUMMARY)
    }
}

impl SubjectSource {
    fn read(&self, web: &Web) -> Result<String> {
        let bytes = match (&self.file, &self.url, &self.environment_id) {
            (Some(path), _, _) => std::fs::read(path).map_err(failed(SUMMARY, path.as_ref()))?,
            (None, Some(url), None) => {
                let mut call =
                    Call::new(Method::GET, web::parse_url(url, "The credential source")?);
                let headers = self.headers.iter().map(|(name, value)| {
                    Some((name.parse::<http::HeaderName>().ok()?, value.parse().ok()?))
                });
                call.headers = headers
                    .collect::<Option<_>>()
                    .ok_or_else(|| unusable("The credential source has an invalid header."))?;
                web.send(call)?.accepted(SUMMARY)?.body
            }
            _ => {
                return Err(unusable(
                    "Only a file or a URL is supported as an external account's credential source.",
                ));
            }
        };
        let Some(field) = self.format["subject_token_field_name"].as_str() else {
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        };
        let json: Json = serde_json::from_slice(&bytes).unwrap_or_default();
        json[field]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| unusable(format!("The credential source gave no {field:?}.")))
    }
}
