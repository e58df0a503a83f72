//! An AWS emulator on loopback.

use std::net::TcpStream;
use std::process::{Command, Stdio};

use super::{Running, Sandbox, tools, wait_until};

/// Runs until dropped.
pub struct Moto {
    child: Running,
    pub url: String,
}

impl Moto {
    /// Starts the emulator and sends the sandbox's AWS calls to it.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let port = tools::free_port();
        let child = Running::start(
            Command::new(tools::require("moto_server"))
                .args(["-H", "127.0.0.1", "-p", &port.to_string()])
                .env("AWS_EC2_METADATA_DISABLED", "true")
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        );
        let mut moto = Self {
            child,
            url: format!("http://127.0.0.1:{port}"),
        };
        wait_until("moto listens", || {
            assert!(moto.child.try_wait().unwrap().is_none(), "moto exited");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        sandbox.env("AWS_ENDPOINT_URL", &moto.url);
        moto
    }
}
