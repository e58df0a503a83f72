//! `remote-exec` and `file` against a real SSH server.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use planwalk_lang::system::Environment;
use planwalk_lang::value::{Type, Value};
use planwalk_remote::provisioner;

use super::offline;
use super::sshd::{Sshd, keygen, user};
use crate::support::{Running, Sandbox, tools, wait_until};

fn environment() -> Environment {
    Environment::new("/", [("PATH", "/usr/bin:/bin")])
}

/// The lines of output, and the error if there is one.
fn provision(kind: &str, config: Value, connection: Value) -> (Vec<String>, Option<String>) {
    let lines = Mutex::new(Vec::new());
    let output = |line: &str| lines.lock().unwrap().push(line.to_owned());
    let result = provisioner::run(
        kind,
        &config,
        &connection,
        &environment(),
        &output,
        &AtomicBool::new(false),
    );
    (
        lines.into_inner().unwrap(),
        result.err().map(|error| error.to_string()),
    )
}

struct Remote {
    sandbox: Sandbox,
    sshd: Sshd,
}

impl Remote {
    fn start() -> Remote {
        let sandbox = offline("");
        Remote {
            sshd: Sshd::start(&sandbox),
            sandbox,
        }
    }

    fn file(&self, name: &str) -> Value {
        Value::string(self.sandbox.read(name))
    }

    fn path(&self, name: &str) -> Value {
        Value::string(format!("{}/{name}", self.sandbox.dir().display()))
    }

    /// A connection that works, with `changes` laid over it.
    fn connection(&self, changes: Vec<(&str, Value)>) -> Value {
        let usual = [
            ("host", Value::string("127.0.0.1")),
            ("port", Value::number(i64::from(self.sshd.port))),
            ("user", Value::string(user())),
            ("private_key", self.file("user")),
            ("agent", Value::bool(false)),
            ("timeout", Value::string("60s")),
            ("script_path", self.path("script %RAND%.sh")),
        ];
        changes
            .into_iter()
            .fold(Value::object(usual), |all, (name, value)| {
                all.with_entry(name, value)
            })
    }

    fn greet(&self, changes: Vec<(&str, Value)>) -> (Vec<String>, Option<String>) {
        provision(
            "remote-exec",
            inline(&["echo hello"]),
            self.connection(changes),
        )
    }

    #[track_caller]
    fn admits(&self, changes: Vec<(&str, Value)>) {
        let (lines, error) = self.greet(changes);
        assert_eq!(
            (lines.last().map(String::as_str), error),
            (Some("hello"), None)
        );
    }

