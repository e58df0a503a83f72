//! OAuth 2 access tokens, and keeping them until they expire.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Result;
use super::rest::CheckedResponse;
use crate::http::Response;

/// An access token, and how long it lasts.
pub(crate) struct Token {
    pub text: String,
    pub lifetime: Duration,
}

impl Token {
    /// From an OAuth 2 token response.
    pub(crate) fn from_response(response: Response, summary: &str) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Grant {
            access_token: String,
            /// A number, or for Azure's managed identities a string.
            #[serde(default)]
            expires_in: serde_json::Value,
        }
        let grant: Grant = response.json(summary)?;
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
pub(crate) struct TokenCache(Mutex<Option<(Token, Instant)>>);

impl TokenCache {
    pub(crate) fn get(&self, fetch: impl FnOnce() -> Result<Token>) -> Result<String> {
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
