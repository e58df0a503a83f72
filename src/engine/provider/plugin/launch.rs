//! Starting a plugin program and connecting to it.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hyper_util::rt::TokioIo;
use planwalk_proto::Protocol;
use tempfile::TempDir;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tonic::transport::{Channel, Endpoint};
use tracing::Level;

use planwalk_lang::addr;
use planwalk_lang::system::Environment;

/// Tells a plugin that it was started by an engine and not by a person. It is no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// A socket's whole path must fit in about 100 bytes.
const LONGEST_SOCKET_PARENT: usize = 64;

/// Large enough that a schema of several megabytes arrives without waiting on flow control.
const WINDOW: u32 = 16 << 20;

const SMALL_PROGRAM: u64 = 48 << 20;

pub(super) struct Launch {
    /// As it is shown, which may be relative to the directory of `environment`.
    pub executable: PathBuf,
    pub environment: Environment,
    /// The user expects calls to go to a provider that is already running, perhaps in a debugger.
    wants_reattach: bool,
    /// The variables that the user has not set.
    defaults: Vec<(String, &'static str)>,
}

impl Launch {
    pub(crate) fn new(
        address: &addr::Provider,
        executable: &Path,
        environment: &Environment,
    ) -> Self {
        // Providers log at trace level unless told otherwise, which more than doubles their CPU
        // time.
        let (own, sdk) = if tracing::enabled!(target: "provider", Level::TRACE) {
            ("trace", "trace")
        } else if tracing::enabled!(target: "provider", Level::DEBUG) {
            ("debug", "debug")
        } else {
            ("info", "error")
        };
        let own_variable = format!(
            "TF_LOG_PROVIDER_{}",
            address.type_name.to_uppercase().replace('-', "_")
        );
        let mut defaults = vec![(own_variable, own), ("TF_LOG_SDK".into(), sdk)];
        defaults
            .extend(["TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"].map(|name| (name.into(), sdk)));
        // With a heap of a few megabytes, Go's default spends a sixth of the time collecting. For a
        // large provider the same setting would cost hundreds of megabytes in each process.
        let is_small = environment
            .path(executable)
            .metadata()
            .is_ok_and(|file| file.len() < SMALL_PROGRAM);
        if is_small && environment.raw("GOMEMLIMIT").is_none() {
            defaults.push(("GOGC".into(), "400"));
        }
        defaults.retain(|(name, _)| environment.raw(name).is_none());
        Self {
            executable: executable.into(),
            environment: environment.clone(),
            wants_reattach: environment
                .get("TF_REATTACH_PROVIDERS")
                .is_some_and(|list| list.contains(&*address.type_name)),
            defaults,
        }
    }

    pub(crate) fn spawn(&self, socket_dir: &Path, group: Option<i32>) -> io::Result<Child> {
        if self.wants_reattach {
            return Err(io::Error::other(
                "TF_REATTACH_PROVIDERS names it, which planwalk does not support; use \
                 dev_overrides",
            ));
        }
        let executable = self.environment.path(&self.executable);
        Command::from(self.environment.command(executable))
            .envs(self.defaults.iter().cloned())
            .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_UNIX_SOCKET_DIR", socket_dir)
            // Left over if we were ourselves started by a plugin. Each changes the transport.
            .env_remove("PLUGIN_CLIENT_CERT")
            .env_remove("PLUGIN_MULTIPLEX_GRPC")
            .process_group(group.unwrap_or(0))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    }
}

/// The connection is not encrypted, so the socket goes where only this user can reach it.
pub(super) fn socket_dir(environment: &Environment) -> io::Result<TempDir> {
    let usual = Path::new(environment.get("TMPDIR").unwrap_or("/tmp"));
    let is_usable = usual.is_absolute() && usual.as_os_str().len() <= LONGEST_SOCKET_PARENT;
    let private = std::fs::Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .prefix("planwalk")
        .permissions(private)
        .tempdir_in(if is_usable { usual } else { Path::new("/tmp") })
}

/// Reads a plugin's first line: `1|PROTOCOL|unix|SOCKET|grpc|`.
pub(super) fn parse_handshake(line: &str) -> Result<(Protocol, PathBuf), String> {
    let fields: Vec<_> = line.trim().split('|').collect();
    let ["1", version, network, socket, rest @ ..] = &fields[..] else {
        return Err(format!(
            "it printed {line:?} in place of a plugin handshake"
        ));
    };
    let protocol = version.parse().ok().and_then(Protocol::from_number);
    let protocol = protocol.ok_or_else(|| {
        format!("it speaks plugin protocol {version}, and planwalk speaks 5 and 6")
    })?;
    match (*network, rest) {
        ("unix", ["grpc"] | ["grpc", "", ..]) => Ok((protocol, socket.into())),
        _ => Err("it asks for a transport other than plain gRPC on a Unix socket".into()),
    }
}

pub(super) async fn connect(socket: PathBuf) -> Result<Channel, tonic::transport::Error> {
    let connector = tower::service_fn(move |_| {
        let socket = socket.clone();
        async move { UnixStream::connect(socket).await.map(TokioIo::new) }
    });
    let endpoint = Endpoint::from_static("http://localhost").initial_stream_window_size(WINDOW);
    endpoint
        .initial_connection_window_size(WINDOW)
        .connect_with_connector(connector)
        .await
}