    #[track_caller]
    fn refuses(&self, mut changes: Vec<(&str, Value)>, cause: &str) {
        changes.push(("timeout", Value::string("3s")));
        let error = self.greet(changes).1.unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

fn inline(lines: &[&str]) -> Value {
    Value::object([(
        "inline",
        Value::list(Type::String, lines.iter().map(|line| Value::string(*line))),
    )])
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn scripts_run_in_order_until_one_fails_and_are_removed() {
    let remote = Remote::start();
    let (lines, error) = provision(
        "remote-exec",
        inline(&["A='it is'", "test -t 1 && echo $A a terminal"]),
        remote.connection(vec![]),
    );
    assert_eq!(
        (lines.last().unwrap().as_str(), error),
        ("it is a terminal", None)
    );

    remote
        .sandbox
        .write("a", "#!/usr/bin/env bash\necho {1..3}")
        .write("b", "echo bad >&2; exit 7")
        .write("c", "echo late");
    let scripts = Value::object([(
        "scripts",
        Value::list(Type::String, ["a", "b", "c"].map(|name| remote.path(name))),
    )]);
    let (lines, error) = provision("remote-exec", scripts, remote.connection(vec![]));
    assert_eq!(lines[lines.len() - 2..], ["1 2 3", "bad"]);
    assert!(error.unwrap().contains("status 7"));
    let mut names = remote
        .sandbox
        .dir()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert!(!names.any(|name| name.to_string_lossy().starts_with("script")));
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn files_strings_and_directories_are_copied() {
    let remote = Remote::start();
    let large = "0123456789".repeat(300_000);
    let sandbox = remote
        .sandbox
        .write("tree/a/b/deep", "deep")
        .write("tree/empty", "")
        .write("tree/large", &large);
    sandbox
        .write("to/whole/keep", "")
        .write("to/contents/keep", "");
    let copy = |from: (&str, Value), to: &str| {
        provision(
            "file",
            Value::object([from, ("destination", remote.path(to))]),
            remote.connection(vec![]),
        )
        .1
    };
    assert_eq!(
        copy(("content", Value::string("text")), "to/it's $(odd)"),
        None
    );
    assert_eq!(
        copy(("source", remote.path("tree/large")), "to/renamed"),
        None
    );
    assert_eq!(copy(("source", remote.path("tree")), "to/whole"), None);
    assert_eq!(copy(("source", remote.path("tree/")), "to/contents"), None);
    let copies = [
        "to/it's $(odd)",
        "to/whole/tree/a/b/deep",
        "to/contents/a/b/deep",
        "to/contents/empty",
    ];
    assert_eq!(
        copies.map(|name| sandbox.read(name)),
        ["text", "deep", "deep", ""]
    );
    assert!(sandbox.read("to/renamed") == large);

    assert!(
        copy(("content", Value::string("")), "absent/file")
            .unwrap()
            .contains("No such file")
    );
    assert!(
        copy(("source", remote.path("absent")), "to/file")
            .unwrap()
            .contains("Cannot read the source")
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn host_keys_are_checked() {
    let remote = Remote::start();
    for key in ["host.pub", "host_ecdsa.pub", "authority.pub"] {
        remote.admits(vec![("host_key", remote.file(key))]);
    }
    remote.refuses(vec![("host_key", remote.file("stranger.pub"))], "host key");
    remote.refuses(
        vec![
            ("host_key", remote.file("authority.pub")),
            ("host", Value::string("localhost")),
        ],
        "host key",
    );
    remote.refuses(
        vec![("host_key", Value::string("nonsense"))],
        "`host_key` cannot be read",
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn keys_and_certificates_log_in() {
    let remote = Remote::start();
    remote.admits(vec![("private_key", remote.file("user_rsa"))]);
    remote.admits(vec![(
        "private_key",
        Value::string(remote.sandbox.read("user").replace('\n', "\r\n")),
    )]);
    remote.admits(vec![
        ("private_key", remote.file("stranger")),
        ("certificate", remote.file("stranger-cert.pub")),
    ]);
    let wrong = vec![
        ("private_key", remote.file("stranger")),
        ("password", Value::string("dummy")),
    ];
    remote.refuses(wrong, "did not accept the private key or the password");
    keygen(&remote.sandbox, "-t ed25519 -a 1 -N passphrase -f locked");
    remote.refuses(vec![("private_key", remote.file("locked"))], "passphrase");
}

/// A proxy for one connection to `port`. It gives each answer after reading the request before it.
fn proxy(port: u16, dialogue: Vec<(Vec<u8>, Vec<u8>)>) -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own_port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        for (expected, answer) in dialogue {
            let mut request = vec![0; expected.len()];
            client.read_exact(&mut request).unwrap();
            assert_eq!(request, expected);
            client.write_all(&answer).unwrap();
        }
        let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let relay = |mut from: &TcpStream, mut to: &TcpStream| {
            let _ = std::io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write));
        };
        std::thread::scope(|scope| {
            scope.spawn(|| relay(&client, &server));
            relay(&server, &client);
        });
    });
    Value::number(i64::from(own_port))
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn proxies_carry_the_connection() {
    let remote = Remote::start();
    let port = remote.sshd.port;
    let connect = format!(
        "CONNECT 127.0.0.1:{port} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nProxy-Authorization: Basic dTpw\r\n\r\n"
    );
    let http = vec![(connect.into_bytes(), b"HTTP/1.1 200 OK\r\n\r\n".to_vec())];
    let socks = vec![
        (vec![5, 2, 0, 2], vec![5, 2]),
        (b"\x01\x01u\x01p".to_vec(), vec![1, 0]),
        (
            [&b"\x05\x01\x00\x03\x09127.0.0.1"[..], &port.to_be_bytes()].concat(),
            vec![5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ),
    ];
    for (scheme, dialogue) in [("http", http), ("socks5", socks)] {
        let texts = [
            ("proxy_scheme", scheme),
            ("proxy_host", "127.0.0.1"),
            ("proxy_user_name", "u"),
            ("proxy_user_password", "p"),
        ];
        let mut changes = texts
            .map(|(name, text)| (name, Value::string(text)))
            .to_vec();
        changes.push(("proxy_port", proxy(port, dialogue)));
        remote.admits(changes);
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn an_apply_goes_through_a_bastion_with_the_agents_keys() {
    let (Remote { mut sandbox, sshd }, bastion) = (Remote::start(), Remote::start());
    let socket = sandbox.outside("agent");
    let mut agent = sandbox.program(tools::require("ssh-agent"));
    let _agent = Running::start(agent.arg("-D").arg("-a").arg(&socket).stdout(Stdio::null()));
    wait_until("the agent listens", || socket.exists());
    sandbox.env("SSH_AUTH_SOCK", &socket);
    Sandbox::finish(
        sandbox
            .program(tools::require("ssh-add"))
            .args(["stranger", "user_rsa"]),
    )
    .exits(0);

    let config = format!(
        r#"resource "terraform_data" "machine" {{
             input = "127.0.0.1"
             connection {{
               host                = self.input
               port                = {port}
               user                = "{user}"
               timeout             = "60s"
               host_key            = file("host.pub")
               bastion_host        = "127.0.0.1"
               bastion_port        = {bastion_port}
               bastion_host_key    = file("{bastion_dir}/host.pub")
               bastion_private_key = file("{bastion_dir}/user")
             }}
             provisioner "file" {{
               content     = "copied"
               destination = abspath("copy")
             }}
             provisioner "remote-exec" {{
               connection {{
                 host        = self.input
                 script_path = abspath("script")
               }}
               inline = ["cat ${{abspath("copy")}}", "ssh-add -l > ${{abspath("forwarded")}}"]
             }}
           }}"#,
        port = sshd.port,
        user = user(),
        bastion_port = bastion.sshd.port,
        bastion_dir = bastion.sandbox.dir().display(),
    );
    sandbox
        .write("main.tf", config)
        .ok("apply -auto-approve")
        .stdout_has("): copied");
    assert!(sandbox.read("forwarded").contains("(RSA)"));
    assert_eq!(
        bastion
            .sandbox
            .read("sshd.log")
            .matches("Accepted publickey")
            .count(),
        2
    );
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let resource = |body: &str| format!("resource \"terraform_data\" \"a\" {{\n{body}\n}}");
    let winrm = "connection {\n type = \"winrm\"\n host = \"127.0.0.1\"\n https = true\n}\nprovisioner \"remote-exec\" { inline = [] }";
    offline(&resource(winrm))
        .fails("validate")
        .stderr_has("does not support winrm");
    offline(&resource("provisioner \"remote-exec\" {}"))
        .fails("validate")
        .stderr_has("exactly one of");
    offline(&resource("provisioner \"remote-exec\" { inline = [] }"))
        .fails("apply -auto-approve")
        .stderr_has("`connection` block");

    let closed = [
        ("host", Value::string("127.0.0.1")),
        ("port", Value::number(9)),
        ("timeout", Value::string("1s")),
    ];
    assert!(
        provision("remote-exec", inline(&[]), Value::object(closed))
            .1
            .unwrap()
            .contains("within 1s: Connection refused")
    );
}
