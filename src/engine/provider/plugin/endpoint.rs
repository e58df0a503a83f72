//! Where a plugin listens, as its handshake says, and connecting to it there.

use std::fmt;
use std::fs;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use hyper_util::rt::TokioIo;
use planwalk_proto::Protocol;
use tempfile::TempDir;
use tokio::net::{TcpStream, UnixStream};
use tonic::transport::Channel;

use crate::provider::{StartTls, Stream};
use planwalk_lang::system::Environment;

/// A socket's whole path must fit in about 100 bytes.
const LONGEST_SOCKET_PARENT: usize = 64;

/// Large enough that a schema of several megabytes arrives without waiting on flow control.
const WINDOW: u32 = 16 << 20;

#[derive(Clone)]
pub(in crate::provider) struct Endpoint {
    pub protocol: Protocol,
    address: Address,
    /// In DER. A plugin that names one speaks TLS.
    certificate: Option<Vec<u8>>,
}

#[derive(Clone)]
enum Address {
    Unix(PathBuf),
    /// `HOST:PORT`
    Tcp(String),
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.address {
            Address::Unix(socket) => write!(f, "{}", socket.display()),
            Address::Tcp(address) => f.write_str(address),
        }
    }
}

/// The connection is seldom encrypted, so the socket goes where only this user can reach it.
pub(super) fn socket_dir(environment: &Environment) -> io::Result<TempDir> {
    let usual = Path::new(environment.get("TMPDIR").unwrap_or("/tmp"));
    let is_usable = usual.is_absolute() && usual.as_os_str().len() <= LONGEST_SOCKET_PARENT;
    tempfile::Builder::new()
        .prefix("planwalk")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(if is_usable { usual } else { Path::new("/tmp") })
}

impl Endpoint {
    pub(super) fn unix(protocol: Protocol, socket: PathBuf) -> Self {
        Self {
            protocol,
            address: Address::Unix(socket),
            certificate: None,
        }
    }

    /// As in Go, `:PORT` is a port of this machine.
    pub(super) fn tcp(protocol: Protocol, address: &str) -> Self {
        let host = if address.starts_with(':') {
            "localhost"
        } else {
            ""
        };
        Self {
            protocol,
            address: Address::Tcp(format!("{host}{address}")),
            certificate: None,
        }
    }

    /// Reads a plugin's first line: `1|PROTOCOL|NETWORK|ADDRESS|grpc|CERTIFICATE`.
    pub(super) fn from_handshake(line: &str, environment: &Environment) -> Result<Self, String> {
        let fields: Vec<_> = line.trim().split('|').collect();
        let ["1", version, network, address, rest @ ..] = &fields[..] else {
            return Err(format!(
                "it printed {line:?} in place of a plugin handshake"
            ));
        };
        let protocol = version.parse().ok().and_then(Protocol::from_number);
        let protocol = protocol.ok_or_else(|| {
            format!("it speaks plugin protocol {version}, and planwalk speaks 5 and 6")
        })?;
        let certificate = match rest {
            ["grpc"] | ["grpc", "", ..] => None,
            ["grpc", text, ..] => Some(
                STANDARD_NO_PAD
                    .decode(text.trim_end_matches('='))
                    .map_err(|_| "the certificate in its handshake is not base64")?,
            ),
            _ => return Err("it asks for a transport other than gRPC".into()),
        };
        let address = match *network {
            "unix" => Address::Unix(environment.path(address)),
            "tcp" => {
                let loopback = parse_loopback(address).ok_or_else(|| {
                    format!("it listens on {address:?}, which is not a loopback address")
                })?;
                Address::Tcp(loopback.to_string())
            }
            _ => return Err(format!("it listens on the unknown network {network:?}")),
        };
        Ok(Self {
            protocol,
            address,
            certificate,
        })
    }

    /// go-plugin before 1.5 ignores the directory that it is given. It makes `pluginNUMBER` straight
    /// in the temporary directory, where only the umask guards it and a kill leaves it behind.
    pub(super) fn move_stray_socket_to(&mut self, socket_dir: &Path) {
        let Address::Unix(socket) = &mut self.address else {
            return;
        };
        let name = socket.file_name().unwrap_or_default().to_string_lossy();
        let is_of_go_plugin = name
            .strip_prefix("plugin")
            .is_some_and(|number| number.parse::<u64>().is_ok());
        let is_socket = socket
            .symlink_metadata()
            .is_ok_and(|file| file.file_type().is_socket());
        if socket.starts_with(socket_dir) || !is_of_go_plugin || !is_socket {
            return;
        }
        _ = fs::set_permissions(&socket, fs::Permissions::from_mode(0o600));
        let moved = socket_dir.join("plugin");
        if fs::rename(&socket, &moved).is_ok() {
            *socket = moved;
        }
    }

    /// Whether the plugin has a socket that only it will remove.
    pub(super) fn has_socket_outside(&self, socket_dir: &Path) -> bool {
        matches!(&self.address, Address::Unix(socket) if !socket.starts_with(socket_dir))
    }

    pub(super) async fn connect(self, tls: Option<StartTls>) -> Result<Channel, String> {
        let connector = tower::service_fn(move |_| {
            let endpoint = self.clone();
            async move { endpoint.open(tls).await.map(TokioIo::new) }
        });
        tonic::transport::Endpoint::from_static("http://localhost")
            .initial_stream_window_size(WINDOW)
            .initial_connection_window_size(WINDOW)
            .connect_with_connector(connector)
            .await
            .map_err(|error| match std::error::Error::source(&error) {
                Some(cause) => cause.to_string(),
                None => error.to_string(),
            })
    }

    async fn open(self, tls: Option<StartTls>) -> io::Result<Box<dyn Stream>> {
        let stream: Box<dyn Stream> = match self.address {
            Address::Unix(socket) => Box::new(UnixStream::connect(socket).await?),
            Address::Tcp(address) => {
                let stream = TcpStream::connect(address).await?;
                stream.set_nodelay(true)?;
                Box::new(stream)
            }
        };
        match (self.certificate, tls) {
            (None, _) => Ok(stream),
            (Some(certificate), Some(start_tls)) => start_tls(stream, certificate).await,
            (Some(_), None) => Err(io::Error::other("it speaks only TLS")),
        }
    }
}

fn parse_loopback(address: &str) -> Option<SocketAddr> {
    if let Some(port) = address.strip_prefix("localhost:") {
        return Some((Ipv4Addr::LOCALHOST, port.parse().ok()?).into());
    }
    let address: SocketAddr = address.parse().ok()?;
    Some(address).filter(|address| address.ip().is_loopback())
}
