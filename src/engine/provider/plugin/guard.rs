//! Makes sure that no provider outlives us, however we end.
//!
//! A shell waits on a pipe that only we hold open, as the leader of a process group that the
//! provider joins. If the pipe closes, even by SIGKILL or `exit`, it removes the provider's socket
//! and kills the group. Unlike `PR_SET_PDEATHSIG`, this also works on macOS and reaches a provider
//! behind a launcher script. The group also keeps a terminal's Ctrl-C away from the provider.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::process::{Child, Command};

use planwalk_lang::system::Environment;

/// A stopped provider gets SIGHUP sent to its whole group when we die, hence the trap.
const SCRIPT: &str = r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$1"; kill -s KILL 0"#;

pub(super) struct Guard(Child);

impl Guard {
    pub(crate) fn start(environment: &Environment, socket_dir: &Path) -> io::Result<Self> {
        let mut command = Command::from(environment.command("/bin/sh"));
        command
            .args(["-c", SCRIPT, "planwalk-guard"])
            .arg(socket_dir)
            .process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }

    pub(crate) fn group(&self) -> Option<i32> {
        self.0.id()?.try_into().ok()
    }

    /// Kills the whole group now.
    pub(crate) async fn trigger(mut self) {
        // Waiting closes the pipe.
        let _ = self.0.wait().await;
    }

    /// Leaves alone what a provider that ended in good order left running, such as a tunnel.
    pub(crate) async fn dismiss(mut self) {
        let _ = self.0.kill().await;
    }
}
