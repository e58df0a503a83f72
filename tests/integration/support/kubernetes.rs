//! A real Kubernetes API server on loopback. No controller runs, so no pod ever starts.

use std::fs;
use std::process::Stdio;

use super::{Running, Sandbox, tools, wait_until};

const TOKEN: &str = "dummy-token";

/// Runs until dropped.
pub struct Kubernetes {
    _server: Running,
    _store: Running,
    /// A provider block that reaches it.
    pub provider: String,
}

impl Kubernetes {
    /// Starts the server, and lets `init` install the kubernetes provider.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let dir = sandbox.outside("kubernetes");
        fs::create_dir(&dir).unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        fs::write(dir.join("key.pem"), key.serialize_pem()).unwrap();
        fs::write(dir.join("public.pem"), key.public_key_pem()).unwrap();
        fs::write(
            dir.join("tokens.csv"),
            format!("{TOKEN},admin,1,system:masters"),
        )
        .unwrap();
        let [port, client, peer] = [(); 3].map(|()| tools::free_port());
        let [client, peer] = [client, peer].map(|port| format!("http://127.0.0.1:{port}"));
        let url = format!("https://127.0.0.1:{port}");
        let start = |program: &str, arguments: String| {
            let mut command = sandbox.program(tools::require(program));
            command.current_dir(&dir).args(arguments.split_whitespace());
            Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()))
        };
        let store = start(
            "etcd",
            format!(
                "--data-dir etcd --unsafe-no-fsync --listen-client-urls {client} --advertise-client-urls {client}
                 --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
            ),
        );
        let mut server = start(
            "kube-apiserver",
            format!(
                "--etcd-servers {client} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {port}
                 --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens.csv
                 --service-account-key-file public.pem --service-account-signing-key-file key.pem
                 --service-account-issuer {url} --service-cluster-ip-range 10.0.0.0/24"
            ),
        );
        let client = reqwest::blocking::Client::builder().no_proxy();
        let client = client.danger_accept_invalid_certs(true).build().unwrap();
        wait_until("the API server is ready", || {
            assert!(
                server.try_wait().unwrap().is_none(),
                "the API server exited"
            );
            let request = client.get(format!("{url}/api/v1/namespaces/default"));
            request
                .bearer_auth(TOKEN)
                .send()
                .is_ok_and(|it| it.status().is_success())
        });
        sandbox.add_mirror(tools::kubernetes_mirror());
        Self {
            _server: server,
            _store: store,
            provider: format!(
                "provider \"kubernetes\" {{\n host = {url:?}\n token = {TOKEN:?}\n insecure = true\n}}"
            ),
        }
    }
}
