//! OpenSSH's server on loopback, with keys of its own.

use std::net::TcpStream;
use std::process::Stdio;

use crate::support::{Running, Sandbox, tools, wait_until};

pub(crate) struct Sshd {
    pub port: u16,
    _process: Running,
}

/// Runs `ssh-keygen` in the sandbox's working directory.
pub(crate) fn keygen(sandbox: &Sandbox, arguments: &str) {
    Sandbox::finish(
        sandbox
            .program(tools::require("ssh-keygen"))
            .args(shlex::split(arguments).unwrap()),
    )
    .exits(0);
}

impl Sshd {
    /// Makes these key files, each with a `.pub`: the server's `host` (which `authority` certifies)
    /// and `host_ecdsa`; `user` and `user_rsa`, which may log in; and `stranger`, which may not,
    /// unless it shows `stranger-cert.pub`.
    pub(crate) fn start(sandbox: &Sandbox) -> Sshd {
        for name in ["host", "user", "stranger", "authority"] {
            keygen(sandbox, &format!("-t ed25519 -N '' -f {name}"));
        }
        keygen(sandbox, "-t ecdsa -N '' -f host_ecdsa");
        keygen(sandbox, "-t rsa -b 2048 -m PEM -N '' -f user_rsa");
        keygen(sandbox, "-s authority -I host -h -n 127.0.0.1 host.pub");
        keygen(
            sandbox,
            &format!("-s authority -I user -n {} stranger.pub", user()),
        );
        sandbox.write(
            "authorized",
            sandbox.read("user.pub") + &sandbox.read("user_rsa.pub"),
        );

        let (port, dir) = (tools::free_port(), sandbox.dir());
        let dir = dir.display();
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nPidFile none\nStrictModes no\nPasswordAuthentication no\n\
             KbdInteractiveAuthentication no\nHostKey {dir}/host\nHostKey {dir}/host_ecdsa\n\
             HostCertificate {dir}/host-cert.pub\nAuthorizedKeysFile {dir}/authorized\n\
             TrustedUserCAKeys {dir}/authority.pub\nSetEnv HOME={dir}\nPermitUserRC no\n"
        );
        sandbox.write("sshd_config", config);
        // Debian's server wants this directory when it runs as root, and only then can it be made.
        let _ = std::fs::create_dir("/run/sshd");
        let mut command = sandbox.program(tools::require("sshd"));
        command.args([
            "-D",
            "-E",
            &format!("{dir}/sshd.log"),
            "-f",
            &format!("{dir}/sshd_config"),
        ]);
        let mut process = Running::start(command.stdout(Stdio::null()));
        wait_until("sshd listens", || {
            assert!(
                process.try_wait().unwrap().is_none(),
                "{}",
                sandbox.read("sshd.log")
            );
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Sshd {
            port,
            _process: process,
        }
    }
}

pub(crate) fn user() -> String {
    whoami::username().unwrap()
}
