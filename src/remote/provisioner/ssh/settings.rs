//! A `connection` block, checked and with its defaults filled in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use russh::keys::{Certificate, PrivateKey};

use super::host_key::HostKeys;
use super::proxy::{Proxy, Scheme};
use crate::provisioner::Arguments;
use planwalk_lang::system::{Environment, parse_duration};

pub(in crate::provisioner) struct Settings<'a> {
    pub(super) target: Endpoint<'a>,
    pub(super) bastion: Option<Endpoint<'a>>,
    pub(super) proxy: Option<Proxy<'a>>,
    pub(super) timeout: Duration,
    pub(super) environment: &'a Environment,
    /// `None` if there is no agent, or if the connection turns it off.
    pub(super) agent_socket: Option<PathBuf>,
    pub(super) agent_identity: Option<&'a str>,
    pub script_path: &'a str,
    pub windows: bool,
}

/// One machine, and how each side proves itself to the other.
pub(super) struct Endpoint<'a> {
    pub host: &'a str,
    pub port: u16,
    pub user: &'a str,
    pub password: Option<&'a str>,
    pub key: Option<Arc<PrivateKey>>,
    pub certificate: Option<Certificate>,
    pub host_keys: Option<HostKeys>,
    /// `user@host:port` for messages, with any sensitive part hidden.
    pub label: String,
}

pub(in crate::provisioner) fn check_type(connection: Arguments<'_>) -> Result<(), String> {
    match connection.non_empty("type") {
        None | Some("ssh") => Ok(()),
        Some("winrm") => Err(
            "planwalk does not support winrm connections. Use type = \"ssh\", \
                              with target_platform = \"windows\" for a Windows machine."
                .to_owned(),
        ),
        Some(_) => Err("The connection's `type` must be \"ssh\".".to_owned()),
    }
}

impl<'a> Settings<'a> {
    pub(in crate::provisioner) fn read(
        connection: Arguments<'a>,
        environment: &'a Environment,
    ) -> Result<Self, String> {
        if connection.non_empty("host").is_none() {
            return Err("It needs a `connection` block with a `host`.".to_owned());
        }
        let (windows, script_path) = match connection.non_empty("target_platform") {
            None | Some("unix") => (false, "/tmp/terraform_%RAND%.sh"),
            Some("windows") => (true, "C:/windows/temp/terraform_%RAND%.cmd"),
            Some(_) => return Err("`target_platform` must be \"unix\" or \"windows\".".to_owned()),
        };
        let timeout = parse_duration(connection.non_empty("timeout").unwrap_or("5m"))
            .ok_or("The connection's `timeout` must be a duration such as \"30s\" or \"5m\".")?;
        let bastion = connection.non_empty("bastion_host");
        Ok(Settings {
            target: Endpoint::read(connection, "")?,
            bastion: bastion
                .map(|_| Endpoint::read(connection, "bastion_"))
                .transpose()?,
            proxy: read_proxy(connection)?,
            timeout,
            environment,
            agent_socket: match connection.flag("agent") {
                Some(false) => None,
                _ => environment
                    .get("SSH_AUTH_SOCK")
                    .map(|path| environment.path(path)),
            },
            agent_identity: connection.non_empty("agent_identity"),
            script_path: connection.non_empty("script_path").unwrap_or(script_path),
            windows,
        })
    }
}

impl<'a> Endpoint<'a> {
    /// A bastion's arguments default to the target's, except for the host key.
    fn read(connection: Arguments<'a>, prefix: &str) -> Result<Self, String> {
        let own = |name: &str| connection.non_empty(&format!("{prefix}{name}"));
        let text = |name: &str| own(name).or(connection.non_empty(name));
        let unreadable = |name: &str, error: &dyn std::fmt::Display| {
            format!("The connection's `{prefix}{name}` cannot be read: {error}.")
        };
        let key = text("private_key").map(|text| {
            russh::keys::decode_secret_key(text.trim(), None).map_err(|error| match error {
                russh::keys::Error::KeyIsEncrypted => unreadable(
                    "private_key",
                    &"it has a passphrase, so load it into an SSH agent",
                ),
                _ => unreadable(
                    "private_key",
                    &"it must be a private key's text, as file() gives",
                ),
            })
        });
        let certificate = if own("private_key").is_some() {
            own("certificate")
        } else {
            text("certificate")
        };
        let certificate = certificate.map(|text| {
            Certificate::from_openssh(text.trim())
                .map_err(|error| unreadable("certificate", &error))
        });
        let host_keys = own("host_key")
            .map(|text| HostKeys::parse(text).map_err(|error| unreadable("host_key", &error)));

        let host = own("host").unwrap_or_default().trim_matches(['[', ']']);
        let user = text("user").unwrap_or("root");
        let port = read_port(connection, &format!("{prefix}port"))?;
        let port = port.or(read_port(connection, "port")?).unwrap_or(22);
        let secret = ["host", "user", "port"].iter().any(|name| {
            let value = connection
                .get(&format!("{prefix}{name}"))
                .or(connection.get(name));
            value.is_some_and(|value| value.is_marked())
        });
        Ok(Endpoint {
            host,
            port,
            user,
            password: text("password"),
            key: key.transpose()?.map(Arc::new),
            certificate: certificate.transpose()?,
            host_keys: host_keys.transpose()?,
            label: if secret {
                "(a sensitive address)".to_owned()
            } else {
                format!("{user}@{host}:{port}")
            },
        })
    }
}

fn read_port(connection: Arguments<'_>, name: &str) -> Result<Option<u16>, String> {
    let Some(value) = connection.get(name) else {
        return Ok(None);
    };
    let port = value.as_i64().and_then(|number| u16::try_from(number).ok());
    let port = port.ok_or_else(|| format!("The connection's `{name}` must be a port number."))?;
    Ok(Some(port).filter(|port| *port != 0))
}

fn read_proxy(connection: Arguments<'_>) -> Result<Option<Proxy<'_>>, String> {
    let Some(host) = connection.non_empty("proxy_host") else {
        return Ok(None);
    };
    let (scheme, port) = match connection.non_empty("proxy_scheme") {
        None | Some("http") => (Scheme::Http, 80),
        Some("socks5") => (Scheme::Socks5, 1080),
        Some(_) => {
            return Err(
                "planwalk supports only \"http\" and \"socks5\" as `proxy_scheme`.".to_owned(),
            );
        }
    };
    let password = connection.text("proxy_user_password").unwrap_or_default();
    Ok(Some(Proxy {
        scheme,
        host,
        port: read_port(connection, "proxy_port")?.unwrap_or(port),
        login: connection
            .non_empty("proxy_user_name")
            .map(|user| (user, password)),
    }))
}
