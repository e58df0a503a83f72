//! Starting a plugin program.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::{Child, Command};
use tracing::Level;

use super::guard::Group;
use crate::provider::Options;
use planwalk_lang::addr;

/// Tells a plugin that it was started by an engine and not by a person. It is no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

const SMALL_PROGRAM: u64 = 48 << 20;

pub(super) struct Launch {
    /// As it is shown, which may be relative to the directory of the options' environment.
    pub executable: PathBuf,
    pub options: Options,
    /// The variables that the user has not set.
    defaults: Vec<(String, &'static str)>,
}

impl Launch {
    pub(crate) fn new(address: &addr::Provider, executable: &Path, options: &Options) -> Self {
        let environment = &options.environment;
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
            options: options.clone(),
            defaults,
        }
    }

    pub(crate) fn spawn(&self, socket_dir: &Path, group: Option<Group>) -> io::Result<Child> {
        let environment = &self.options.environment;
        let mut command = Command::from(environment.command(environment.path(&self.executable)));
        if self.options.terminal.is_some() {
            // A hang-up reaches a provider that was lent the terminal, whose calls must still end.
            // SAFETY: signal is async-signal-safe and touches no memory.
            unsafe {
                command.pre_exec(|| {
                    libc::signal(libc::SIGHUP, libc::SIG_IGN);
                    Ok(())
                });
            }
        }
        command
            .envs(self.defaults.iter().cloned())
            .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_UNIX_SOCKET_DIR", socket_dir)
            // Left over if we were ourselves started by a plugin. Each changes the transport.
            .env_remove("PLUGIN_CLIENT_CERT")
            .env_remove("PLUGIN_MULTIPLEX_GRPC")
            .process_group(group.map_or(0, |group| group.0))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    }
}
