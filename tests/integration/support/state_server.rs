//! A lenient server for the `http` backend, whose lock and failures a test sets.

use serde_json::Value;

use super::Sandbox;
use super::server::{Reply, Request, Server, reply};

#[derive(Default)]
pub struct Remote {
    pub state: String,
    pub lock: Option<Value>,
    pub refuses_unlocking: bool,
    /// The status with which every write is refused.
    pub write_status: Option<u16>,
    pub refused_writes: usize,
}

/// Like many real servers, it removes a lock whatever ID it is given.
fn serve(remote: &mut Remote, request: &Request) -> Reply {
    match (request.method.as_str(), &remote.lock, remote.write_status) {
        ("GET", ..) if remote.state.is_empty() => return reply(404, ""),
        ("GET", ..) => return reply(200, &remote.state),
        ("LOCK", Some(holder), _) => return reply(423, holder),
        ("LOCK", None, _) => remote.lock = Some(serde_json::from_str(&request.body).unwrap()),
        ("UNLOCK", ..) if remote.refuses_unlocking => return reply(403, ""),
        ("UNLOCK", ..) => remote.lock = None,
        (_, _, Some(status)) => {
            remote.refused_writes += 1;
            return reply(status, "");
        }
        _ => remote.state = request.body.clone(),
    }
    reply(200, "")
}

/// An initialised project that has these blocks.
pub fn with_remote_state(blocks: &str) -> (Sandbox, Server<Remote>) {
    let server = Server::start(Remote::default(), serve);
    let url = &server.url;
    let sandbox = Sandbox::with_config(&format!(
        r#"terraform {{
          backend "http" {{
            address        = "{url}/state"
            lock_address   = "{url}/lock"
            unlock_address = "{url}/lock"
          }}
        }}
        {blocks}"#
    ));
    sandbox.ok("init");
    (sandbox, server)
}
