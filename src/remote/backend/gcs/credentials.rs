//! Chooses the Google credentials that the backend's arguments and variables ask for.

use planwalk_lang::system::Environment;
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::token_sources::{
    self, AuthorizedUser, ExternalAccount, LIFETIME, SCOPE, SUMMARY, ServiceAccount, unusable,
};
use crate::backend::Result;
use crate::backend::arguments::Arguments;
use crate::backend::rest::{CheckedResponse, parse_url};
use crate::backend::token::{Token, TokenCache};
use crate::http::{Client, Request};

pub(crate) struct Credentials {
    environment: Environment,
    source: Source,
    cache: TokenCache,
}

enum Source {
    AccessToken(String),
    ServiceAccount(ServiceAccount),
    User(AuthorizedUser),
    Federated(Box<ExternalAccount>),
    MetadataServer,
    Impersonated {
        caller: Box<Source>,
        url: String,
        delegates: Vec<String>,
    },
}

impl Credentials {
    pub(crate) fn new(arguments: &Arguments<'_>) -> Result<Self> {
        Ok(Credentials {
            environment: arguments.environment.clone(),
            source: Source::new(arguments)?,
            cache: TokenCache::default(),
        })
    }

    pub(crate) fn token(&self, client: &Client) -> Result<String> {
        self.cache
            .get(|| self.source.token(client, &self.environment))
    }
}

impl Source {
    fn new(arguments: &Arguments<'_>) -> Result<Self> {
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
            return Ok(Source::AccessToken(token.to_owned()));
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
                Err(_) => return Ok(Source::MetadataServer),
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
            "service_account" => Source::ServiceAccount(decode(file)?),
            "authorized_user" => Source::User(decode(file)?),
            "external_account" => Source::Federated(decode(file)?),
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

    fn impersonating(self, url: String, delegates: Vec<String>) -> Self {
        Source::Impersonated {
            caller: Box::new(self),
            url,
            delegates,
        }
    }

    fn token(&self, client: &Client, environment: &Environment) -> Result<Token> {
        match self {
            Source::AccessToken(text) => Ok(Token {
                text: text.clone(),
                lifetime: LIFETIME,
            }),
            Source::ServiceAccount(account) => account.token(),
            Source::User(user) => user.token(client),
            Source::Federated(account) => account.token(client, environment),
            Source::MetadataServer => token_sources::from_metadata_server(environment),
            Source::Impersonated {
                caller,
                url,
                delegates,
            } => {
                #[derive(Deserialize)]
                #[serde(rename_all = "camelCase")]
                struct Grant {
                    access_token: String,
                }
                let lifetime = format!("{}s", LIFETIME.as_secs());
                let body =
                    json!({ "scope": [SCOPE], "delegates": delegates, "lifetime": lifetime });
                let request = Request::new(Method::POST, parse_url(url, "The impersonation URL")?)
                    .json(body.to_string().as_bytes())
                    .bearer(&caller.token(client, environment)?.text)?;
                let grant: Grant = client.send(request)?.json(SUMMARY)?;
                Ok(Token {
                    text: grant.access_token,
                    lifetime: LIFETIME,
                })
            }
        }
    }
}

fn decode<T: DeserializeOwned>(file: &Json) -> Result<T> {
    serde_json::from_value(file.clone())
        .map_err(|error| unusable(format!("The credentials are incomplete: {error}.")))
}
