//! A small HTTP server on loopback, for services that have no emulator.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use percent_encoding::percent_decode_str;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn form(&self) -> BTreeMap<String, String> {
        url::form_urlencoded::parse(self.body.as_bytes())
            .into_owned()
            .collect()
    }
}

pub type Reply = (u16, String);

pub fn reply(status: u16, body: impl ToString) -> Reply {
    (status, body.to_string())
}

/// Runs until dropped.
pub struct Server<S> {
    pub url: String,
    state: Arc<Mutex<S>>,
    listener: Arc<tiny_http::Server>,
}

impl<S: Send + 'static> Server<S> {
    pub fn start(state: S, handle: fn(&mut S, &Request) -> Reply) -> Self {
        let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.server_addr());
        Self::serve(listener, url, state, handle)
    }

    /// Listens on a Unix socket, for a client that speaks plain HTTP nowhere else.
    pub fn start_at(socket: &Path, state: S, handle: fn(&mut S, &Request) -> Reply) -> Self {
        let listener = tiny_http::Server::http_unix(socket).unwrap();
        Self::serve(listener, "http://localhost".to_owned(), state, handle)
    }

    fn serve(
        listener: tiny_http::Server,
        url: String,
        state: S,
        handle: fn(&mut S, &Request) -> Reply,
    ) -> Self {
        let listener = Arc::new(listener);
        let server = Server {
            url: url.clone(),
            state: Arc::new(Mutex::new(state)),
            listener: listener.clone(),
        };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for mut incoming in listener.incoming_requests() {
                let url = url::Url::parse(&format!("{url}{}", incoming.url())).unwrap();
                let headers = incoming.headers().iter().map(|header| {
                    (
                        header.field.to_string().to_lowercase(),
                        header.value.to_string(),
                    )
                });
                let request = Request {
                    method: incoming.method().to_string(),
                    path: percent_decode_str(url.path())
                        .decode_utf8_lossy()
                        .into_owned(),
                    query: url.query_pairs().into_owned().collect(),
                    headers: headers.collect(),
                    body: std::io::read_to_string(incoming.as_reader()).unwrap_or_default(),
                };
                let (status, body) = handle(&mut state.lock(), &request);
                let mut response = tiny_http::Response::from_string(&body).with_status_code(status);
                if (300..400).contains(&status) {
                    response.add_header(tiny_http::Header::from_bytes("location", body).unwrap());
                }
                let _ = incoming.respond(response);
            }
        });
        server
    }

    pub fn state(&self) -> MutexGuard<'_, S> {
        self.state.lock()
    }
}

impl<S> Drop for Server<S> {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}
