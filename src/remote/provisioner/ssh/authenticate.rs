//! Logs in: with the given key, then the password, then each key of the SSH agent.

use planwalk_lang::system::Environment;
use russh::client::{Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{HashAlg, PrivateKeyWithHashAlg, PublicKey};

use super::connection::{Client, Failure};
use super::settings::{Endpoint, Settings};

/// A server that prompts more often wants a second factor, which we cannot give.
const MOST_PROMPTS: usize = 3;

pub(super) async fn log_in(
    handle: &mut Handle<Client>,
    endpoint: &Endpoint<'_>,
    settings: &Settings<'_>,
) -> Result<(), Failure> {
    let user = endpoint.user;
    // Some networks, such as Tailscale, have already established who we are.
    if handle.authenticate_none(user).await?.success() {
        return Ok(());
    }
    let rsa_hash = handle.best_supported_rsa_hash().await?.flatten();
    let mut tried = Vec::new();
    if let Some(key) = &endpoint.key {
        let key = PrivateKeyWithHashAlg::new(key.clone(), rsa_hash);
        let answer = match endpoint.certificate.clone() {
            Some(certificate) => {
                handle
                    .authenticate_openssh_cert(user, key, certificate)
                    .await?
            }
            None => handle.authenticate_publickey(user, key).await?,
        };
        if answer.success() {
            return Ok(());
        }
        tried.push("the private key");
    }
    if let Some(password) = endpoint.password {
        if with_password(handle, user, password).await? {
            return Ok(());
        }
        tried.push("the password");
    }
    if let Some(socket) = &settings.agent_socket
        && let Ok(mut agent) = AgentClient::connect_uds(socket).await
    {
        let mut identities = agent.request_identities().await?;
        if let Some(wanted) = settings.agent_identity {
            identities
                .sort_by_cached_key(|identity| !is_named(identity, wanted, settings.environment));
        }
        for identity in identities {
            let hash: Option<HashAlg> = if identity.public_key().algorithm().is_rsa() {
                rsa_hash
            } else {
                None
            };
            let answer = match identity {
                AgentIdentity::PublicKey { key, .. } => {
                    handle
                        .authenticate_publickey_with(user, key, hash, &mut agent)
                        .await?
                }
                AgentIdentity::Certificate { certificate, .. } => {
                    handle
                        .authenticate_certificate_with(user, certificate, hash, &mut agent)
                        .await?
                }
            };
            if answer.success() {
                return Ok(());
            }
        }
        tried.push("the agent's keys");
    }
    Err(if tried.is_empty() {
        "there is no private_key, password or SSH agent to log in with".into()
    } else {
        format!("the server did not accept {}", tried.join(" or ")).into()
    })
}

async fn with_password(
    handle: &mut Handle<Client>,
    user: &str,
    password: &str,
) -> Result<bool, Failure> {
    if handle
        .authenticate_password(user, password)
        .await?
        .success()
    {
        return Ok(true);
    }
    let mut dialogue = handle
        .authenticate_keyboard_interactive_start(user, None)
        .await?;
    for _ in 0..MOST_PROMPTS {
        let Dialogue::InfoRequest { prompts, .. } = dialogue else {
            break;
        };
        let answers = vec![password.to_owned(); prompts.len()];
        dialogue = handle
            .authenticate_keyboard_interactive_respond(answers)
            .await?;
    }
    Ok(matches!(dialogue, Dialogue::Success))
}

/// `agent_identity` is a key's comment, or the path of its private or public file.
fn is_named(identity: &AgentIdentity, wanted: &str, environment: &Environment) -> bool {
    let (AgentIdentity::PublicKey { comment, .. } | AgentIdentity::Certificate { comment, .. }) =
        identity;
    let is_in_file = |path: &str| {
        let key = std::fs::read_to_string(environment.path(path))
            .map(|text| PublicKey::from_openssh(text.trim()));
        matches!(key, Ok(Ok(key)) if key.key_data() == identity.public_key().key_data())
    };
    comment.ends_with(wanted) || is_in_file(wanted) || is_in_file(&format!("{wanted}.pub"))
}
