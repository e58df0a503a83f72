//! Connects, through a proxy and a bastion where there are any, and runs commands.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use russh::client::{self, Handle, Msg};
use russh::keys::PublicKeyOrCertificate;
use russh::keys::agent::client::AgentClient;
use russh::{Channel, ChannelMsg, Disconnect, Pty};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::authenticate::log_in;
use super::host_key::HostKeys;
use super::settings::{Endpoint, Settings};
use crate::provisioner::Transcript;

pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

const LONGEST_ATTEMPT: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(in crate::provisioner) struct SshConnection {
    pub(super) target: Handle<Client>,
    /// Carries the connection to the target.
    bastion: Option<Handle<Client>>,
    forward_agent: bool,
    windows: bool,
    _socket: SocketGuard,
}

/// Shuts the socket down when it is dropped. russh's tasks run on the shared runtime, and would
/// otherwise outlive a provisioner that was cancelled or an attempt that timed out.
struct SocketGuard(std::net::TcpStream);

impl Drop for SocketGuard {
    fn drop(&mut self) {
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }
}

impl SshConnection {
    /// Keeps trying until the connection's timeout, whatever the failure: a machine that has just
    /// been created may not have its address, its server or its keys yet.
    pub(in crate::provisioner) async fn open(
        settings: &Settings<'_>,
        transcript: &Transcript<'_>,
    ) -> Result<SshConnection, String> {
        let endpoints = || settings.bastion.iter().chain([&settings.target]);
        let certificate_requests = || {
            let keys = endpoints().flat_map(|endpoint| &endpoint.host_keys);
            keys.filter(|keys| keys.wants_certificate()).count()
        };
        for endpoint in endpoints() {
            let checked = if endpoint.host_keys.is_some() {
                "checked"
            } else {
                "not checked"
            };
            transcript.note(&format!(
                "Connecting to {} over SSH (host key {checked})",
                endpoint.label
            ));
        }
        let deadline = Instant::now() + settings.timeout;
        let mut pause = Duration::from_millis(500);
        let mut cause = String::new();
        loop {
            let limit = deadline.min(Instant::now() + LONGEST_ATTEMPT);
            let requests_before = certificate_requests();
            let latest = match timeout_at(limit, SshConnection::attempt(settings)).await {
                Ok(Ok(session)) => {
                    transcript.note("Connected");
                    return Ok(session);
                }
                Ok(Err(_)) if certificate_requests() > requests_before => continue,
                Ok(Err(failure)) => failure.to_string(),
                Err(_) if cause.is_empty() => "no answer".to_owned(),
                Err(_) => cause.clone(),
            };
            if latest != cause {
                transcript.note(&format!("Not connected yet: {latest}"));
                cause = latest;
            }
            sleep_until(deadline.min(Instant::now() + pause)).await;
            if Instant::now() >= deadline {
                let label = &settings.target.label;
                let timeout = settings.timeout;
                return Err(format!(
                    "Could not connect to {label} within {timeout:?}: {cause}."
                ));
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn attempt(settings: &Settings<'_>) -> Result<SshConnection, Failure> {
        let target = &settings.target;
        let first = settings.bastion.as_ref().unwrap_or(target);
        let stream = match &settings.proxy {
            Some(proxy) => proxy.connect(first.host, first.port).await?,
            None => TcpStream::connect((first.host, first.port)).await?,
        };
        stream.set_nodelay(true)?;
        let socket = SocketGuard(stream.as_fd().try_clone_to_owned()?.into());
        let forwarded_agent = match &settings.agent_socket {
            Some(socket) if AgentClient::connect_uds(socket).await.is_ok() => {
                Some(socket.as_path())
            }
            _ => None,
        };
        let (target, bastion) = match &settings.bastion {
            None => (
                handshake(stream, target, settings, forwarded_agent).await?,
                None,
            ),
            Some(bastion) => {
                let greeted = handshake(stream, bastion, settings, None).await;
                let bastion = greeted.map_err(|failure| format!("at the bastion, {failure}"))?;
                let port = u32::from(target.port);
                let tunnel = bastion
                    .channel_open_direct_tcpip(target.host, port, "127.0.0.1", 0)
                    .await;
                let tunnel =
                    tunnel.map_err(|error| format!("the bastion cannot reach it: {error}"))?;
                (
                    handshake(tunnel.into_stream(), target, settings, forwarded_agent).await?,
                    Some(bastion),
                )
            }
        };
        Ok(SshConnection {
            target,
            bastion,
            forward_agent: forwarded_agent.is_some(),
            windows: settings.windows,
            _socket: socket,
        })
    }

    /// Runs a command and gives its exit status. It gets a terminal, which `sudo` may insist on.
    pub(in crate::provisioner) async fn execute(
        &self,
        command: &str,
        transcript: &mut Transcript<'_>,
    ) -> Result<u32, String> {
        let started = self.start(command).await;
        let mut channel = started.map_err(|error| format!("Cannot start the script: {error}."))?;
        let mut exit_result =
            Err("The connection closed before the script's exit status arrived.".to_owned());
        while let Some(message) = channel.wait().await {
            match message {
                ChannelMsg::Data { data } | ChannelMsg::ExtendedData { data, .. } => {
                    transcript.write(&data)
                }
                ChannelMsg::ExitStatus { exit_status } => exit_result = Ok(exit_status),
                ChannelMsg::ExitSignal { signal_name, .. } => {
                    exit_result = Err(format!(
                        "The script was ended by the signal {signal_name:?}."
                    ));
                }
                ChannelMsg::Failure => {
                    return Err("The server refused to run the script.".to_owned());
                }
                _ => {}
            }
        }
        transcript.flush();
        exit_result
    }

    async fn start(&self, command: &str) -> Result<Channel<Msg>, russh::Error> {
        let channel = self.target.channel_open_session().await?;
        if self.forward_agent {
            channel.agent_forward(false).await?;
        }
        if !self.windows {
            channel
                .request_pty(false, "xterm", 120, 40, 0, 0, &[(Pty::ECHO, 0)])
                .await?;
        }
        channel.exec(true, command).await?;
        Ok(channel)
    }

    /// A path as one word for the remote shell. A relative one starts at the user's home.
    pub(in crate::provisioner) fn quote(&self, path: &str) -> Result<String, String> {
        if self.windows {
            if path.contains(['"', '%', '\n', '\r']) {
                return Err(
                    "A Windows path cannot hold a quote, a percent sign or a line break."
                        .to_owned(),
                );
            }
            return Ok(format!("\"{path}\""));
        }
        let path = match path {
            "~" => ".".to_owned(),
            _ if path.starts_with('/') => path.to_owned(),
            _ => format!("./{}", path.strip_prefix("~/").unwrap_or(path)),
        };
        shlex::try_quote(&path)
            .map(String::from)
            .map_err(|_| "A path cannot hold a NUL.".to_owned())
    }

    pub(in crate::provisioner) async fn close(self) {
        for handle in [Some(self.target), self.bastion].into_iter().flatten() {
            // The work is done, so a connection that has already gone is no failure.
            let _ = handle.disconnect(Disconnect::ByApplication, "", "en").await;
            let _ = tokio::time::timeout(Duration::from_millis(200), handle).await;
        }
    }
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    endpoint: &Endpoint<'_>,
    settings: &Settings<'_>,
    forwarded_agent: Option<&Path>,
) -> Result<Handle<Client>, Failure> {
    let config = client::Config {
        preferred: endpoint
            .host_keys
            .as_ref()
            .map(HostKeys::preferred)
            .unwrap_or_default(),
        keepalive_interval: Some(Duration::from_secs(15)),
        keepalive_max: 8,
        ..client::Config::default()
    };
    let client = Client {
        host: endpoint.host.to_owned(),
        host_keys: endpoint.host_keys.clone(),
        forwarded_agent: forwarded_agent.map(Path::to_owned),
    };
    let mut handle = match client::connect_stream(Arc::new(config), stream, client).await {
        Err(russh::Error::UnknownKey) => {
            return Err("the server's host key is not the expected one".into());
        }
        other => other?,
    };
    log_in(&mut handle, endpoint, settings).await?;
    Ok(handle)
}

/// Handles the server's requests.
pub(super) struct Client {
    host: String,
    host_keys: Option<HostKeys>,
    /// The socket of the agent that the server may use.
    forwarded_agent: Option<PathBuf>,
}

impl client::Handler for Client {
    type Error = russh::Error;

    async fn check_server_key(
        &mut self,
        shown: &PublicKeyOrCertificate,
    ) -> Result<bool, russh::Error> {
        Ok(self
            .host_keys
            .as_ref()
            .is_none_or(|keys| keys.accept(&self.host, shown)))
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: client::ChannelOpenHandle,
        _: &mut client::Session,
    ) -> Result<(), russh::Error> {
        if let Some(socket) = &self.forwarded_agent
            && let Ok(agent) = AgentClient::connect_uds(socket).await
        {
            reply.accept().await;
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut channel.into_stream(), &mut agent.into_inner())
                    .await
            });
        } else {
            reply
                .reject(russh::ChannelOpenFailure::AdministrativelyProhibited)
                .await;
        }
        Ok(())
    }
}
